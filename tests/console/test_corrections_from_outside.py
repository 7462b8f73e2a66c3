"""The same SOP Instance UID and pixels again, with other attributes."""

import copy

import pytest

from tests.support.archive import Archive, text_reports, words_of
from tests.support.console import DAB, analyzed, calibrated, case_of, console_node, signed_in
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.rejection import rejected_uids, rejection_note, unrejected
from tests.support.results import lines_of
from tests.support.studies import study_of


def changed(source, **attributes):
    again = copy.deepcopy(source)
    again.update(attributes)
    return again


def resend(site, source, calling="WARD", states=("delivered",), **attributes):
    again = changed(source, **attributes)
    assert site.push(again, calling=calling) == [0]
    site.wait_for(again, *states)
    return again


def newest(pacs, source, series=9001):
    return [it for it in pacs.of(source) if it.SeriesNumber == series][-1]


@pytest.mark.parametrize(
    "correction",
    [
        {"Laterality": "R"},
        {"StudyDate": "20240305"},
        {"PatientBirthDate": "19800102"},
        {"PatientSex": "F"},
        {"AccessionNumber": "A7"},
    ],
    ids=lambda it: next(iter(it)),
)
def test_corrected_attribute_goes_out_with_the_sign_off_intact(site, reviewer, pacs, correction):
    case = analyzed(site, picture(), Laterality="L", BodyPartExamined="HAND")
    assert reviewer.sign_off(case, steps=[DAB]).ok
    [signed, _] = reviewer.downloads(case, "seg.dcm")
    resend(site, case.source, **correction)

    [(keyword, value)] = correction.items()
    assert newest(pacs, case.source, 9002)[keyword.replace("Laterality", "ImageLaterality")].value == value
    assert newest(pacs, case.source, 9003).PixelData == signed.PixelData
    assert newest(pacs, case.source).VerificationFlag == "VERIFIED"
    assert site.wait_for(case.source, "delivered").images == 1
    rejected = [it for it in pacs.of(case.source) if it.SOPInstanceUID in rejected_uids(pacs.of(case.source))]
    assert {(it.SeriesNumber, it.ImageLaterality) for it in rejected} <= {(9002, "L")}
    assert bool(rejected) == (keyword == "Laterality")


def test_corrected_scale_gives_the_photo_one_area(site, reviewer, pacs):
    case = analyzed(site, picture(), BodyPartExamined="HAND", **calibrated(1))
    resend(site, case.source, **calibrated(2))
    assert [it for it in lines_of(newest(pacs, case.source)) if "area" in it] == ["Burn area: 7.68 cm2"]
    assert reviewer.get(f"/studies/{case.study}/healing").text.count("<circle") == 1


def test_correction_keeps_the_site_that_a_person_named(site, reviewer, pacs):
    case = analyzed(site, picture())
    reviewer.submit(f"/images/{case.image}/site", part="left hand")
    resend(site, case.source, AccessionNumber="A8")
    assert "Left hand (series 1 image 1)" in lines_of(newest(pacs, case.source))


@pytest.mark.parametrize(
    "addition",
    [
        {"IssuerOfPatientID": "PACS"},
        {"PatientName": "TEST^Patient^Middle"},
        {"PixelSpacing": ["1.000", "1.0"]},
    ],
)
def test_added_issuer_or_middle_name_sends_nothing(site, reviewer, pacs, addition):
    case = analyzed(site, picture(), **calibrated(1))
    resend(site, case.source, **addition)
    assert len(pacs.of(case.source)) == 4
    assert reviewer.listed(q=case.source.PatientID) == {case.study}


def test_corrected_patient_takes_the_results_along_and_leaves_a_draft(site, reviewer, pacs):
    case = analyzed(site, picture())
    assert reviewer.sign_off(case, steps=[DAB], comment="About the wrong patient").ok
    site.wait_for(case.source, "delivered")
    wrong = {it.SOPInstanceUID for it in pacs.of(case.source)}
    right = resend(
        site, case.source, states=("delivered", "moved"), PatientID="TEST-RIGHT-1", PatientName="Test^Right"
    )

    assert rejected_uids(pacs.of(right)) == wrong
    shown = unrejected(pacs.of(right))
    [notice] = [it for it in shown if it.PatientID == case.source.PatientID]
    assert "belongs to another patient" in words_of(notice)
    assert "Right" not in words_of(notice)
    assert sorted(it.SeriesNumber for it in shown if it.PatientID == right.PatientID) == [
        9001,
        9002,
        9003,
        9004,
    ]
    assert not [it for it in shown if it.get("VerificationFlag") == "VERIFIED"]

    moved = case_of(site, right, "delivered", "moved")
    assert "Check and sign again" in reviewer.get(f"/studies/{moved.study}").text
    assert reviewer.sign_off(moved, after=reviewer.last_review(moved)).ok
    signed, original = reviewer.downloads(moved, "seg.dcm")
    assert signed.pixel_array.sum() > original.pixel_array.sum()
    assert "wrong patient" not in words_of(reviewer.downloads(moved, "report.dcm")[0])


