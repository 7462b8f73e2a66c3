"""Floors lie a little under the published scores, which come from the same unseen photos."""

import huggingface_hub
import numpy as np
import pytest
from sklearn.metrics import f1_score

import burnnode as bn
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins import negatives
from burnnode_plugins.dense import Dense
from burnnode_plugins.neural import hardware
from tests.support.outlines import burn_in, dice, mean_dice, unseen


@pytest.fixture(scope="module")
def graded(dense):
    return [(example.label, dense.analyze(example.read_image())) for example in unseen("burn-depth")]


def test_outlines_match_the_tracings(dense, traced):
    assert mean_dice([burn_in(pixels, dense) for pixels, _ in traced], traced) > 0.87


def test_bfloat16_gives_the_same_outline(dense, monkeypatch):
    photo, masks = draw_burn(480, 640)[0], []
    for enabled in (False, True):  # emulated where the processor lacks it
        monkeypatch.setattr(hardware, "has_bfloat16", lambda enabled=enabled: enabled)
        masks.append(burn_in(photo, dense))
    assert masks[0].any()
    assert dice(*masks) > 0.99


def test_depth_matches_the_labels(graded):
    scores = [result.findings[0].scores if result.findings else {"": 1} for _, result in graded]
    answers = [max(each, key=each.get) for each in scores]
    labels = [label for label, _ in graded]
    assert f1_score(labels, answers, labels=sorted(set(labels)), average="macro") > 0.78


def test_most_superficial_burns_keep_their_outline(graded):
    assert np.mean([bool(result.segments) for label, result in graded if label == "superficial"]) > 0.8


def test_no_depth_is_stated_without_an_outline(graded):
    values = {finding.value for _, result in graded if not result.segments for finding in result.findings}
    assert values == {bn.INDETERMINATE}


def test_a_photo_that_is_all_burn_keeps_its_outline(dense, traced):
    rng = np.random.default_rng(0)
    largest = sorted(traced, key=lambda pair: (pair[1] == bn.Tissue.BURN).sum())[-5:]
    crops = [pixels[negatives.window_within(tissues == bn.Tissue.BURN, rng)] for pixels, tissues in largest]
    assert np.median([burn_in(crop, dense).mean() for crop in crops]) > 0.8


def test_a_drawn_burn_gets_an_outline_and_a_depth(dense):
    pixels, burn = draw_burn(600, 800)
    result = dense.analyze(bn.Image(pixels))
    assert result.segments[0].label == bn.BURN
    assert dice(result.segments[0].mask, burn) > 0.8
    assert result.findings[0].name == "Burn depth"
    assert set(result.findings[0].scores) == {"superficial", "partial-thickness", "full-thickness"}
    assert sum(result.findings[0].scores.values()) == pytest.approx(1)


def test_a_turned_or_mirrored_photo_gives_the_same_outline(dense):
    pixels, _ = draw_burn(450, 600)
    upright = burn_in(pixels, dense)
    for turn in (np.rot90, np.fliplr):
        assert dice(burn_in(turn(pixels), dense), turn(upright)) > 0.995


def test_without_the_backbone_it_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(bn.Unavailable, match="burnnode models fetch"):
        Dense().load()
