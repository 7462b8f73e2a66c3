import numpy as np
import pytest

import burnnode as bn
from burnnode_plugins import negatives


@pytest.fixture
def tissues():
    mask = np.full((200, 300), bn.Tissue.BACKGROUND, np.uint8)
    mask[:, 100:] = bn.Tissue.SKIN
    mask[60:140, 200:280] = bn.Tissue.BURN
    return mask


@pytest.mark.parametrize(
    ("choose", "allowed"),
    [
        (negatives.healthy_skin, {bn.Tissue.SKIN}),
        (negatives.background, {bn.Tissue.BACKGROUND}),
        (negatives.burn_free, {bn.Tissue.SKIN, bn.Tissue.BACKGROUND}),
    ],
)
def test_windows_hold_only_their_kind_of_tissue(tissues, choose, allowed):
    for seed in range(30):
        crop = tissues[choose(tissues, np.random.default_rng(seed))]
        assert set(np.unique(crop)) <= allowed
        assert crop.shape[0] == crop.shape[1] > 30


def test_a_photo_that_is_all_burn_has_no_healthy_window():
    assert negatives.burn_free(np.full((90, 90), bn.Tissue.BURN, np.uint8), np.random.default_rng(0)) is None


def test_healing_paints_the_burn_in_the_colour_of_the_skin(tissues):
    palette = np.uint8([[0, 90, 200], [200, 160, 130], [190, 30, 30]])
    pixels, healed = negatives.healed(palette[tissues], tissues, np.random.default_rng(0))
    assert bn.Tissue.BURN not in healed
    np.testing.assert_allclose(pixels, palette[healed].astype(int), atol=2)
