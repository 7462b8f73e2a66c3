import numpy as np
import pytest

from burnnode.dicom.site import Site
from tests.support.console import ERASE_ALL, analyzed, analyzed_again, calibrated, case_of
from tests.support.moody import picture


def test_healing_curve_compares_only_one_sites_calibrated_areas(site, reviewer):
    def visit(day, **attributes):
        patient = {"PatientID": "TEST-HEALING", "BodyPartExamined": "HAND", "Laterality": "L"}
        return analyzed(site, picture(), StudyDate=f"202403{day:02}", **patient | attributes)

    first = visit(1, **calibrated(2))
    visit(5)
    visit(6, Laterality="R", **calibrated(3))
    visit(7, PatientID="TEST-SOMEONE-ELSE", **calibrated(4))
    unnamed = visit(11, BodyPartExamined="", **calibrated(1))
    healing = f"/studies/{first.study}/healing"
    assert reviewer.get(healing).text.count("<circle") == 2

    reviewer.submit(f"/images/{unnamed.image}/site", part="left hand")
    unnamed = case_of(site, unnamed.source)
    page = reviewer.get(healing).text
    assert "7.68 → 1.92 cm² in 10 days" in page
    assert page.count("<circle") == 3
    assert "No scale" in page

    reviewer.sign_off(unnamed, steps=[ERASE_ALL])
    assert "7.68 → 0 cm² in 10 days" in reviewer.get(healing).text


def test_healing_curve_follows_the_person_and_not_the_id_alone(site, reviewer):
    def visit(day, **attributes):
        patient = {"PatientID": "TEST-SHARED", "BodyPartExamined": "BACK"} | calibrated(day)
        return analyzed(site, picture(), StudyDate=f"202403{day:02}", **patient | attributes)

    first = visit(2, IssuerOfPatientID="PACS", ImageLaterality="U")
    visit(3, PatientName="TEST^PATIENT^^")
    visit(4, PatientName="Test^Other")
    visit(5, BodyPartExamined="", ImageLaterality="U")
    page = reviewer.get(f"/studies/{first.study}/healing").text
    assert "7.68 → 17.28 cm² in 1 day" in page
    assert page.count("<circle") == 2
    assert "Left out: 1 study" in page

    unknown = [visit(day, PatientID="UNKNOWN") for day in (6, 7)]
    assert reviewer.get(f"/studies/{unknown[0].study}/healing").text.count("<circle") == 1


def test_review_of_a_class_hides_no_outline_from_the_curve(site, reviewer):
    case = analyzed(site, picture(), "PATCHWORK", BodyPartExamined="HAND", **calibrated(1))
    healing = f"/studies/{case.study}/healing"
    classified = analyzed_again(site, reviewer, case, "classifier")
    assert reviewer.sign_off(classified).ok
    assert "<b>7.68 cm²</b>" in reviewer.get(healing).text

    assert reviewer.sign_off(case, steps=[{"tool": "cluster", "region": 1, "tissue": 2}]).ok
    assert reviewer.sign_off(classified, after=reviewer.last_review(classified)).ok
    assert "<b>15.36 cm²</b>" in reviewer.get(healing).text


def test_clip_joins_the_curve_with_its_reviewed_frame(site, reviewer):
    case = analyzed(site, np.stack([picture(), picture(seed=1)]), BodyPartExamined="HAND", **calibrated(1))
    healing = f"/studies/{case.study}/healing"
    assert "Review one frame" in reviewer.get(healing).text
    assert reviewer.sign_off(case, frame=2).ok
    page = reviewer.get(healing).text
    assert "<b>1.92 cm²</b>" in page
    assert "thumbnail.jpg?frame=2" in page


@pytest.mark.parametrize("typed", [("upperarm", "L"), (" Left upper arm ", ""), ("Upper-arm, left", "L")])
def test_spellings_of_a_site_agree(typed):
    assert Site.typed(*typed) == ("UPPERARM", "L")


@pytest.mark.parametrize("typed", [("left hand", "R"), ("=hand", ""), ("a very long name of a site", "")])
def test_unclear_site_is_refused(typed):
    with pytest.raises(ValueError, match="body site"):
        Site.typed(*typed)


def test_longest_curve_comes_first_and_marks_a_change_of_model(site, reviewer):
    def visit(day, part, analyzer="MOODY"):
        patient = {"PatientID": "TEST-MODELS", "BodyPartExamined": part} | calibrated(1)
        return analyzed(site, picture(), analyzer, StudyDate=f"202403{day:02}", **patient)

    healing = f"/studies/{visit(1, 'HAND').study}/healing"
    visit(2, "FOOT")
    visit(3, "FOOT")
    assert "change of model" not in reviewer.get(healing).text
    visit(4, "FOOT", "PATCHWORK")
    foot, _, hand = reviewer.get(healing).text.partition(">Hand")
    assert "step to 4 Mar 2024 may be due to a change of model" in foot
    assert (foot.count("other-model"), hand.count("other-model")) == (1, 0)
