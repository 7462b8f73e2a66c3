import subprocess

import cv2
import numpy as np
import pydicom
import pytest

import burnnode as bn
from burnnode.dicom.seg import read_masks
from burnnode.outcome import Correction, Line
from burnnode.runner.pipeline import write_report
from burnnode.runner.review import sign_off
from burnnode.wording import UNCHECKED
from tests.support import dciodvfy
from tests.support.objects import photo_object
from tests.support.requirements import program
from tests.support.results import Scripted, Summarizing, box, burn, plain_photo, report_lines, run
from tests.support.scenes import Scene

DEPTH = bn.Finding("Burn depth", "superficial", {"superficial": 0.7, "full-thickness": 0.3})
GRADE = bn.Finding("Inhalation injury grade", "1", {"1": 0.6, "3": 0.4})
FOUND = burn(box(), findings=[DEPTH], measurements=[bn.Measurement("Redness", 0.4)], notes=["Dim light"])
LARGER = box(rows=slice(5, 25))
LINE = Line(start=(0, 0), end=(30, 40), millimetres=100)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reviewed"


@pytest.fixture
def review(tmp_path, out):
    def review(analyzer, mask=None, photo=None, kind="photo", reviewer="reviewer", **correction):
        source, original = run(analyzer, tmp_path / "first", photo, kind)
        write_report([(source, original)], None, tmp_path / "report.dcm", "key")
        if mask is not None:
            cv2.imwrite(tmp_path / "mask.png", mask.astype(np.uint8))
            correction["masks"] = {"Burn": tmp_path / "mask.png"}
        out.mkdir()
        correction = Correction(reviewer=reviewer, **correction)
        outcome = sign_off(source, original, correction, out, "review", tmp_path / "report.dcm")
        assert sorted(outcome.outputs) == sorted(path.name for path in out.iterdir())
        return outcome

    return review


def values(outcome):
    return {measurement.name: (measurement.value, measurement.unit) for measurement in outcome.measurements}


def algorithm_type(out):
    return pydicom.dcmread(out / "seg.dcm").SegmentSequence[0].SegmentAlgorithmType


def test_accepted_result_is_verified_and_cites_its_predecessor(review, out, tmp_path):
    outcome = review(Scripted(FOUND), box(), findings={"Burn depth": "superficial"}, comment="Agreed")

    assert (outcome.findings, outcome.review.changed) == ([DEPTH], [])
    assert values(outcome) == {"Burn area": (200, "px"), "Redness": (0.4, "1")}
    assert algorithm_type(out) == "AUTOMATIC"
    for name in ("report.dcm", "outline.dcm"):
        report = pydicom.dcmread(out / name)
        assert report.VerificationFlag == "VERIFIED"
        assert report.VerifyingObserverSequence[0].VerifyingObserverName == "reviewer"
        cited = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
        assert cited.ReferencedSOPInstanceUID == pydicom.dcmread(tmp_path / "report.dcm").SOPInstanceUID
    lines = report_lines(out / "report.dcm")
    assert {"Comment: Reviewer's comment: Agreed", "Comment: Dim light"} <= set(lines)
    assert UNCHECKED not in " ".join(lines)


def test_mended_mask_is_measured_again_without_the_analyzers_stale_numbers(review, out):
    outcome = review(Scripted(FOUND), LARGER, mended=True)

    assert values(outcome) == {"Burn area": (400, "px")}
    assert (read_masks(out / "seg.dcm")["Burn"] == LARGER).all()
    assert algorithm_type(out) == "SEMIAUTOMATIC"


def test_changed_finding_is_the_reviewers_and_has_no_score(review, out):
    outcome = review(Scripted(FOUND), box(), findings={"Burn depth": "full-thickness"})

    assert outcome.findings == [bn.Finding("Burn depth", "full-thickness")]
    lines = report_lines(out / "report.dcm")
    assert "Comment: Burn depth is the reviewer's judgement, and has no score." in lines
    assert "Scores: Burn depth" not in lines


