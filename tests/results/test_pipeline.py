import re
import tracemalloc

import cv2
import numpy as np
import PIL.Image
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom.encaps import encapsulate, generate_frames

import burnnode as bn
from burnnode.dicom import codes
from burnnode.dicom.header import is_own_result
from burnnode.dicom.seg import read_masks
from burnnode.outcome import Outcome
from burnnode.results import overlay
from burnnode.runner.pipeline import analyze_object
from tests.support.results import Scripted, Summarizing, box, burn, file_names, plain_photo, run

GRADE = bn.Finding("Grade", "2", {"1": 0.25, "2": 0.75})
PICTURE = bn.Picture("../Enhanced frame", np.full((30, 20, 3), 90, np.uint8))

RAISED_AT = "(results.py, line N, in analyze)"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def uids(folder):
    results = map(pydicom.dcmread, folder.glob("*.dcm"))
    return {uid for result in results for uid in (result.SOPInstanceUID, result.SeriesInstanceUID)}


def test_outlined_burn_is_measured_and_written(out):
    _, outcome = run(Scripted(burn(box(), findings=[GRADE])), out)

    assert outcome.status == "ok"
    assert outcome.measurements == [bn.Measurement("Burn area", 200, "px")]
    assert outcome.findings == [GRADE]
    assert (
        sorted(file_names(outcome)) == names(out) == ["outline.dcm", "overlay.dcm", "overlay.png", "seg.dcm"]
    )
    assert (read_masks(out / "seg.dcm")["Burn"] == box()).all()
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome


@pytest.mark.parametrize(
    ("calibration", "expected"),
    [({}, (200, "px")), ({"PixelSpacingCalibrationType": "FIDUCIAL"}, (0.5, "cm2"))],
)
def test_only_a_calibrated_spacing_gives_a_real_area(out, calibration, expected):
    _, outcome = run(Scripted(burn(box())), out, plain_photo(PixelSpacing=[0.5, 0.5], **calibration))
    assert outcome.measurements[0] == bn.Measurement("Burn area", *expected)


@pytest.mark.parametrize(
    "result", [bn.Result(), burn(box() & False, measurements=[bn.Measurement("Share", 0, "%")])]
)
def test_empty_result_gives_only_an_overlay(out, result):
    _, outcome = run(Scripted(result), out)

    assert outcome.status == "no-finding"
    assert names(out) == ["overlay.dcm", "overlay.png"]


@pytest.mark.parametrize(
    ("answer", "status", "reason"),
    [
        (bn.CannotAnalyze("it is a form"), "refused", "it is a form"),
        (ZeroDivisionError("oops"), "failed", f"scripted: ZeroDivisionError: oops {RAISED_AT}"),
        (SystemExit(3), "failed", f"scripted: SystemExit: 3 {RAISED_AT}"),
        ({}, "failed", "scripted: analyze returned dict; it must return a burnnode.Result"),
        (
            burn(box((224, 224))),
            "failed",
            'scripted: mask "Burn" is 224x224 but the image is 40x50; resize it to image.pixels.shape[:2]',
        ),
    ],
)
def test_faulty_or_declining_analyzer_gives_its_reason_and_no_files(out, answer, status, reason):
    _, outcome = run(Scripted(answer), out)
    stated = re.sub(r"line \d+", "line N", outcome.reason)
    assert (outcome.status, stated, file_names(outcome), names(out)) == (status, reason, [], [])


@pytest.mark.parametrize(("unit", "written"), [("cm²", ("cm2", "UCUM")), ("°", (None, "99BURNNODE"))])
def test_unit_is_written_as_ucum_or_as_our_own_code(unit, written):
    code = codes.unit(unit)
    assert (code.value if code.scheme_designator == "UCUM" else None, code.scheme_designator) == written
    assert code.meaning == unit


