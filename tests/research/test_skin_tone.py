import numpy as np
import pytest
from skimage.color import lab2rgb

from burnnode.research.evaluation.skin_tone import tone_of, typology_angle


@pytest.mark.parametrize(
    ("angle", "tone"),
    [(60, "very light"), (48, "light"), (35, "intermediate"), (20, "tan"), (-10, "brown"), (-50, "dark")],
)
def test_tone_comes_from_the_healthy_skin_alone(angle, tone):
    photo = np.full((10, 10, 3), (200, 30, 30), np.uint8)
    photo[:3] = (255 * lab2rgb(np.array([50 + 18 * np.tan(np.radians(angle)), 10, 18]))).round()
    found = typology_angle(photo, np.indices((10, 10))[0] < 3)
    assert (found, tone_of(found)) == (pytest.approx(angle, abs=1.5), tone)


def test_without_skin_the_tone_is_unknown():
    assert tone_of(typology_angle(np.zeros((10, 10, 3), np.uint8), np.zeros((10, 10), bool))) == "unknown"
