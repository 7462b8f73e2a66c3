from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode import Image
from burnnode.measure.marker.scale import NoScale, find_scale, scaled
from burnnode.measure.shapes import Area, area, length_and_width, regions
from tests.support.scenes import Marker, Scene, random_scene

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def measured(scene):
    return area(scene.mask(), scaled(Image(scene.photo()))[0].scale)


def true_area(scene):
    return Area(pytest.approx(scene.area_cm2, rel=0.03), "cm2")


@seeded
@given(generators)
def test_size_is_within_three_percent_up_to_35_degrees_of_tilt(rng):
    scene = random_scene(rng, marker_pixels=(140, 220), blur=1.2)
    scale = find_scale(scene.photo())

    assert area(scene.mask(), scale) == true_area(scene)
    assert length_and_width(scene.mask(), scale) == pytest.approx((scene.length / 10, scene.width / 10), 0.03)


@settings(seeded, max_examples=120)
@given(generators)
def test_scale_is_either_absent_or_right(rng):
    scene = random_scene(rng, tilts=(0, 55), marker_pixels=(30, 150), reach=(1.5, 8), blur=3)
    assert measured(scene) in (true_area(scene), Area(scene.mask().sum(), "px"))


@pytest.mark.parametrize("x", [-180, 120])
def test_wound_well_away_from_the_marker_is_measured_in_a_large_photo(x):
    scene = Scene((Marker(x=x),), (2400, 3200), 8, tilt=35, tilt_axis=90, noise=3, quality=85)
    assert measured(scene) == true_area(scene)


def test_marker_that_fills_much_of_the_photo_is_found():
    scene = Scene((Marker(50, x=0, turn=0),), pixels_per_mm=12)
    assert measured(scene) == true_area(scene)


def test_outline_too_far_from_a_small_marker_stays_in_pixels_until_a_second_one_is_added():
    scene = Scene((Marker(20, x=140),), pixels_per_mm=3.2, tilt=20, noise=3)
    scale = find_scale(scene.photo())
    assert {area(scene.mask(), scale).unit, regions(scene.mask(), scale, 1)[0].area.unit} == {"px"}

    assert measured(replace(scene, markers=(*scene.markers, Marker(20, x=-140)))) == true_area(scene)


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        (Scene((Marker(20),), pixels_per_mm=1.6, blur=0.4), "too small"),
        (Scene(tilt=50), "too oblique, at 50°"),
        (Scene((Marker(), Marker(x=-60, side=28))), "disagree"),
        (Scene((Marker(), Marker(20, x=-60, side=30))), "disagree"),
    ],
)
def test_marker_that_cannot_be_trusted_gives_no_scale_and_says_why(scene, reason):
    with pytest.raises(NoScale, match=reason):
        find_scale(scene.photo())


def test_creased_marker_gives_no_real_area():
    scene = Scene()
    rows, columns = np.indices(scene.shape, np.float32)
    creased = cv2.remap(scene.photo(), columns, rows + 0.1 * np.abs(columns - 900), cv2.INTER_LINEAR)
    assert area(scene.mask(), scaled(Image(creased))[0].scale).unit == "px"


@pytest.mark.parametrize("other", [0, 25, 40])
def test_no_other_id_counts(other):
    assert find_scale(Scene((Marker(other, side=30),)).photo()) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (14, 14), (5000, 70)])
def test_photo_of_any_shape_can_be_searched(shape):
    assert find_scale(np.zeros((*shape, 3), np.uint8)) is None
