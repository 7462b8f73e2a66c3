import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode.api import dice
from burnnode_plugins.bam import noise
from burnnode_plugins.bam.combination import choose, combine
from burnnode_plugins.bam.grad_cam import grad_cam
from burnnode_plugins.bam.thresholds import best_threshold, decision_boundaries
from tests.plugins.bam import plain


def scene(seed, side):
    """A disc; eight channels that show it through noise, half of them inverted; and a blurred heat map."""
    rng = np.random.default_rng(seed)
    disc = np.hypot(*np.mgrid[:side, :side] - side / 2) < side / 4
    gains = rng.uniform(0.5, 3, 8) * np.tile([1, -1], 4)
    channels = (gains[:, None, None] * disc + rng.normal(size=(8, side, side))).astype(np.float32)
    channels[:2] = channels[:2].clip(0)  # tied values, as after a ReLU
    heat = (cv2.GaussianBlur(disc.astype(np.float32), (0, 0), side / 20) - 0.2).clip(0)
    return disc, channels, heat


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 10_000))
def test_the_search_makes_the_plain_versions_map(seed):
    _, channels, heat = scene(seed, 48)
    expected, _ = plain.search(channels, heat)
    assert np.allclose(combine(channels, heat, np.ones(heat.shape, bool)), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_on_a_map_that_is_sampled_the_mask_is_nearly_the_plain_versions(seed):
    _, channels, heat = scene(seed, 160)
    expected, _ = plain.search(channels, heat)
    fine = combine(channels, heat, np.ones(heat.shape, bool))
    assert plain.rho(fine, heat) > plain.rho(expected, heat) - 0.005
    mask = fine > best_threshold(fine.ravel(), heat.ravel() > 0.2)
    expected_mask = expected > plain.threshold(expected, heat > 0.2)
    assert dice(noise.without_noise(mask), noise.without_noise(expected_mask)) > 0.99


def test_a_channel_that_runs_against_the_heat_is_inverted_and_one_that_adds_nothing_is_left():
    heat = np.linspace(0, 1, 100, dtype=np.float32)
    channels = np.stack([np.random.default_rng(0).random(100, np.float32), 1 - heat, np.zeros_like(heat)])
    assert choose(channels, heat) == [(1, True)]


def test_only_the_pixels_within_choose_the_channels():
    heat = np.tile(np.linspace(0, 1, 20, dtype=np.float32), (20, 1))
    top = np.indices(heat.shape)[0] < 5
    channels = np.where([top, ~top], heat, np.random.default_rng(0).random(heat.shape, np.float32))
    assert np.allclose(combine(channels, heat, top), channels[0])
    assert np.allclose(combine(channels, heat, ~top), channels[1])


def test_thresholds_lie_between_the_modes_and_attention_picks_one():
    levels = np.repeat([0.1, 0.35, 0.6, 0.85], 500)
    values = np.random.default_rng(0).normal(levels, 0.02).astype(np.float32)
    assert decision_boundaries(values) == pytest.approx([0.225, 0.475, 0.725], abs=0.02)
    assert best_threshold(values, levels > 0.2) == pytest.approx(0.225, abs=0.02)
    assert best_threshold(values, levels > 0.7) == pytest.approx(0.725, abs=0.02)


def test_a_flat_map_gives_an_empty_mask():
    flat = np.zeros((10, 10), np.float32)
    fine = combine(flat[None], flat, flat == 0)
    assert not (fine > best_threshold(fine.ravel(), flat.ravel() == 0)).any()


def test_grad_cam_of_a_linear_head_is_the_top_class_activation_map():
    layer = torch.tensor([[[4.0, 0], [2, 0]], [[0, 1], [1, 0]]])
    weights = torch.tensor([[0.0, 0.1], [1, -1]])
    heat = grad_cam(layer, lambda features: features.mean((2, 3)) @ weights.T, side=2)
    assert heat.tolist() == [[1, 0], [0.25, 0]]


def test_specks_pinholes_and_small_regions_are_noise():
    clean = np.zeros((100, 100), bool)
    clean[:40], clean[70:] = True, True
    noisy = clean.copy()
    noisy[20, 20], noisy[45, 5], noisy[50:58, 50:58] = False, True, True
    assert np.array_equal(noise.without_noise(noisy), clean)
    assert not noise.without_noise(np.zeros((100, 100), bool)).any()
