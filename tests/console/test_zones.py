"""Depth zones through later reviews, corrections and exports."""

import re

import numpy as np
import pytest

from burnnode.burn.depths import ZONES, Depth, depth_of, training_label
from tests.support import dciodvfy
from tests.support.console import analyzed, calibrated
from tests.support.moody import picture

FULL, DEEP = Depth.FULL.label, Depth.DEEP_PARTIAL.label


def columns(left, right, **effect):
    corners = [(left, -5), (right, -5), (right, 24), (left, 24)]
    return {"tool": "lasso", "label": "Burn", "points": corners, **effect}


def test_zones_stay_apart_and_inside_the_burn_through_reviews_a_correction_and_a_move(
    site, reviewer, tmp_path
):
    case = analyzed(site, picture(), "PATCHWORK", **calibrated(10))  # the burn is 24 rows of 32 columns

    def review(**edits):
        assert reviewer.sign_off(case, after=reviewer.last_review(case), **edits).ok
        return signed()

    def signed():
        return {label: np.count_nonzero(mask) // 24 for label, mask in reviewer.signed_masks(case).items()}

    def page():
        return reviewer.settled_page(case.study)

    steps = [columns(10, 25, zone="deep-partial"), columns(20, 60, zone="full-thickness")]
    assert reviewer.sign_off(case, steps=steps, findings={"Burn depth": "superficial"}).status_code == 422
    assert review(steps=steps) == {"Burn": 32, DEEP: 10, FULL: 12}
    assert all(words in page() for words in ("Burn area in no zone", "<dd>mixed-depth</dd>", "288 cm²"))
    seg = reviewer.downloads(case, "seg.dcm")[0]
    assert [it.SegmentAlgorithmType for it in seg.SegmentSequence] == ["AUTOMATIC", "MANUAL", "MANUAL"]
    seg.save_as(tmp_path / "seg.dcm")
    assert dciodvfy.errors(tmp_path / "seg.dcm") == []

    assert review(steps=[columns(5, 22, removes=True), columns(5, 22)]) == {"Burn": 32, FULL: 10}
    assert reviewer.submit(f"/images/{case.image}/site", part="Foot", side="R", taken="2023-12-24").ok
    assert signed() == {"Burn": 32, FULL: 10}
    assert "<dd>partly full-thickness</dd>" in page()
    assert "768 cm²" in reviewer.get(f"/studies/{case.study}/healing").text

    moved = reviewer.submit(f"/studies/{case.study}/images/{case.image}/move", patient_id="TEST-zones-moved")
    case.study = int(re.search(r"/studies/(\d+)", moved.url)[1])
    assert "Draft" in page()
    case.revision = int(re.search(r"/revisions/(\d+)/review", page())[1])
    assert review() == {"Burn": 32, FULL: 10}
    assert {it.PatientID for it in reviewer.downloads(case, "seg.dcm")} == {"TEST-zones-moved"}


@pytest.mark.parametrize(
    ("zones", "cover_all", "depth", "label"),
    [
        ([Depth.DEEP_PARTIAL], True, "deep-partial", "partial-thickness"),
        ([Depth.FULL], True, "full-thickness", "full-thickness"),
        ([Depth.FULL], False, "partly full-thickness", ""),
        ([Depth.SUPERFICIAL_PARTIAL, Depth.DEEP_PARTIAL], True, "partial-thickness", "partial-thickness"),
        ([Depth.SUPERFICIAL_PARTIAL, Depth.DEEP_PARTIAL], False, "mixed-depth", ""),
        (list(ZONES.values()), True, "mixed-depth", ""),
    ],
)
def test_depth_and_training_label_are_true_of_the_whole_burn(zones, cover_all, depth, label):
    assert (depth_of(zones, cover_all), training_label(depth)) == (depth, label)
