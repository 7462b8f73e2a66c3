"""What stands after a second photo, a second analyzer, a second review and a second person."""

import csv
import io
import re

import numpy as np
import pytest

from tests.support.airway import real_frames
from tests.support.archive import text_reports, words_of
from tests.support.console import (
    DAB,
    ERASE_ALL,
    PASSWORD,
    REVIEWER,
    Client,
    analyzed,
    analyzed_again,
    calibrated,
    case_of,
)
from tests.support.moody import picture
from tests.support.results import lines_of
from tests.support.studies import study_of

LINE = {"start": [0, 0], "end": [50, 0], "millimetres": 100}


def newest_report(site, pacs, source):
    site.wait_for(source, "delivered")
    return text_reports(pacs.of(source))[-1]


def rows_of(reviewer, case):
    table = csv.DictReader(io.StringIO(reviewer.get("/measurements.csv").content.decode("utf-8-sig")))
    return {row["name"]: (row["value"], row["unit"]) for row in table if row["image"] == str(case.image)}


@pytest.fixture(scope="module")
def colleague(site):
    assert (
        site.command(
            "accounts", "add", "colleague", "--name", "Test Colleague", input=f"{PASSWORD}\n" * 2
        ).returncode
        == 0
    )
    with Client(site.home) as client:
        assert client.sign_in("colleague").ok
        yield client


def test_sign_off_stands_when_a_second_photo_comes(site, reviewer, pacs):
    first, second = study_of(picture(), picture(rows=96), PatientID="TEST-LATE")
    site.push(first)
    assert reviewer.sign_off(case_of(site, first), steps=[ERASE_ALL]).ok
    site.push(second)
    report = newest_report(site, pacs, first)
    assert [it for it in lines_of(report) if it.startswith("Burn area")] == [
        "Burn area: 0 pixels",
        "Burn area: 384 pixels",
    ]
    assert (report.VerificationFlag, f"Signed off by {REVIEWER}" in words_of(report)) == ("UNVERIFIED", True)


def test_study_is_signed_off_only_with_its_last_photo(site, reviewer, pacs):
    photos = study_of(*(picture(seed=seed) for seed in range(3)), PatientID="TEST-THREE")
    site.push(*photos)
    first, *rest = (case_of(site, photo) for photo in photos)
    assert reviewer.sign_off(first).ok
    page = reviewer.settled_page(first.study)
    assert "1 of 3 signed" in page
    assert re.findall(r"Image \d+</span>\s+<span[^>]*>([\w ]+)<", page) == [
        "Signed off",
        "To review",
        "To review",
    ]
    assert first.study in reviewer.listed(show="unreviewed") - reviewer.listed(show="reviewed")
    assert [it.VerificationFlag for it in text_reports(pacs.of(first.source))[1:]] == ["UNVERIFIED"]

    assert all(reviewer.sign_off(case).ok for case in rest)
    assert newest_report(site, pacs, first.source).VerificationFlag == "VERIFIED"
    assert first.study in reviewer.listed(show="reviewed") - reviewer.listed(show="unreviewed")


def test_review_of_another_analyzer_starts_from_the_last_review_and_cites_it(site, reviewer, pacs):
    case = analyzed(site, picture(), BodyPartExamined="HAND")
    assert reviewer.sign_off(case, line=LINE).ok
    first = newest_report(site, pacs, case.source)
    other = analyzed_again(site, reviewer, case, "patchwork")
    assert newest_report(site, pacs, case.source) is first

    edits = reviewer.editor_setup(other)["edits"]
    assert reviewer.sign_off(other, after=reviewer.last_review(other), **edits).ok
    second = newest_report(site, pacs, case.source)
    assert first.SOPInstanceUID in words_of(second.PredecessorDocumentsSequence[0])
    assert "Burn area: 7.68 cm2" in lines_of(second)
    assert "<b>7.68 cm²</b>" in reviewer.get(f"/studies/{case.study}/healing").text

    assert reviewer.sign_off(other, after=reviewer.last_review(other), afresh=True, **edits).ok
    assert "Burn area: 30.72 cm2" in lines_of(newest_report(site, pacs, case.source))


