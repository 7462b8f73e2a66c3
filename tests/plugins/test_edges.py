import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode_plugins import edges


def cog(rows, columns):
    """A red shape on skin, whose teeth are too fine for a coarse map to hold."""
    y, x = np.ogrid[:rows, :columns]
    y, x = y - rows / 2, x - columns / 2
    truth = np.hypot(y, x) < rows * (0.3 + 0.006 * np.sin(60 * np.arctan2(y, x)))
    pixels = np.where(truth[..., None], np.uint8([190, 70, 70]), np.uint8([220, 180, 150]))
    return pixels, truth, cv2.resize(truth.astype(np.float32), (64, 64), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(("rows", "columns"), [(300, 400), (1201, 1603)])
def test_edges_follow_the_photo_better_than_an_enlarged_map(rows, columns):
    pixels, truth, coarse = cog(rows, columns)
    enlarged = cv2.resize(coarse, (columns, rows)) > 0.5
    assert (edges.refine(coarse, pixels) != truth).sum() < 0.6 * (enlarged != truth).sum()


def test_edge_stays_put_where_the_photo_has_no_contrast():
    pixels, _, coarse = cog(900, 1200)
    enlarged = cv2.resize(coarse, (1200, 900)) > 0.5
    assert (edges.refine(coarse, np.full_like(pixels, 128)) != enlarged).mean() < 0.003


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(1, 900), st.integers(1, 900), st.booleans())
def test_a_certain_map_fills_or_empties_a_photo_of_any_shape(rows, columns, burnt):
    pixels = np.random.default_rng(0).integers(0, 256, (rows, columns, 3), np.uint8)
    mask = edges.refine(np.full((8, 8), float(burnt)), pixels)
    np.testing.assert_array_equal(mask, np.full((rows, columns), burnt))


def test_shrinking_averages_fine_detail():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1500, 3), np.uint8)
    small = edges.resize(noise, 40, 60)
    assert small.shape == (40, 60, 3)
    assert small.std() < noise.std() / 4


def test_only_regions_that_touch_the_support_are_kept():
    probability, support = np.float32([[0.9, 0.6, 0.2, 0.9, 0.6]]), np.array([[0, 1, 1, 0, 0]], bool)
    np.testing.assert_allclose(
        edges.without_strays(probability, support), [[0.9, 0.6, 0.2, 0.1, 0.4]], atol=1e-6
    )
