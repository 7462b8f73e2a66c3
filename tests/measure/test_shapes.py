import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from burnnode import Scale
from burnnode.measure.shapes import MAX_POINTS, Area, area, length_and_width, regions
from tests.support.results import box

TILTED = np.array([[0.2, 0.03, 5], [-0.02, 0.25, 9], [4e-4, 9e-4, 1]])


def test_area_is_in_pixels_without_a_scale():
    assert area(box(), None) == Area(200, "px")


def test_area_is_in_square_centimetres_with_a_scale():
    assert area(box(), Scale(np.diag([0.5, 2, 1]), "test")) == Area(2.0, "cm2")


@pytest.mark.parametrize("factor", [1, -3])
def test_area_under_perspective_is_that_of_the_projected_shape(factor):
    mask = box((400, 500), slice(100, 300), slice(50, 450))
    corners = np.array([[[50, 100], [450, 100], [450, 300], [50, 300]]]) - 0.5
    expected = cv2.contourArea(cv2.perspectiveTransform(corners, TILTED).astype(np.float32)) / 100
    scale = Scale(TILTED * factor, "test")

    assert area(mask, scale).value == pytest.approx(expected, rel=1e-3)
    assert regions(mask, scale, 1)[0].area == area(mask, scale)


def test_mask_across_the_horizon_gets_no_real_area():
    assert area(box(), Scale(np.array([[1, 0, 0], [0, 1, 0], [0, -0.1, 1]]), "test")).unit == "px"


def test_length_and_width_are_the_largest_regions_in_the_wounds_plane():
    mask = cv2.ellipse(np.zeros((400, 500), np.uint8), (300, 200), (150, 50), 0, 0, 360, 1, cv2.FILLED) > 0
    mask[:5, :5] = True

    assert length_and_width(mask, Scale(np.diag([0.1, 0.6, 1]), "test")) == pytest.approx((6.06, 3.01), 0.01)


def test_outline_runs_through_the_centres_of_the_border_pixels():
    [region] = regions(box(), None, 8)
    assert set(map(tuple, region.outline)) == {(10.5, 5.5), (29.5, 5.5), (29.5, 14.5), (10.5, 14.5)}


def test_regions_come_largest_first_without_holes_or_specks():
    mask = box() | box(rows=slice(20, 38), columns=slice(5, 45))
    mask[25:30, 10:20] = False
    mask[1, 1] = True

    assert [region.area.value for region in regions(mask, None, 8)] == [18 * 40 - 50, 200]
    assert len(regions(mask, None, 1)) == 1


def test_ragged_outline_is_cut_down_to_what_viewers_take():
    [region] = regions(np.random.default_rng(0).random((1500, 1500)) < 0.6, None, 1)
    assert len(region.outline) <= MAX_POINTS


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_any_mask_gives_closed_outlines_within_the_image(mask):
    found = regions(mask.T, None, 100)

    assert bool(found) == mask.any()
    assert sum(region.area.value for region in found) <= mask.sum()
    for region in found:
        assert len(region.outline) >= 4
        assert (region.outline[0] == region.outline[-1]).all()
        assert ((region.outline >= 0) & (region.outline <= mask.shape)).all()