def test_accepting_another_subjects_empty_result_leaves_the_burn_untouched(site, reviewer, pacs):
    case = analyzed(site, picture(), BodyPartExamined="HAND", **calibrated(1))
    assert reviewer.sign_off(case).ok
    mole = analyzed_again(site, reviewer, case, "mole")
    assert [layer["label"] for layer in reviewer.editor_setup(mole)["layers"]] == ["Mole"]
    assert "Burn depth" not in reviewer.get(f"/revisions/{mole.revision}/review").text
    assert reviewer.sign_off(mole).ok

    lines = lines_of(newest_report(site, pacs, case.source))
    assert {"Burn area: 1.92 cm2", "Finding: Nothing outlined."} <= set(lines)
    assert "exclude a burn" not in " ".join(lines) + reviewer.get(f"/studies/{case.study}").text
    assert "<b>1.92 cm²</b>" in reviewer.get(f"/studies/{case.study}/healing").text


def test_pickers_and_reports_follow_a_declaration(site, reviewer, pacs):
    pixels = picture()
    pixels[30:40, 30:40] = 0
    case = analyzed(site, pixels, "MOLE")
    assert "Chart the burn" not in reviewer.get(f"/studies/{case.study}/healing").text
    assert "body surface" not in reviewer.get(f"/revisions/{case.revision}/review").text
    assert reviewer.sign_off(case, findings={"Border": "wavy"}).status_code == 422
    assert reviewer.sign_off(case, findings={"Border": "uneven"}).ok
    report = newest_report(site, pacs, case.source)
    assert {"Border: Uneven edge", "Comment: A photo cannot replace dermoscopy."} <= set(lines_of(report))
    assert not re.search(r"\bburn\b", " ".join(lines_of(report)), re.IGNORECASE)
    assert (
        pacs.of(case.source, "SEG")[-1].SegmentSequence[0].SegmentedPropertyTypeCodeSequence[0].CodeValue
        == "M1"
    )


def test_second_review_that_erases_all_leaves_no_burn_anywhere(site, reviewer, pacs):
    case = analyzed(site, picture(), BodyPartExamined="HAND", **calibrated(1))
    depth = {"Burn depth": "full-thickness"}
    assert reviewer.sign_off(case, findings=depth).ok
    assert reviewer.sign_off(case, after=reviewer.last_review(case), steps=[ERASE_ALL], findings=depth).ok

    lines = lines_of(newest_report(site, pacs, case.source))
    assert "Burn area: 0 cm2" in lines
    assert "full-thickness" not in " ".join(lines) + reviewer.get(f"/studies/{case.study}").text
    assert rows_of(reviewer, case) == {"Burn area": ("0.0", "cm2")}
    assert "<b>0 cm²</b>" in reviewer.get(f"/studies/{case.study}/healing").text
    assert reviewer.sign_off(case, after=reviewer.last_review(case), findings=depth).status_code == 422


def test_comment_stays_its_authors(site, reviewer, colleague, pacs):
    case = analyzed(site, picture())
    assert colleague.sign_off(case, comment="Looks infected").ok
    assert reviewer.sign_off(case, after=reviewer.last_review(case), comment="Swab taken").ok
    comments = [it for it in lines_of(newest_report(site, pacs, case.source)) if "Comment by" in it]
    assert comments == [
        "Comment: Comment by Test Colleague: Looks infected",
        f"Comment: Comment by {REVIEWER}: Swab taken",
    ]


def test_sign_off_that_is_sent_twice_is_recorded_once(site, reviewer, pacs):
    case = analyzed(site, picture())
    assert reviewer.sign_off(case, steps=[DAB]).ok
    assert reviewer.sign_off(case, steps=[DAB]).ok
    site.wait_for(case.source, "delivered")
    assert len(pacs.of(case.source, "SEG")) == 2


def test_report_names_each_results_own_analyzer(site, pacs):
    first, late = study_of(picture(), picture(seed=1), PatientID="TEST-VERSIONS")
    for source, called in (first, "MOODY"), (late, "MOLE"):
        site.push(source, called=called)
    lines = lines_of(newest_report(site, pacs, first))
    assert [it for it in lines if it.startswith("Analyzed by")] == [
        "Analyzed by: moody 1.0",
        "Analyzed by: mole 3.1",
    ]
    assert [it for it in lines if it.startswith("Algorithm Version")] == [
        "Algorithm Version: 1.0",
        "Algorithm Version: 3.1",
    ]