def test_drawn_line_replaces_the_scale_and_typed_height_the_headers(review):
    photo = plain_photo(
        PixelSpacing=[1, 1], PixelSpacingCalibrationType="FIDUCIAL", PatientSize=170, PatientWeight=20
    )
    outcome = review(
        Scripted(FOUND), box(), photo, line=LINE, height_cm=110, findings={"Burn depth": "full-thickness"}
    )

    assert values(outcome)["Burn area"] == (8, "cm2")
    assert values(outcome)["Share of body surface in this view"] == (0.1, "%")
    assert outcome.scale_source.startswith("100 mm line")
    assert "calibrated" not in " ".join(outcome.notes)


def test_mended_mask_is_measured_by_the_marker_in_the_photo(review):
    scene = Scene(tilt=20)
    outcome = review(Scripted(bn.Result()), scene.mask(), photo_object(scene.photo()), mended=True)

    assert values(outcome)["Burn area"] == (pytest.approx(scene.area_cm2, 0.03), "cm2")
    assert outcome.scale_source == "30 mm marker"


def test_emptied_mask_leaves_a_report_that_excludes_nothing(review, out):
    outcome = review(Scripted(burn(box())), box() & False, mended=True)

    assert (outcome.status, outcome.outputs) == ("no-finding", ["overlay.dcm", "overlay.png", "report.dcm"])
    assert "Finding: Nothing outlined. This does not exclude a burn." in report_lines(out / "report.dcm")


def test_erased_burn_has_no_depth(review, out):
    outcome = review(Scripted(FOUND), box() & False, mended=True, findings={DEPTH.name: DEPTH.value})

    assert (outcome.status, outcome.findings) == ("no-finding", [])
    assert DEPTH.value not in " ".join(report_lines(out / "report.dcm"))


@pytest.mark.parametrize("answer", [bn.Result(), bn.CannotAnalyze("a form"), RuntimeError()])
def test_mask_can_be_drawn_where_the_analyzer_gave_none(review, answer):
    outcome = review(Scripted(answer), box(), mended=True)
    assert (outcome.status, values(outcome)) == ("ok", {"Burn area": (200, "px")})


def test_grade_of_a_clip_is_changed_on_one_frame(review, out):
    analyzer = Summarizing(*[bn.Result()] * 3, summarize=lambda _: bn.Summary([GRADE], key_images=[1]))
    outcome = review(
        analyzer, None, plain_photo((3, 40, 50)), "bronchoscopy", frame=2, findings={GRADE.name: "3"}
    )

    assert outcome.findings == [bn.Finding(GRADE.name, "3")]
    assert "frame-0002-overlay.dcm" in outcome.outputs
    assert report_lines(out / "report.dcm").count("Inhalation injury grade: 3") == 1
    assert dciodvfy.errors(out / "report.dcm") == []


@pytest.mark.parametrize(
    ("correction", "reason"),
    [
        ({"mask": box((41, 50))}, "is 41x50 but the image is 40x50"),
        ({}, "has no mask"),
        ({"mask": box(), "frame": 7}, "frame 7"),
    ],
)
def test_correction_that_does_not_fit_is_refused(review, correction, reason):
    outcome = review(Scripted(FOUND), **correction)
    assert (outcome.status, outcome.outputs) == ("refused", [])
    assert reason in outcome.reason


@pytest.mark.parametrize(
    "wrong",
    [
        {"reviewer": " "},
        {"findings": {"Burn depth": "a\\b"}},
        {"weight_kg": float("nan")},
        {"line": {"start": (3, 3), "end": (3, 3), "millimetres": 10}},
    ],
)
def test_senseless_correction_cannot_be_made(wrong):
    with pytest.raises(ValueError, match="validation error"):
        Correction(**{"reviewer": "reviewer", **wrong})


def test_verified_results_are_valid(review, out):
    odd = "é^=\\<b>\n" * 20
    review(
        Scripted(FOUND), LARGER, reviewer=odd, comment=odd, mended=True, line=LINE, findings={"Site": "hand"}
    )

    assert {path.name: found for path in out.glob("*.dcm") if (found := dciodvfy.errors(path))} == {}
    for name in ("report.dcm", "outline.dcm"):
        subprocess.run([program("dsrdump"), out / name], check=True, capture_output=True)
