import cv2
import numpy as np
import pytest
from scipy import ndimage

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode.results.painting import on_grid
from burnnode_plugins.dense.network import Prediction
from burnnode_plugins.dense.regions import MAX_REGIONS, regions
from burnnode_plugins.dense.search import WHOLE, Detection
from tests.support import hard_sets
from tests.support.clicking import clicked, mean_dice_after


@pytest.fixture(scope="module")
def close_ups(dense):
    cases = hard_sets.close_ups()
    return hard_sets.results_of(dense, cases), cases


def regions_without_signs(pixels, outline):
    """As if the network saw skin everywhere, and no wound."""
    prediction = Prediction(
        np.zeros((8, 8), np.float32), np.ones((8, 8), np.float32), np.zeros(1, np.float32)
    )
    return regions(pixels, outline, [Detection(WHOLE, prediction, prediction.probability)])


def test_five_clicks_mend_the_close_ups(close_ups):
    assert mean_dice_after(5, *close_ups) > 0.92


def test_clicks_help_as_much_at_3_megapixels(dense, close_ups):
    results, cases = (it[::4] for it in close_ups)
    large = hard_sets.enlarged(cases)
    after = mean_dice_after(5, hard_sets.results_of(dense, large), large)
    assert after > mean_dice_after(5, results, cases) - 0.01


def test_regions_are_few_connected_and_end_at_the_outline(close_ups):
    for result in close_ups[0]:
        numbers, tissues = result.regions.numbers, np.array(result.regions.tissues)
        assert 10 < len(tissues) <= MAX_REGIONS
        assert {ndimage.label(numbers == it, np.ones((3, 3)))[1] for it in range(len(tissues))} == {1}
        assert dice(tissues[numbers] == bn.Tissue.BURN, result.segments[0].mask) > 0.98


def test_a_burn_that_the_network_did_not_see_can_be_clicked_in():
    pixels, burn = draw_burn(600, 800)
    result = bn.Result(regions=regions_without_signs(pixels, np.zeros_like(burn)))
    assert bn.Tissue.BURN not in result.regions.tissues
    assert dice(clicked(result, burn, 5), burn) > 0.9


def test_a_picture_with_nothing_outlined_has_regions(dense):
    result = dense.analyze(bn.Image(np.full((300, 400, 3), (40, 90, 160), np.uint8)))
    assert not result.segments
    assert len(result.regions.tissues) > 1


def test_a_small_wrong_spot_has_a_region_of_its_own():
    pixels, outline = np.full((3000, 4000, 3), 150, np.uint8), np.zeros((3000, 4000), bool)
    outline[1000:1070, 2000:2070] = True
    found = regions_without_signs(pixels, outline)
    assert dice(on_grid(found.numbers, outline.shape) == found.tissues.index(bn.Tissue.BURN), outline) > 0.8
    assert cv2.imencode(".png", found.numbers)[1].size < 10_000


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (5000, 30), (300, 300)])
def test_noise_of_any_shape_gets_regions(shape):
    rng = np.random.default_rng(0)
    found = regions_without_signs(
        rng.integers(256, size=(*shape, 3), dtype=np.uint8), rng.random(shape) < 0.5
    )
    assert 1 <= len(found.tissues) <= MAX_REGIONS
