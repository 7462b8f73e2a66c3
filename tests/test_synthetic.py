import numpy as np
import pytest

from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn


def test_one_seed_gives_one_picture():
    assert np.array_equal(draw_burn(90, 120, 1)[0], draw_burn(90, 120, 1)[0])
    assert not np.array_equal(draw_burn(90, 120, 1)[1], draw_burn(90, 120, 2)[1])


@pytest.mark.parametrize("size", [(97, 131), (300, 200), (1201, 1603)])
def test_mask_marks_the_red_patch(size):
    pixels, mask = draw_burn(*size, seed=3)
    assert (pixels.shape, pixels.dtype, mask.shape, mask.dtype) == ((*size, 3), np.uint8, size, bool)
    red = pixels[..., 0] > 1.55 * pixels[..., 1]
    assert dice(red, mask) > 0.8


def test_mask_is_asymmetric_enough_to_show_a_flipped_overlay():
    _, mask = draw_burn(240, 320, 0)
    for flipped in (mask[::-1], mask[:, ::-1], mask[::-1, ::-1]):
        assert (mask & flipped).sum() / (mask | flipped).sum() < 0.7
