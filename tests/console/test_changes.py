"""Correcting, moving, withdrawing and restoring a photo, and what the PACS is told."""

import json

import pytest

from tests.support import dciodvfy
from tests.support.archive import Archive, text_reports, words_of
from tests.support.console import DAB, analyzed, calibrated, case_of, console_node, png, signed_in
from tests.support.moody import picture
from tests.support.objects import photo_object, save
from tests.support.rejection import rejected_uids, rejection_note, unrejected
from tests.support.results import lines_of
from tests.support.studies import study_of
from tests.support.waiting import wait_until


def of_patient(pacs, patient_id):
    return [it for it in pacs.received if it.PatientID == patient_id]


def move(reviewer, case, patient_id, **fields):
    return reviewer.submit(f"/studies/{case.study}/images/{case.image}/move", patient_id=patient_id, **fields)


def study_number(response):
    return int(response.url.partition("?")[0].rpartition("/")[2])


def test_site_side_and_date_are_corrected_once(site, reviewer, pacs):
    case = analyzed(site, picture(), BodyPartExamined="HAND", Laterality="L", **calibrated(1))
    for _ in range(2):
        assert reviewer.submit(f"/images/{case.image}/site", part="Foot", side="R", taken="2023-12-24").ok
        site.wait_for(case.source, "delivered")
    assert len(pacs.of(case.source)) == 4 + 4 + 1  # the note rejects the overlay of a left hand
    overlay = [it for it in pacs.of(case.source) if it.SeriesNumber == 9002][-1]
    assert ("Right foot" in overlay.ImageComments, overlay.ImageLaterality) == (True, "R")
    assert {"Right foot (series 1 image 1)", "Taken on: 24 Dec 2023"} <= set(
        lines_of(text_reports(pacs.of(case.source))[-1])
    )
    assert "24 Dec 2023" in reviewer.get(f"/studies/{case.study}/healing").text


def test_withdrawal_rejects_all_that_cites_the_image_and_says_so(site, reviewer, pacs, tmp_path):
    wrong, other = study_of(
        picture(), picture(seed=1), PatientID="TEST-WITHDRAW", BodyPartExamined="HAND", **calibrated(1)
    )
    site.push(wrong, other)
    case = case_of(site, wrong)
    assert reviewer.sign_off(case).ok
    site.wait_for(wrong, "delivered")
    citing = {it.SOPInstanceUID for it in pacs.of(wrong) if wrong.SOPInstanceUID in words_of(it)}
    for said in ("Withdrew 1 image", "withdrawn already"):
        assert (
            said
            in site.command("withdraw", case.study, "--image", case.image, "--reason", "Out of focus").stdout
        )
    site.wait_for(wrong, "delivered")

    [note] = pacs.of(wrong, "KO")
    assert rejected_uids([note]) == citing
    assert (note.ConceptNameCodeSequence[0].CodeValue, note.PatientID) == ("113001", wrong.PatientID)
    [report] = text_reports(unrejected(pacs.of(wrong)))
    assert "series 1 image 1 are withdrawn and must not be used. Reason: Out of focus" in words_of(report)
    assert [line for line in lines_of(report) if line.startswith("Image:")] == [
        f"Image: {other.SOPInstanceUID}"
    ]
    assert [dciodvfy.errors(save(it, tmp_path / "it.dcm")) for it in (note, report)] == [[], []]
    assert reviewer.get(f"/studies/{case.study}/healing").text.count("<circle") == 1
    assert reviewer.sign_off(case).status_code == 409
    events = map(json.loads, site.command("audit", "--study", case.study, "--json").stdout.splitlines())
    assert [it["reason"] for it in events if it["action"] == "withdrawn"] == ["Out of focus"]


def test_restored_sign_off_goes_out_under_new_uids(site, reviewer, pacs, tmp_path):
    case = analyzed(site, picture())
    assert reviewer.sign_off(case, steps=[DAB]).ok
    [signed, _] = reviewer.downloads(case, "seg.dcm")
    assert reviewer.submit(f"/images/{case.image}/withdraw", reason=" ").status_code == 422
    assert reviewer.submit(f"/images/{case.image}/withdraw", reason="By mistake").ok
    site.wait_for(case.source, "withdrawn")
    [notice] = unrejected(pacs.of(case.source))
    assert dciodvfy.errors(save(notice, tmp_path / "notice.dcm")) == []

    assert "Restored 1 image" in site.command("restore", case.source.StudyInstanceUID).stdout
    site.wait_for(case.source, "delivered")
    shown = unrejected(pacs.of(case.source))
    assert [it.PixelData for it in shown if it.Modality == "SEG"] == [signed.PixelData]
    assert text_reports(shown)[-1].VerificationFlag == "VERIFIED"
    assert "withdrawn" not in words_of(text_reports(shown)[-1])


