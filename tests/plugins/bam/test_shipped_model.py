"""Floors lie a little under the published scores, which come from the same unseen photos."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.bam import Bam, figure, variants
from tests.support import hard_sets
from tests.support.outlines import burn_in, loaded, mean_dice, unseen


@pytest.fixture(scope="module")
def outlines(bam, traced):
    return [burn_in(pixels, bam) for pixels, _ in traced]


def test_outlines_match_the_tracings(traced, outlines):
    assert mean_dice(outlines, traced) > 0.83


@pytest.mark.parametrize("variant", ["paper", "gradcam"])
def test_the_published_forms_find_part_of_the_burn(traced, variant):
    analyzer = loaded(Bam, variant=variant)
    assert mean_dice([burn_in(pixels, analyzer) for pixels, _ in traced[::2]], traced[::2]) > 0.4


def test_the_bam_map_moves_the_outline(bam, traced, outlines, monkeypatch):
    monkeypatch.setattr(variants, "BAM_WEIGHT", 0)
    without = [burn_in(pixels, bam) for pixels, _ in traced[:4]]
    assert 0.8 < np.mean(list(map(dice, without, outlines, strict=False))) < 0.99


def test_depth_matches_the_labels(bam):
    examples = unseen("burn-depth")
    logits = [bam.predictor.depth_logits(example.read_image().pixels) for example in examples]
    answers = [bam.model.settings["depths"][each.argmax()] for each in logits]
    assert f1_score([example.label for example in examples], answers, average="macro") > 0.65


def test_burns_without_a_tracing_are_outlined_and_a_stated_depth_is_mostly_right(bam):
    cases = hard_sets.graded()
    results = hard_sets.results_of(bam, cases)
    stated = hard_sets.stated_depths(results, cases)
    assert np.mean([bool(result.segments) for result in results]) > 0.95
    assert len(stated) > 0.45 * len(cases)
    assert np.mean(stated) >= 0.85


def test_a_small_burn_is_outlined_in_its_place_from_a_zoomed_view(bam):
    pixels, burn = draw_burn(200, 260)
    margins = [(80, 620), (800, 140)]
    wide = np.pad(pixels, [*margins, (0, 0)], constant_values=200)
    assert dice(burn_in(wide, bam), np.pad(burn, margins)) > 0.88


@pytest.mark.parametrize(("variant", "panels"), [("improved", 5), ("paper", 4), ("gradcam", 3)])
def test_a_drawn_burn_gets_an_outline_a_depth_and_a_picture_of_the_stages(variant, panels):
    pixels, burn = draw_burn(600, 800)
    result = loaded(Bam, variant=variant).analyze(bn.Image(pixels))
    (segment,), (depth,), (picture,) = result.segments, result.findings, result.pictures
    assert segment.label == bn.BURN
    assert dice(segment.mask, burn) > (0.8 if variant == "improved" else 0.2)
    assert depth.name == "Burn depth"
    assert set(depth.scores) == {"superficial", "partial-thickness", "full-thickness"}
    assert sum(depth.scores.values()) == pytest.approx(1)
    assert picture.pixels.shape[1] // figure.PANEL_SIDE == panels


def test_the_same_photo_gives_the_same_outline_and_a_turned_one_nearly_so(bam):
    pixels, _ = draw_burn(450, 600)
    upright = burn_in(pixels, bam)
    assert np.array_equal(burn_in(pixels, loaded(Bam)), upright)
    assert dice(burn_in(np.rot90(pixels), bam), np.rot90(upright)) > 0.97
