from pathlib import Path

import cv2
import huggingface_hub
import numpy as np
import pytest

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import DRAPE, draw_burn
from burnnode_plugins.dense import Dense
from burnnode_plugins.dense.predictor import NO_EDGE
from burnnode_plugins.extra_data import read
from burnnode_plugins.neural import hardware
from tests.support import hard_sets
from tests.support.outlines import burn_in, loaded, mean_dice
from tests.support.requirements import real_data


def test_bfloat16_gives_the_same_outline(backbone, monkeypatch):
    photo, masks = draw_burn(480, 640)[0], []
    for enabled in (False, True):  # emulated where the processor lacks it
        monkeypatch.setattr(hardware, "has_bfloat16", lambda enabled=enabled: enabled)
        masks.append(burn_in(photo, loaded(Dense)))
    assert masks[0].any()
    assert dice(*masks) > 0.99


def test_a_photo_that_is_all_burn_is_mostly_outlined_or_else_doubted(dense):
    results = hard_sets.results_of(dense, hard_sets.all_burn())
    outlined = [result.segments[0].mask.mean() for result in results if result.segments]
    doubted = [result for result in results if NO_EDGE in result.notes]
    assert np.median(outlined) > 0.9
    assert len(outlined) >= 0.75 * len(results)
    assert len(outlined) + len(doubted) > 0.8 * len(results)


def test_a_drawn_burn_gets_an_outline_and_a_depth(dense):
    pixels, burn = draw_burn(600, 800)
    result = dense.analyze(bn.Image(pixels))
    assert result.segments[0].label == bn.BURN
    assert dice(result.segments[0].mask, burn) > 0.8
    assert result.findings[0].name == "Burn depth"
    assert set(result.findings[0].scores) == {"superficial", "partial-thickness", "full-thickness"}
    assert sum(result.findings[0].scores.values()) == pytest.approx(1)


def drawn_wide_shot():
    """Two small limbs, far apart on a sheet."""
    pixels, burn = np.full((900, 1200, 3), DRAPE, np.uint8), np.zeros((900, 1200), bool)
    for seed, window in enumerate([np.s_[60:260, 80:350], np.s_[640:840, 850:1120]]):
        pixels[window], burn[window] = draw_burn(200, 270, seed)
    return pixels, burn


def test_small_burns_far_apart_are_all_found(dense):
    pixels, burn = drawn_wide_shot()
    outline = burn_in(pixels, dense)
    assert dice(outline[:450], burn[:450]) > 0.8
    assert dice(outline[450:], burn[450:]) > 0.8


@pytest.mark.parametrize(
    ("draw", "floor"), [(lambda: draw_burn(450, 600), 0.995), (drawn_wide_shot, 0.98)], ids=["close", "wide"]
)
def test_a_turned_or_mirrored_photo_gives_the_same_outline(dense, draw, floor):
    pixels, _ = draw()
    upright = burn_in(pixels, dense)
    for turn in (np.rot90, np.fliplr):
        assert dice(burn_in(turn(pixels), dense), turn(upright)) > floor


def test_a_wide_shot_gives_the_same_outline_at_12_megapixels(dense):
    pixels, _ = drawn_wide_shot()
    large = burn_in(cv2.resize(pixels, (4000, 3000), interpolation=cv2.INTER_CUBIC), dense)
    assert dice(cv2.resize(large.view(np.uint8), (1200, 900)) > 0, burn_in(pixels, dense)) > 0.96


def test_views_from_inside_the_body_are_told_from_photos(dense, traced):
    def kinds(pictures):
        return {dense.kind_of(bn.Image(np.ascontiguousarray(pixels))) for pixels in pictures}

    frames = [it.pixels for it in read(real_data("airway"))[1][::4] + hard_sets.plain("colonoscopy")[::5]]
    assert kinds(frames) == kinds(frame[70:-70, 70:-70] for frame in frames) == {"bronchoscopy"}
    photos = hard_sets.other_wounds() + hard_sets.close_ups() + hard_sets.healthy_faces()[:15]
    assert kinds(case.pixels for case in photos[::3]) == {"photo"}


def test_a_model_of_the_first_release_still_outlines_and_grades(backbone, traced):
    released = loaded(Dense, model=Path(__file__).with_name("model-0.2.0"))
    assert mean_dice([burn_in(pixels, released) for pixels, _ in traced[::4]], traced[::4]) > 0.85
    image = bn.Image(draw_burn(300, 400)[0])
    result = released.analyze(image)
    assert (result.segments[0].label, result.findings[0].name) == (bn.BURN, bn.BURN_DEPTH)
    assert released.kind_of(image) is None


def test_without_the_backbone_it_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(bn.Unavailable, match="burnnode models fetch"):
        Dense().load()
