import numpy as np
import pytest

from burnnode_plugins.doubt import outline_doubt


@pytest.mark.parametrize(
    ("inside", "outside", "doubt"), [(1, 0, 0), (0.6, 0, 0.25), (1, 1 / 3, 1 / 3), (0, 1, 1)]
)
def test_doubt_is_one_minus_the_dice_that_the_map_expects(inside, outside, doubt):
    probability = np.array([[inside, outside], [outside, outside]], np.float32)
    outline = np.zeros((300, 400), bool)
    outline[:150, :200] = True
    assert outline_doubt(probability, outline) == pytest.approx(doubt, abs=1e-6)


def test_an_empty_outline_is_in_full_doubt():
    assert outline_doubt(np.zeros((2, 2), np.float32), np.zeros((30, 40), bool)) == 1