def test_moved_photo_goes_out_anew_with_nothing_of_its_first_patient(site, reviewer, pacs, tmp_path):
    planted = {
        "PatientName": "Testwrong^Probe",
        "AccessionNumber": "Testwrong",
        "OtherPatientIDs": "Testwrong",
        "StudyDescription": "Testwrong",
    }
    case = analyzed(site, picture(), **planted)
    known = analyzed(
        site, picture(), PatientName="Test^Known", PatientBirthDate="19700102", IssuerOfPatientID="PACS"
    ).source
    assert reviewer.sign_off(case).ok
    assert "PACS owns the original" in reviewer.settled_page(case.study)
    assert move(reviewer, case, known.PatientID, family_name="Other").status_code == 409
    first, again = (study_number(move(reviewer, case, known.PatientID)) for _ in range(2))
    assert move(reviewer, case, "TEST-THIRD").status_code == 409
    assert first == again
    assert "Draft" in reviewer.settled_page(first)
    site.wait_for(case.source, "moved")

    arrived = [
        it for it in of_patient(pacs, known.PatientID) if it.StudyInstanceUID != known.StudyInstanceUID
    ]
    [photo] = [it for it in arrived if it.Modality == "XC"]
    assert (len(arrived), photo.PixelData) == (5, case.source.PixelData)
    assert (photo.PatientBirthDate, photo.IssuerOfPatientID) == ("19700102", "PACS")
    old = ["Testwrong", *(case.source[f"{it}InstanceUID"].value for it in ("Study", "Series", "SOP"))]
    assert not [word for word in old for it in arrived if word in words_of(it)]
    assert dciodvfy.errors(save(photo, tmp_path / "photo.dcm")) == []
    assert len(unrejected(pacs.of(case.source))) == 1

    # As the page asks, somebody removes the original from the PACS.
    site.push(rejection_note("113037", case.source))
    assert "Withdrawn</h2>" not in reviewer.settled_page(first)


def test_photo_that_the_node_made_is_rejected_and_made_again(site, reviewer, pacs):
    case = analyzed(site, picture())
    study = study_number(move(reviewer, case, "TEST-REISSUED"))
    for step, fields in {"withdraw": {"reason": "A test"}, "restore": {}}.items():
        reviewer.settled_page(study)
        assert reviewer.submit(f"/images/{case.image}/{step}", **fields).ok
    reviewer.settled_page(study)
    objects = of_patient(pacs, "TEST-REISSUED")
    _, photo = (it for it in objects if it.Modality == "XC")
    assert [it.SOPInstanceUID for it in unrejected(objects) if it.Modality == "XC"] == [photo.SOPInstanceUID]
    assert photo.SOPInstanceUID in words_of(text_reports(objects)[-1])


def test_upload_that_is_sent_twice_is_one_study_and_is_assigned_once(reviewer, pacs):
    files = [("photos", ("a.png", png(picture(seed=5))))]
    first, second = (study_number(reviewer.submit("/upload", files, form_key="one form")) for _ in range(2))
    assert first == second != study_number(reviewer.submit("/upload", files, form_key="another"))

    reviewer.settled_page(
        study_number(reviewer.submit(f"/studies/{first}/assign", patient_id="TEST-FIRST", taken="2024-05-06"))
    )
    refused = reviewer.submit(f"/studies/{first}/assign", patient_id="TEST-SECOND", taken="2024-05-06")
    assert (refused.status_code, "gone to patient TEST-FIRST" in refused.text) == (409, True)
    assert (len(of_patient(pacs, "TEST-FIRST")), of_patient(pacs, "TEST-SECOND")) == (5, [])


def test_pacs_that_was_down_hears_nothing_of_a_withdrawn_photo(tmp_path):
    pacs = Archive()
    with console_node(tmp_path, destinations=[pacs.destination]) as node:
        node.push(wrong := photo_object(picture()))
        case = case_of(node, wrong, "delivering")
        wait_until(lambda: "trying again later" in node.log)
        node.stop()
        assert node.command("withdraw", case.study, "--reason", "Wrong patient").returncode == 0
        with pacs, node:
            node.wait_for(wrong, "withdrawn")
            analyzed(node, picture())
    assert not pacs.of(wrong)


def test_new_destination_gets_the_reviews_and_nothing_that_was_replaced(tmp_path, pacs):
    signed, withdrawn, plain = study_of(picture(), picture(seed=1), picture(seed=2))
    with console_node(tmp_path, destinations=[pacs.destination]) as node, Archive("new") as new:
        node.push(signed, withdrawn, plain)
        case, reviewer = case_of(node, signed), signed_in(node)
        assert reviewer.sign_off(case, steps=[DAB]).ok
        reviewer.submit(f"/images/{case_of(node, withdrawn).image}/withdraw", reason="A test")
        node.wait_for(signed, "delivered")
        node.stop()
        node.reconfigure(destinations=[pacs.destination, new.destination])
        assert "6 deliveries" in node.command("retry", "--to", "new").stdout
        node.start().wait_for(signed, "delivered")
    assert sorted(it.pixel_array.sum() > 192 for it in new.of(signed, "SEG")) == [False, True]
    assert [it.VerificationFlag for it in text_reports(new.received)] == ["UNVERIFIED"]


@pytest.mark.parametrize(
    ("arguments", "said"), [([10**8], "no study"), ([1, "--image", 10**8], "no such image")]
)
def test_withdrawing_what_is_not_there_is_an_error(site, arguments, said):
    analyzed(site, picture())
    run = site.command("withdraw", *arguments, "--reason", "A test")
    assert (run.returncode, said in run.stderr) == (1, True)
