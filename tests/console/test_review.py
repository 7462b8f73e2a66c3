import numpy as np
import pytest

from tests.support.archive import words_of
from tests.support.console import DAB, REVIEWER, analyzed
from tests.support.moody import picture
from tests.support.waiting import wait_until


def speckled(rows, columns):
    """Its mask has detail in single pixels, which no reduced copy would keep."""
    pixels = np.full((rows, columns, 3), 120, np.uint8)
    pixels[10:90, 10:-10][np.random.default_rng(0).random((80, columns - 20)) < 0.9] = 220, 40, 40
    return pixels


def predecessor_of(report):
    series = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0]
    return series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID


def test_accepted_mask_is_signed_off_bit_for_bit_and_the_original_stays(site, reviewer, pacs):
    case = analyzed(site, speckled(101, 3001))
    assert reviewer.sign_off(case).ok
    signed, original = reviewer.downloads(case, "seg.dcm")
    assert signed.PixelData == original.PixelData
    assert signed.SOPInstanceUID != original.SOPInstanceUID

    verified, earlier = reviewer.downloads(case, "report.dcm")
    assert (verified.VerificationFlag, earlier.VerificationFlag) == ("VERIFIED", "UNVERIFIED")
    assert REVIEWER in words_of(verified)
    assert predecessor_of(verified) == earlier.SOPInstanceUID
    sent = {signed.SOPInstanceUID, verified.SOPInstanceUID}
    wait_until(lambda: sent <= {it.SOPInstanceUID for it in pacs.of(case.source)})


def test_stroke_on_a_wide_photo_changes_only_its_own_pixels(site, reviewer):
    case = analyzed(site, speckled(100, 6000))
    reviewer.sign_off(case, steps=[{"tool": "eraser", "label": "Burn", "radius": 10, "points": [[3000, 50]]}])
    signed, original = (seg.pixel_array for seg in reviewer.downloads(case, "seg.dcm"))
    assert not signed[44:56, 2994:3006].any()
    signed[39:61, 2989:3011] = original[39:61, 2989:3011]
    assert np.array_equal(signed, original)


def test_cluster_depth_and_line_give_new_measurements(site, reviewer):
    case = analyzed(site, picture(), called="PATCHWORK")
    response = reviewer.sign_off(
        case,
        steps=[{"tool": "cluster", "region": 1, "tissue": 2}],
        findings={"Burn depth": "full-thickness"},
        line={"start": [0, 0], "end": [50, 0], "millimetres": 100},
        height_cm=170,
        weight_kg=70,
    )
    page = reviewer.get(response.json()["next"]).text
    assert "61.44 cm²" in page  # the top half: 24 x 64 pixels of 2 mm
    assert "0.34 %" in page
    assert "<dd>full-thickness</dd>" in page
    assert "<dd>superficial, if a burn</dd>" in page


def test_second_review_must_have_seen_the_first_and_cites_it(site, reviewer):
    case = analyzed(site, picture())
    assert reviewer.sign_off(case, steps=[DAB]).ok
    first = reviewer.downloads(case, "report.dcm")[0]
    unaware = reviewer.sign_off(case)
    assert unaware.status_code == 409
    assert REVIEWER in unaware.json()["problem"]

    painted = reviewer.downloads(case, "seg.dcm")[0].pixel_array
    assert reviewer.sign_off(case, after=reviewer.last_review(case)).ok
    assert predecessor_of(reviewer.downloads(case, "report.dcm")[0]) == first.SOPInstanceUID
    assert np.array_equal(reviewer.downloads(case, "seg.dcm")[0].pixel_array, painted)


def test_one_frame_of_a_clip_is_signed_off_alone(site, reviewer):
    case = analyzed(site, np.stack([picture(), picture()[::-1]]))
    assert reviewer.get(f"/revisions/{case.revision}/review?frame=2").ok
    assert reviewer.sign_off(case, frame=2).ok
    assert len(reviewer.downloads(case, "seg.dcm", frame=1)) == 1
    signed, _ = reviewer.downloads(case, "seg.dcm", frame=2)
    assert np.array_equal(signed.pixel_array, picture()[::-1, :, 0] == 220)


@pytest.fixture(scope="module")
def unsigned(site):
    return analyzed(site, picture())


@pytest.mark.parametrize(
    "edits",
    [
        {"steps": [DAB | {"label": "Unknown"}]},
        {"steps": [DAB | {"radius": 10**6}]},
        {"steps": [{"tool": "cluster", "region": 0, "tissue": 2}]},
        {"findings": {"Burn depth": "=1+1"}},
        {"line": {"start": [0, 0], "end": [1, 0], "millimetres": 10}},
        {"height_cm": 1.7},
    ],
)
def test_edits_that_do_not_fit_sign_nothing(reviewer, unsigned, edits):
    response = reviewer.sign_off(unsigned, **edits)
    assert response.status_code == 422
    assert response.json()["problem"]
    assert len(reviewer.downloads(unsigned, "report.dcm")) == 1