def test_second_analyzer_is_delivered_for_comparison(site, pacs):
    case = analyzed(site, picture())
    site.push(case.source, called="PATCHWORK")
    lines = lines_of(newest_report(site, pacs, case.source))
    assert [it for it in lines if it.startswith("Burn area")] == ["Burn area: 192 pixels"]
    assert any("For comparison, patchwork 1.0: Burn area 768 px" in line for line in lines)
    assert len(pacs.of(case.source, "SEG")) == 2


def test_failure_that_run_has_cured_is_gone(site, reviewer, pacs):
    case = analyzed(site, picture("raise"), states=["failed"])
    analyzed_again(site, reviewer, case, "patchwork")
    sent = len(pacs.of(case.source))
    assert "nothing to retry" in site.command("retry", case.study).stdout
    assert case.study not in reviewer.listed(show="problems")
    assert "Could not be analyzed" not in words_of(newest_report(site, pacs, case.source))
    assert len(pacs.of(case.source)) == sent


def test_study_whose_only_photo_is_refused_is_a_problem(site, reviewer):
    case = analyzed(site, picture("decline"), states=["failed"])
    assert case.study in reviewer.listed(show="problems")
    reviewer.submit(f"/images/{case.image}/withdraw", reason="The lens cap was on")
    site.wait_for(case.source, "withdrawn")
    assert case.study not in reviewer.listed(show="problems")


def test_grade_must_be_on_a_scale(site, reviewer):
    case = analyzed(site, real_frames()[0], "INHALATION")
    assert reviewer.sign_off(case, findings={"Inhalation injury grade": "AIS 7 banana"}).status_code == 422
    assert reviewer.sign_off(case, findings={"Inhalation injury grade": "3"}).ok


def test_ulcer_is_a_wound_on_the_curve_until_its_patient_has_a_signed_burn(site, reviewer, pacs):
    def visit(day):
        about = {"PatientID": "TEST-ULCER", "StudyDescription": "Pressure ulcer", "BodyPartExamined": "FOOT"}
        case = analyzed(site, picture(), "PATCHWORK", StudyDate=f"2024030{day}", **about | calibrated(1))
        return case, lines_of(newest_report(site, pacs, case.source))

    first, lines = visit(1)
    assert "Wound area: 7.68 cm2" in lines
    assert not [it for it in lines if "depth" in it or "body surface" in it]
    assert reviewer.sign_off(first).ok
    second, lines = visit(2)
    assert "Wound area: 7.68 cm2" in lines
    assert reviewer.sign_off(second, wound_label="Burn").ok
    assert "Burn area: 7.68 cm2" in visit(3)[1]
    assert reviewer.get(f"/studies/{first.study}/healing").text.count("<circle") == 3


def test_page_of_a_clip_shows_the_signed_finding_in_place_of_the_analyzers(site, reviewer):
    case = analyzed(site, np.stack([picture(), picture(seed=1)]), "CLASSIFIER")
    analyzers = "partial thickness, if a burn"
    assert analyzers in reviewer.get(f"/revisions/{case.revision}/review?frame=2").text
    before = reviewer.settled_page(case.study, frame=1).count(analyzers)
    assert reviewer.sign_off(case, frame=2, findings={"Burn depth": "superficial"}).ok
    assert "<dd>superficial</dd>" in reviewer.settled_page(case.study)
    other = reviewer.settled_page(case.study, frame=1)
    assert "2, signed off" in other
    assert before == other.count(analyzers) == 1  # once for the whole clip, and now for this frame alone
    assert other.index("<h3>Frame 1") < other.index(analyzers)


def test_conclusion_on_a_study_that_names_a_burn_has_no_if(site, reviewer):
    photos = study_of(picture(), picture(seed=1), PatientID="TEST-SCALD", StudyDescription="Scald")
    site.push(*photos, called="CLASSIFIER")
    page = reviewer.settled_page(case_of(site, photos[0]).study)
    assert ("on the whole study" in page, "if a burn" in page) == (True, False)
