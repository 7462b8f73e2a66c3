import cv2
import numpy as np
import pytest

from burnnode_plugins.neural.augment import Augmentation


@pytest.mark.parametrize("seed", range(10))
def test_the_mask_moves_with_the_picture(seed):
    mask = np.zeros((150, 260), np.uint8)
    mask[20:90, 60:150] = 2
    pixels = cv2.cvtColor(mask * 120, cv2.COLOR_GRAY2RGB)
    view, moved = Augmentation().with_mask(pixels, mask, (96, 128), np.random.default_rng(seed))
    assert view.shape == (96, 128, 3)
    assert ((view[..., 1] > 90) == (moved == 2)).mean() > 0.98


def test_views_keep_their_handedness_when_reflection_is_off():
    pixels = np.zeros((90, 90, 3), np.uint8)
    for channel, centre in enumerate([(35, 35), (55, 35), (35, 55)]):
        cv2.circle(pixels, centre, 5, (255 * np.eye(3)[channel]).tolist(), -1)
    for seed in range(20):
        view = Augmentation(reflect=False, degrees=180)(pixels, (64, 64), np.random.default_rng(seed))
        red, green, blue = (np.argwhere(view[..., channel] > 120).mean(axis=0) for channel in range(3))
        assert np.linalg.det([green - red, blue - red]) < 0


def test_with_every_change_off_the_picture_is_untouched():
    pixels = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    off = Augmentation((1, 1), 0, 0, False, False, 0, 0, 0)
    np.testing.assert_array_equal(off(pixels, (40, 60), np.random.default_rng(0)), pixels)