def test_replaced_version_corrects_nothing(site, pacs):
    case = analyzed(site, picture(), Laterality="L")
    resend(site, case.source, Laterality="R")
    resend(site, case.source)
    assert (len(pacs.of(case.source)), newest(pacs, case.source, 9002).ImageLaterality) == (9, "R")
    assert not site.wait_for(case.source, "delivered").is_problem


@pytest.mark.parametrize("accept", [False, True])
def test_replaced_version_of_another_patient_is_for_a_person_to_settle(site, reviewer, pacs, accept):
    ended = ("delivered", "moved")
    case = analyzed(site, picture())
    moved = case_of(site, resend(site, case.source, states=ended, PatientID=f"TEST-SETTLE-{accept}"), *ended)
    sent = len(pacs.of(case.source))
    resend(site, case.source, states=ended)
    assert (len(pacs.of(case.source)), moved.study in reviewer.listed(show="problems")) == (sent, True)

    reviewer.submit(reviewer.form_action(moved.study, "settle"), accept=accept)
    resend(site, case.source, states=ended)
    assert case_of(site, case.source, *ended).study == (case.study if accept else moved.study)
    assert not {case.study, moved.study} & reviewer.listed(show="problems")


def test_same_uid_with_other_pixels_is_a_problem_until_it_is_settled(site, reviewer):
    case = analyzed(site, picture())
    resend(site, case.source, PixelData=picture(seed=1).tobytes())
    for image in (case.image, case.image + 1):
        assert case.study in reviewer.listed(show="problems")
        assert ">Problem<" in reviewer.get(f"/studies/{case.study}").text
        reviewer.submit(reviewer.form_action(case.study, "settle", image=image))
    assert case.study not in reviewer.listed(show="problems")


@pytest.mark.parametrize(
    ("code", "withdraws"), [("113001", True), ("113037", True), ("113038", True), ("113039", False)]
)
def test_rejection_note_withdraws_what_it_lists(site, pacs, code, withdraws):
    case = analyzed(site, picture())
    results = {it.SOPInstanceUID for it in pacs.of(case.source)}
    assert site.push(rejection_note(code, case.source)) == [0]
    site.wait_for(case.source, "withdrawn" if withdraws else "delivered")
    assert rejected_uids(pacs.of(case.source)) == (results if withdraws else set())


def test_photo_that_comes_after_its_rejection_note_gets_no_results(site, pacs):
    source = photo_object(picture())
    site.push(rejection_note("113037", source), source)
    site.wait_for(source, "withdrawn")
    assert not pacs.of(source)


def test_report_takes_a_correction_of_any_of_its_photos(site, pacs):
    first, second = study_of(picture(), picture(seed=1), PatientID="TEST-ACCESSION")
    site.push(first, second)
    resend(site, first, AccessionNumber="A9")
    assert newest(pacs, first).AccessionNumber == "A9"


def test_note_that_comes_again_does_not_undo_a_restoring(site, reviewer):
    case = analyzed(site, picture())
    site.push(note := rejection_note("113001", case.source))
    reviewer.submit(f"/images/{case.image}/restore")
    site.push(note)
    assert site.wait_for(case.source, "delivered", "withdrawn").state == "delivered"


def test_nothing_loops_with_a_pacs_that_rewrites_ids_and_forwards_everything(tmp_path):
    def forward_everything():
        """Until a round brings nothing new. Gives how many objects the PACS then has."""
        done = 0
        while done < len(pacs.received):
            new, done = pacs.received[done:], len(pacs.received)
            assert done < 30
            node.push(
                *(changed(it, PatientID=f"H-{it.PatientID}", AccessionNumber="H1") for it in new),
                calling="PACS",
            )
            node.wait_for(source, "delivered", "withdrawn")
        return done

    source = photo_object(picture())
    with (
        Archive() as pacs,
        console_node(tmp_path, destinations=[pacs.destination | {"with_photos": True}]) as node,
    ):
        node.push(source, calling="CAMERA")
        case, reviewer = case_of(node, source), signed_in(node)
        assert forward_everything() == 5
        assert reviewer.listed() == reviewer.listed(show="problems") == {case.study}

        resend(node, source, "PACS", AccessionNumber="H2")
        assert len(pacs.received) == 5
        resend(node, source, "CAMERA", Laterality="R")
        assert forward_everything() == 10

        reviewer.submit(f"/images/{case.image}/withdraw", reason="A test")
        node.wait_for(source, "withdrawn")
        assert forward_everything() == 12
    assert source.SOPInstanceUID not in rejected_uids(pacs.received)
    assert len(text_reports(unrejected(pacs.received))) == 1
