import subprocess

import numpy as np
import pydicom
import pytest

import burnnode as bn
from burnnode.burn.depths import ZONES
from burnnode.dicom.seg import read_masks
from burnnode.outcome import Line
from burnnode.results.edits import Correction, Edits
from burnnode.results.review import sign_off
from tests.support import dciodvfy
from tests.support.console import ERASE_ALL
from tests.support.objects import photo_object
from tests.support.requirements import program
from tests.support.results import (
    Scripted,
    Summarizing,
    box,
    burn,
    file_names,
    plain_photo,
    report_lines,
    report_on,
    run,
)
from tests.support.scenes import Scene

DEPTH = bn.Finding("Burn depth", "superficial", {"superficial": 0.7, "full-thickness": 0.3})
GRADE = bn.Finding("Inhalation injury grade", "1", {"1": 0.6, "3": 0.4})
FOUND = burn(box(), findings=[DEPTH], measurements=[bn.Measurement("Redness", 0.4)], notes=["Dim light"])
DOT = {"tool": "brush", "label": "Burn", "radius": 0.5, "points": [[2.5, 30.5]]}
LINE = Line(start=(0, 0), end=(30, 40), millimetres=100)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reviewed"


@pytest.fixture
def review(tmp_path, out):
    def review(analyzer, photo=None, kind="photo", reviewer="reviewer", frame=None, **edits):
        source, start = run(analyzer, first := tmp_path / "first", photo, kind)
        correction = Correction(
            start=start,
            frame=frame,
            segs=list(first.glob("seg*.dcm")),
            predecessors=list(first.glob("outline.dcm")),
            edits=Edits(**edits),
            reviewer=reviewer,
            signed_at=1e9,
        )
        out.mkdir()
        outcome = sign_off(source, correction, None, out, "review", "full")
        assert sorted(file_names(outcome)) == sorted(path.name for path in out.iterdir())
        if outcome.succeeded:
            report_on([(source, outcome)], out / "report.dcm")
        return outcome

    return review


def values(outcome):
    return {measurement.name: (measurement.value, measurement.unit) for measurement in outcome.measurements}


def algorithm_type(out):
    return pydicom.dcmread(out / "seg.dcm").SegmentSequence[0].SegmentAlgorithmType


def test_accepted_result_is_verified_and_cites_its_predecessor(review, out, tmp_path):
    outcome = review(Scripted(FOUND), findings={"Burn depth": "superficial"}, comment="Agreed")

    assert (outcome.findings, outcome.review.changed) == ([DEPTH], [])
    assert values(outcome) == {"Burn area": (200, "px"), "Redness": (0.4, "1")}
    assert algorithm_type(out) == "AUTOMATIC"
    for name in ("report.dcm", "outline.dcm"):
        report = pydicom.dcmread(out / name)
        assert report.VerificationFlag == "VERIFIED"
        assert report.VerifyingObserverSequence[0].VerifyingObserverName == "reviewer"
    cited = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    assert cited.ReferencedSOPInstanceUID == pydicom.dcmread(tmp_path / "first/outline.dcm").SOPInstanceUID
    lines = report_lines(out / "report.dcm")
    assert {"Comment: Comment by reviewer: Agreed", "Comment: Dim light"} <= set(lines)
    assert "not reviewed" not in " ".join(lines)


@pytest.mark.parametrize("findings", [{}, {"Burn depth": "superficial"}])
def test_report_gives_the_reviewer_only_a_finding_that_they_chose(review, out, findings):
    outcome = review(Scripted(FOUND), findings=findings)

    words = " ".join(report_lines(out / "report.dcm"))
    assert ("superficial (the analyzer's, not confirmed); signed off by" in words) == (not findings)
    assert ("Stated by the analyzer, not confirmed by the reviewer" in words) == (not findings)
    assert (outcome.findings, outcome.review.confirmed) == ([DEPTH], list(findings))


def test_mended_mask_is_measured_again_without_the_analyzers_stale_numbers(review, out):
    outcome = review(Scripted(FOUND), steps=[DOT])

    assert values(outcome) == {"Burn area": (201, "px")}
    assert np.argwhere(read_masks(out / "seg.dcm")["Burn"] != box()).tolist() == [[30, 2]]
    assert algorithm_type(out) == "SEMIAUTOMATIC"


