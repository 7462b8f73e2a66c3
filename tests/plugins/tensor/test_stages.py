"""Each quick stage against the plain library version."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.tensor import cielab, colour_tensors, fuzzy_clusters, glcm, tucker
from burnnode_plugins.tensor.paper import gaussian_filter
from burnnode_plugins.tensor.paper.morphology import close
from burnnode_plugins.tensor.paper.sources import sources
from tests.plugins.tensor import plain

quickly = settings(derandomize=True, deadline=None, max_examples=40)
LEVELS = [range(5, 80), range(-12, 40), range(-9, 35)]


@pytest.fixture(scope="module")
def lab():
    return [gaussian_filter.low_pass(plane) for plane in cielab.to_cielab(draw_burn(150, 200)[0])]


def test_cielab_is_within_rounding():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)
    error = np.abs(np.subtract(cielab.to_cielab(pixels), plain.to_cielab(pixels)))
    assert error.mean() < 0.3
    assert error.max() < 3


@pytest.mark.parametrize("size", [(100, 150), (400, 330), (700, 900)])
def test_filter_matches_the_one_in_the_frequency_domain(size):
    for plane in cielab.to_cielab(draw_burn(*size)[0]):
        assert np.abs(gaussian_filter.low_pass(plane) - plain.low_pass(plane)).mean() < 0.25  # of a level


def test_cut_off_of_noise_is_found_at_full_size():
    noise = np.random.default_rng(0).normal(0, 20, (160, 200)).astype(np.float32)
    expected = plain.cut_off(*plain.padded_spectrum(noise))
    assert gaussian_filter.cut_off(noise) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("grain", [1.5, 3, 8])
def test_cut_off_of_a_detailed_plane_is_found_in_a_shrunken_copy(grain):
    noise = np.random.default_rng(0).normal(0, 200, (450, 600)).astype(np.float32)
    plane = cv2.GaussianBlur(noise, (0, 0), grain)
    plane += 3 * plane.std()
    expected = plain.cut_off(*plain.padded_spectrum(plane))
    assert gaussian_filter.cut_off(plane) == pytest.approx(expected, rel=0.15)


def test_colour_tensors_follow_equations_9_and_10():
    np.testing.assert_allclose(colour_tensors.colour_tensors(LEVELS), plain.colour_tensors(LEVELS), atol=1e-6)


def test_magenta_and_char_keep_their_values_without_the_background_rule():
    difference, _ = colour_tensors.colour_tensors([[8, 50], [20], [-5, 5]], zero_background=False)
    assert (difference > 0).all()


def test_sources_match_a_decomposition_at_the_rank_of_equation_11(lab):
    np.testing.assert_allclose(sources(lab, "tucker", None), plain.tucker_sources(lab), atol=1e-5)


def test_a_lower_rank_loses_more():
    table = colour_tensors.colour_tensors(LEVELS)[0]
    errors = [np.linalg.norm(tucker.estimate(table, rank) - table) for rank in (1, 3, 9, None)]
    assert errors[0] > errors[1] > errors[2] > errors[3] == 0


@pytest.mark.parametrize("source", ["pca", "ica"])
def test_components_rise_with_redness(lab, source):
    first, second = (np.corrcoef(image.flat, lab[1].flat)[0, 1] for image in sources(lab, source, None))
    assert first > second > -0.05


@quickly
@given(arrays(np.float32, (10, 15), elements=st.integers(-16, 16)))
def test_texture_matches_co_occurrence_matrices(source):
    source[0, :2] = -16, 16
    np.testing.assert_allclose(glcm.block_features(source), plain.block_features(source), atol=1e-4)


def test_clusters_of_a_sample_fit_nearly_as_well_as_those_of_all_blocks(lab):
    features = np.concatenate([glcm.block_features(image) for image in sources(lab, "tucker", None)])

    def misfit(centres, clusters):
        return np.linalg.norm(features - centres[clusters].transpose(2, 0, 1), axis=0).mean()

    quick = fuzzy_clusters.cluster(features)
    assert quick.centres.shape == (20, 10)
    assert misfit(quick.centres, quick.map) < 1.15 * misfit(*plain.cluster(features))


@quickly
@given(arrays(np.bool_, (14, 17)), st.booleans())
def test_closing_matches_scikit_image(burn, fill_holes):
    np.testing.assert_array_equal(close(burn, fill_holes=fill_holes), plain.close(burn, fill_holes))