def test_file_that_is_not_dicom_is_refused(tmp_path, out):
    (tmp_path / "a.dcm").write_text("not DICOM")
    out.mkdir()
    outcome = analyze_object(tmp_path / "a.dcm", Scripted(), "photo", out, "key")

    assert outcome.status == "refused"
    assert "not a DICOM file" in outcome.reason


def test_refused_frame_is_skipped_and_areas_are_not_added(out):
    analyzer = Scripted(burn(box()), bn.CannotAnalyze("blurred"), burn(~box()))
    _, outcome = run(analyzer, out, plain_photo((3, 40, 50)))

    assert (outcome.status, outcome.measurements) == ("ok", [])
    assert [(f.number, f.reason) for f in outcome.frames] == [(1, None), (2, "blurred"), (3, None)]
    assert (read_masks(out / "frame-0003-seg.dcm")["Burn"] == ~box()).all()
    assert not list(out.glob("frame-0002*"))


def test_failure_in_a_later_frame_leaves_no_files(out):
    _, outcome = run(Scripted(burn(box()), ValueError("no")), out, plain_photo((2, 40, 50)))
    assert (outcome.status, outcome.frames, names(out)) == ("failed", [], [])


def test_frames_before_a_damaged_one_are_kept(out):
    dataset = plain_photo((2, 40, 50))
    dataset.compress(pydicom.uid.RLELossless)
    dataset.PixelData = encapsulate([next(generate_frames(dataset.PixelData, number_of_frames=2)), b"junk"])
    _, outcome = run(Scripted(burn(box())), out, dataset)

    assert outcome.status == "ok"
    assert outcome.notes[-1].startswith("Nothing after frame 1 could be read")


def test_summary_is_the_conclusion_and_picks_the_pictures(out):
    def summarize(results):
        return bn.Summary(findings=results[1].findings, key_images=[1])

    graded = bn.Result(findings=[GRADE], pictures=[PICTURE])
    analyzer = Summarizing(
        bn.CannotAnalyze("dark"), bn.Result(pictures=[PICTURE]), graded, summarize=summarize
    )
    _, outcome = run(analyzer, out, plain_photo((3, 40, 50)), kind="bronchoscopy")

    assert (outcome.status, outcome.findings) == ("ok", [GRADE])
    assert [name for name in names(out) if name.endswith(".png")] == [
        "frame-0003-overlay.png",
        "frame-0003-picture-1-enhanced-frame.png",
    ]


@pytest.mark.parametrize(
    ("summary", "reason"),
    [(bn.Summary(key_images=[4]), "key_images is [4]"), ("2", "summarize returned str")],
)
def test_senseless_summary_fails_the_object(out, summary, reason):
    _, outcome = run(Summarizing(burn(box()), summarize=lambda _: summary), out)

    assert (outcome.status, names(out)) == ("failed", [])
    assert reason in outcome.reason