def test_changed_finding_is_the_reviewers_and_has_no_score(review, out):
    outcome = review(Scripted(FOUND), findings={"Burn depth": "full-thickness"})

    assert outcome.findings == [bn.Finding("Burn depth", "full-thickness")]
    lines = report_lines(out / "report.dcm")
    assert "Comment: Signed off by reviewer. Set in review, not by the analyzer: Burn depth." in lines
    assert "Scores: Burn depth" not in lines


def test_drawn_line_replaces_the_scale_and_typed_height_the_headers(review):
    photo = plain_photo(
        PixelSpacing=[1, 1], PixelSpacingCalibrationType="FIDUCIAL", PatientSize=170, PatientWeight=20
    )
    outcome = review(
        Scripted(FOUND), photo, line=LINE, height_cm=110, findings={"Burn depth": "full-thickness"}
    )

    assert values(outcome)["Burn area"] == (8, "cm2")
    assert values(outcome)["Share of body surface in this view"] == (0.1, "%")
    assert outcome.scale_source.startswith("100 mm line")
    assert "calibrated" not in " ".join(outcome.notes)


def test_drawn_line_allows_for_pixels_that_are_not_square(review):
    # The line is 60 by 40 pixel heights long, so a pixel is 2 by 1 mm. The burn has 200 pixels.
    line = Line(start=(0, 0), end=(30, 40), millimetres=(60**2 + 40**2) ** 0.5)
    outcome = review(Scripted(FOUND), plain_photo(PixelAspectRatio=[1, 2]), line=line)
    assert values(outcome)["Burn area"] == (4, "cm2")


def test_signed_mask_is_measured_by_the_marker_in_the_photo(review):
    scene = Scene(tilt=20)
    outcome = review(
        Scripted(burn(scene.mask())), photo_object(scene.photo()), steps=[DOT | {"tool": "eraser"}]
    )

    assert values(outcome)["Burn area"] == (pytest.approx(scene.area_cm2, 0.03), "cm2")
    assert outcome.scale_source == "30 mm marker"


def test_emptied_mask_is_reported_as_no_burn(review, out):
    outcome = review(Scripted(burn(box())), steps=[ERASE_ALL])

    assert (outcome.status, file_names(outcome)) == ("no-finding", ["overlay.dcm", "overlay.png"])
    assert {"Finding: No burn: the reviewer outlined none.", "Burn area: 0 pixels"} <= set(
        report_lines(out / "report.dcm")
    )


def test_erased_burn_has_no_depth(review, out):
    outcome = review(Scripted(FOUND), steps=[ERASE_ALL], findings={DEPTH.name: DEPTH.value})

    assert (outcome.status, outcome.findings) == ("no-finding", [])
    assert DEPTH.value not in " ".join(report_lines(out / "report.dcm"))


def test_mask_can_be_drawn_where_the_analyzer_gave_none(review):
    outcome = review(Scripted(bn.Result()), steps=[DOT])
    assert (outcome.status, values(outcome)) == ("ok", {"Burn area": (1, "px")})


def test_burn_is_changed_into_a_wound_and_loses_its_depth(review, out):
    outcome = review(Scripted(FOUND), wound_label="Wound")
    assert (values(outcome), outcome.findings) == ({"Wound area": (200, "px")}, [])
    assert np.array_equal(read_masks(out / "seg.dcm")["Wound"], box())


def test_wound_is_changed_into_a_burn_whose_depth_is_then_stated_plainly(review, out):
    wound = bn.Result([bn.Segment(bn.WOUND, box())], findings=[DEPTH])
    outcome = review(Scripted(wound), wound_label="Burn", findings={DEPTH.name: "full-thickness"})
    assert values(outcome) == {"Burn area": (200, "px")}
    assert "Burn depth: full-thickness" in report_lines(out / "report.dcm")
    assert "not excluded" not in " ".join(outcome.notes)


def reviewed_again(first, out, tmp_path, **edits):
    correction = Correction(
        start=first, segs=list(out.glob("seg*.dcm")), edits=Edits(**edits), reviewer="other", signed_at=2e9
    )
    (again := tmp_path / "again").mkdir()
    return sign_off(tmp_path / "first.source", correction, None, again, "again", "full")


