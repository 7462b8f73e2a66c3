import cv2
import numpy as np
import pytest

from burnnode.burn import figure
from burnnode.burn.chart import REGIONS
from burnnode.burn.depths import Depth

ZOOM = 4


def drawn(shape):
    mask = np.zeros((figure.HEIGHT * ZOOM, figure.WIDTH * ZOOM), np.uint8)
    return cv2.fillPoly(mask, [np.rint(np.multiply(shape.points, ZOOM)).astype(np.int32)], 1)


@pytest.mark.parametrize(("view", "on_the_viewers_right"), [("front", "L"), ("back", "R")])
def test_patients_left_is_on_the_right_from_the_front_only(view, on_the_viewers_right):
    for key, shape in figure.shapes(40).items():
        if REGIONS[key].view == view and (side := REGIONS[key].side):
            for x in (np.mean(shape.points, axis=0)[0], figure.SIDE_MARKS[view][side][0]):
                assert (x > figure.WIDTH / 2) == (side == on_the_viewers_right), key


@pytest.mark.parametrize("age", [0, 7, None])
@pytest.mark.parametrize("view", ["front", "back"])
def test_regions_join_into_one_body_without_overlap(age, view):
    shapes = [figure.shapes(age)[key] for key, region in REGIONS.items() if region.view == view]
    masks = [drawn(shape) for shape in shapes]
    assert sum(cv2.erode(mask, None) for mask in masks).max() == 1
    [outline], _ = cv2.findContours(sum(masks), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    assert (outline > 0).all()
    assert (outline < ((figure.WIDTH - 1) * ZOOM, (figure.HEIGHT - 1) * ZOOM)).all()
    assert min(np.ptp(shape.points, axis=0).min() for shape in shapes) >= 24  # large enough to tap


def test_a_younger_child_has_a_larger_head():
    infant, child, adult = (drawn(figure.shapes(age)["head-front"]).sum() for age in (0, 7, 40))
    assert infant > child > adult


def test_each_depth_shades_its_percent_of_the_region():
    percents = {Depth.FULL: 45, Depth.SUPERFICIAL: 20, Depth.UNKNOWN: 0}
    for key, shape in figure.shapes(3).items():
        rows = drawn(shape).sum(axis=1)
        shaded = {
            depth: 100 * rows[round(top * ZOOM) : round(bottom * ZOOM)].sum() / rows.sum()
            for depth, top, bottom in shape.bands(percents)
        }
        assert shaded == pytest.approx({Depth.SUPERFICIAL: 20, Depth.FULL: 45}, abs=2), key