def test_memory_does_not_grow_with_the_frames(tmp_path):
    def peak(frames):
        analyzer = Summarizing(*[bn.Result(findings=[GRADE])] * frames, summarize=lambda _: bn.Summary())
        tracemalloc.start()
        run(analyzer, tmp_path / str(frames), plain_photo((frames, 40, 50)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    run(Scripted(bn.Result()), tmp_path / "warm")
    assert peak(40) < 1.5 * peak(4)


def test_repeated_step_makes_the_same_uids_and_any_change_makes_new_ones(tmp_path):
    photo, result = plain_photo(), burn(box(), pictures=[PICTURE])
    trained = Scripted(result)
    trained.model = bn.Model("scripted", {}, {})
    run(Scripted(result), tmp_path / "first", photo)
    run(Scripted(result), tmp_path / "again", photo)
    run(Scripted(result), tmp_path / "key", photo, key="other")
    run(Scripted(result, level=2), tmp_path / "option", photo)
    run(trained, tmp_path / "model", photo)

    first = uids(tmp_path / "first")
    assert len(first) == 4 + 3  # instances and series
    assert uids(tmp_path / "again") == first
    overlays = pydicom.dcmread(tmp_path / "first/overlay.dcm").SeriesInstanceUID
    for changed in ("key", "option", "model"):
        assert uids(tmp_path / changed) & first == {overlays}
    assert trained.model.checksum.encode() in (tmp_path / "model" / "seg.dcm").read_bytes()


def test_results_are_known_as_ours_and_filed_under_the_sources_patient(out):
    other_id = pydicom.Dataset()
    other_id.LocalNamespaceEntityID = "Hôpital"
    photo = plain_photo(
        SpecificCharacterSet="ISO_IR 100",
        PatientName="Müller^Zoë",
        IssuerOfPatientID="Ward",
        IssuerOfAccessionNumberSequence=[other_id],
    )
    run(Scripted(burn(box(), heat_map=np.eye(3))), out, photo)

    results = [pydicom.dcmread(path) for path in out.glob("*.dcm")]
    assert len(results) == 4
    for result in results:
        assert is_own_result(result)
        assert (result.SpecificCharacterSet, result.PatientName) == ("ISO_IR 192", "Müller^Zoë")
        assert result.IssuerOfAccessionNumberSequence[0].LocalNamespaceEntityID == "Hôpital"
        for keyword in ("StudyInstanceUID", "PatientID", "IssuerOfPatientID", "StudyDate"):
            assert result[keyword].value == photo[keyword].value


def test_overlay_outlines_the_mask_and_keeps_the_wounds_colour(out):
    mask = box((1536, 2048), slice(200, 600), slice(1000, 1800))
    run(Scripted(burn(mask)), out, plain_photo(mask.shape))

    picture = pydicom.dcmread(out / "overlay.dcm").pixel_array
    with PIL.Image.open(out / "overlay.png") as png:
        assert (np.array(png) == picture).all()
    rows, columns = np.nonzero((picture[:768] == overlay.WOUND_COLOURS[bn.BURN]).all(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (99, 300, 499, 900)
    assert tuple(picture[200, 700]) == (200, 150, 130)
    assert picture[768:].any()  # the caption


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(1, 9), st.sampled_from([1, 3, 8, 3000]), st.integers(1, 3))
def test_any_masks_come_back_exactly(tmp_path_factory, rows, columns, count):
    masks = {f"Part {n}": np.random.default_rng(n).random((columns, rows)).T < 0.7 for n in range(count)}
    out = tmp_path_factory.mktemp("masks") / "out"
    result = bn.Result(segments=[bn.Segment(*item) for item in masks.items()])
    run(Scripted(result), out, plain_photo((rows, columns)))

    read = {}
    for path in out.glob("seg*.dcm"):
        assert len(read_masks(path)) == 1 or rows * columns % 8 == 0
        read |= read_masks(path)
    assert {label: mask.tolist() for label, mask in read.items()} == {
        label: mask.tolist() for label, mask in masks.items() if mask.any()
    }


def test_regions_are_kept_for_a_reviewer_but_are_not_dicom(out):
    numbers = np.array([[0, 1, 2], [2, 2, 0]])
    tissues = np.array([bn.Tissue.BURN, bn.Tissue.BACKGROUND, bn.Tissue.SKIN])
    _, outcome = run(Scripted(bn.Result(regions=bn.Regions(numbers, tissues))), out)

    assert [name for name in file_names(outcome) if "regions" in name] == ["regions.png"]
    assert np.array_equal(cv2.imread(out / "regions.png", cv2.IMREAD_UNCHANGED), numbers)
    assert outcome.frames[0].region_tissues == [2, 0, 1]


@pytest.mark.parametrize(
    ("numbers", "tissues", "reason"),
    [([[0, 1]], [0], "give each one a tissue"), ([[0.5]], [0], "integers"), ([[0]], [0] * 256, "255")],
)
def test_senseless_regions_cannot_be_made(numbers, tissues, reason):
    with pytest.raises(ValueError, match=reason):
        bn.Regions(numbers, tissues)