@pytest.mark.parametrize(
    ("edits", "outlined", "depths"),
    [
        ({"wound_label": "Wound"}, ["Wound"], []),
        ({"steps": [ERASE_ALL]}, [], []),
        ({"steps": [ERASE_ALL | {"tool": "brush", "zone": "unknown"}]}, ["Burn"], ["indeterminate"]),
    ],
)
def test_depth_goes_with_the_zones_that_gave_it(review, out, tmp_path, edits, outlined, depths):
    first = review(Scripted(FOUND), steps=[{"tool": "rest", "zone": "superficial"}])
    assert (first.review.zones, first.findings) == (["Superficial"], [bn.Finding(DEPTH.name, "superficial")])
    second = reviewed_again(first, out, tmp_path, **edits)
    assert (second.frames[0].outlined, [it.value for it in second.findings]) == (outlined, depths)


def test_zones_are_reported_and_leave_each_piece_of_the_burn_its_outline(review, out):
    dabs = [DOT | {"radius": 3, "points": [[5 + 10 * n, 35]]} for n in range(len(ZONES))]
    zoned = [dab | {"zone": depth} for dab, depth in zip(dabs, ZONES.values(), strict=True)]
    review(Scripted(FOUND), steps=[*dabs, *zoned], line=LINE)
    groups = pydicom.dcmread(out / "outline.dcm").ContentSequence[-1].ContentSequence
    assert sum(it.ValueType == "CONTAINER" for it in groups) == 1 + 2 * len(ZONES)
    lines = report_lines(out / "report.dcm")
    assert {"Burn area in no zone: 8 cm2", "Full thickness area: 1.28 cm2"} <= set(lines)
    assert "full thickness 1.28 cm²; 8 cm² in no zone" in lines[1]


def test_analyzers_own_segment_is_never_taken_for_a_zone(review):
    own = bn.Result([bn.Segment(bn.BURN, box()), bn.Segment("Superficial", ~box())])
    outcome = review(Scripted(own))
    assert (outcome.frames[0].outlined, outcome.review.zones) == (["Burn", "Superficial"], [])


@pytest.mark.parametrize(("confirmed", "area"), [((2, 1), (4, "cm2")), ((3, 3), (200, "px"))])
def test_only_the_spacing_that_the_image_states_can_be_confirmed(review, confirmed, area):
    outcome = review(Scripted(FOUND), plain_photo(PixelSpacing=[2, 1]), spacing=confirmed)
    assert values(outcome)["Burn area"] == area


def test_grade_of_a_clip_is_changed_on_one_frame(review, out):
    analyzer = Summarizing(*[bn.Result()] * 3, summarize=lambda _: bn.Summary([GRADE], key_images=[1]))
    analyzer.declaration = bn.Declaration()
    outcome = review(analyzer, plain_photo((3, 40, 50)), "bronchoscopy", frame=2, findings={GRADE.name: "3"})

    assert outcome.findings == [bn.Finding(GRADE.name, "3")]
    assert "frame-0002-overlay.dcm" in file_names(outcome)
    assert report_lines(out / "report.dcm").count("Inhalation injury grade: 3") == 1
    assert dciodvfy.errors(out / "report.dcm") == []


@pytest.mark.parametrize(
    ("correction", "reason"),
    [
        ({"steps": [DOT | {"label": "Mole"}]}, "another result"),
        ({"findings": {DEPTH.name: "banana"}}, "choose one of: superficial, superficial-partial, deep"),
        ({"wound_label": "Wound", "frame": 7}, "no result to review"),
    ],
)
def test_correction_that_does_not_fit_is_refused(review, correction, reason):
    outcome = review(Scripted(FOUND), **correction)
    assert (outcome.status, file_names(outcome)) == ("refused", [])
    assert reason in outcome.reason


@pytest.mark.parametrize(
    "wrong",
    [
        {"findings": {"Burn depth": "a\\b"}},
        {"weight_kg": float("nan")},
        {"line": {"start": (3, 3), "end": (3, 3), "millimetres": 10}},
    ],
)
def test_senseless_correction_cannot_be_made(wrong):
    with pytest.raises(ValueError, match="validation error"):
        Edits(**wrong)


def test_verified_results_are_valid(review, out):
    odd = "é^=\\<b>\n" * 20
    review(
        Scripted(FOUND),
        steps=[DOT],
        reviewer=odd,
        comment=odd,
        line=LINE,
        findings={DEPTH.name: "indeterminate"},
    )

    assert {path.name: found for path in out.glob("*.dcm") if (found := dciodvfy.errors(path))} == {}
    for name in ("report.dcm", "outline.dcm"):
        subprocess.run([program("dsrdump"), out / name], check=True, capture_output=True)
