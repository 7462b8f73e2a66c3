"""Floors lie a little under the model card's scores, which come from the same unseen photos."""

import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
from sklearn.metrics import f1_score

import burnnode as bn
from burnnode.research.manifest import read_manifest
from burnnode.synthetic import draw_burn
from burnnode_plugins import negatives
from burnnode_plugins.bam import figure, variants
from tests.plugins.bam.scoring import burn_in, dice, loaded
from tests.support.requirements import real_data


def unseen(name):
    return [example for example in read_manifest(real_data(name) / "manifest.csv") if example.split == "val"]


@pytest.fixture(scope="module")
def bam():
    return loaded()


@pytest.fixture(scope="module")
def traced():
    return [(example.read_image().pixels, example.read_mask()) for example in unseen("burn-masks")]


@pytest.fixture(scope="module")
def outlines(bam, traced):
    return [burn_in(pixels, bam) for pixels, _ in traced]


def mean_dice(outlines, traced):
    pairs = zip(outlines, traced, strict=True)
    return np.mean([dice(found, tissues == bn.Tissue.BURN) for found, (_, tissues) in pairs])


def is_declined(bam, pixels):
    result = bam.analyze(bn.Image(pixels))
    return not (result.segments or result.findings or result.pictures) and "No burn" in result.notes[0]


def test_outlines_match_the_tracings(traced, outlines):
    assert mean_dice(outlines, traced) > 0.83


@pytest.mark.parametrize("variant", ["paper", "gradcam"])
def test_the_published_forms_find_part_of_the_burn(traced, variant):
    analyzer = loaded(variant=variant)
    assert mean_dice([burn_in(pixels, analyzer) for pixels, _ in traced[::3]], traced[::3]) > 0.4


def test_the_bam_map_moves_the_outline(bam, traced, outlines, monkeypatch):
    monkeypatch.setattr(variants, "BAM_WEIGHT", 0)
    without = [burn_in(pixels, bam) for pixels, _ in traced[:4]]
    assert 0.8 < np.mean(list(map(dice, without, outlines))) < 0.99


def test_depth_matches_the_labels(bam):
    examples = unseen("burn-depth")
    logits = [bam.predictor.observe(example.read_image().pixels).depth_logits() for example in examples]
    answers = [bam.model.settings["depths"][each.argmax()] for each in logits]
    assert f1_score([example.label for example in examples], answers, average="macro") > 0.65


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: cv2.resize(pixels, (1732, 1732), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.resize(pixels, (640, 360), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.transform(pixels, np.diag([1.08, 1, 0.85])),
    ],
    ids=["3 MP", "wide frame", "warm light"],
)
def test_the_camera_barely_moves_the_outline(bam, traced, outlines, change):
    after = [burn_in(change(pixels), bam).view(np.uint8) for pixels, _ in traced[::8]]
    after = [cv2.resize(mask, outlines[0].shape[::-1]) > 0 for mask in after]
    assert np.mean(list(map(dice, after, outlines[::8]))) > 0.93


@pytest.mark.parametrize("choose", [negatives.healthy_skin, negatives.background])
def test_crops_without_a_burn_get_no_outline_and_no_depth(bam, traced, choose):
    rng = np.random.default_rng(0)
    crops = [pixels[window] for pixels, tissues in traced[::2] if (window := choose(tissues, rng))]
    assert np.mean([is_declined(bam, crop) for crop in crops]) >= 0.8


def test_endoscopy_frames_that_training_held_back_are_declined(bam):
    _, held_back = negatives.from_folder(real_data("airway"))
    assert all(is_declined(bam, frame) for frame in held_back[::2])


@pytest.mark.parametrize("draw", [negatives.form, negatives.screenshot])
def test_documents_are_declined(bam, draw):
    assert all(is_declined(bam, draw(np.random.default_rng(seed))) for seed in range(3))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (300, 400)])
def test_a_blank_picture_of_any_shape_is_declined(bam, shape):
    assert is_declined(bam, np.zeros((*shape, 3), np.uint8))


@pytest.mark.parametrize(("variant", "panels"), [("improved", 5), ("paper", 4), ("gradcam", 3)])
def test_a_drawn_burn_gets_an_outline_a_depth_and_a_picture_of_the_stages(variant, panels):
    pixels, burn = draw_burn(600, 800)
    result = loaded(variant=variant).analyze(bn.Image(pixels))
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
    assert np.array_equal(burn_in(pixels, loaded()), upright)
    assert dice(burn_in(np.rot90(pixels), bam), np.rot90(upright)) > 0.97


def test_loading_makes_no_outside_call(monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: asked.append(address))
    monkeypatch.setattr(socket.socket, "connect", asked.append)
    loaded()
    assert asked == []


def test_without_a_model_it_is_unavailable(tmp_path):
    with pytest.raises(bn.Unavailable, match="burnnode train bam"):
        loaded(model=tmp_path)


def test_importing_the_plugin_does_not_import_torch():
    program = "import sys, burnnode_plugins.bam; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
