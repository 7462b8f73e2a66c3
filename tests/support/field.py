"""One drawn picture in the forms that devices write: 320x240, with a blue mark at top left and a wound."""

import numpy as np

from tests.support.requirements import ROOT

FIXTURES = ROOT / "tests/imaging/fixtures"
SKIN, WOUND, MARK = (222, 170, 140), (190, 50, 55), (40, 60, 200)


def field_picture():
    pixels = np.full((240, 320, 3), SKIN, np.uint8)
    pixels[120:190, 160:260], pixels[16:48, 16:48] = WOUND, MARK
    return pixels


def assert_is_the_picture(pixels):
    assert pixels.shape == (240, 320, 3)
    assert np.abs(pixels[[155, 230], [210, 300]].astype(int) - [WOUND, SKIN]).max() <= 10
    assert pixels[34, 34].argmax() == 2
