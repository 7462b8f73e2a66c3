"""Floors lie a little under the model card's scores, which come from the same unseen photos."""

import socket
import subprocess
import sys

import cv2
import huggingface_hub
import numpy as np
import pytest
from sklearn.metrics import f1_score

import burnnode as bn
from burnnode.research.manifest import read_manifest
from burnnode.synthetic import draw_burn
from burnnode_plugins import negatives
from burnnode_plugins.dense import Dense
from tests.support.requirements import real_data


def unseen(name):
    return [example for example in read_manifest(real_data(name) / "manifest.csv") if example.split == "val"]


@pytest.fixture(scope="module")
def traced():
    return [(example.read_image().pixels, example.read_mask()) for example in unseen("burn-masks")]


@pytest.fixture(scope="module")
def outlines(dense, traced):
    return [outline(dense, pixels) for pixels, _ in traced]


@pytest.fixture(scope="module")
def graded(dense):
    return [(example.label, dense.analyze(example.read_image())) for example in unseen("burn-depth")]


def outline(dense, pixels):
    segments = dense.analyze(bn.Image(pixels)).segments
    return segments[0].mask if segments else np.zeros(pixels.shape[:2], bool)


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def is_declined(dense, pixels):
    result = dense.analyze(bn.Image(pixels))
    return not result.segments and not result.findings and "No burn was seen" in result.notes[0]


def test_outlines_match_the_tracings(traced, outlines):
    scores = [
        dice(found, tissues == bn.Tissue.BURN) for found, (_, tissues) in zip(outlines, traced, strict=True)
    ]
    assert np.mean(scores) > 0.87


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


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: cv2.resize(pixels, (1732, 1732), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.resize(pixels, (640, 360), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.transform(pixels, np.diag([1.08, 1, 0.85])),
    ],
    ids=["3 MP", "wide frame", "warm light"],
)
def test_the_camera_barely_moves_the_outline(dense, traced, outlines, change):
    agreements = []
    for (pixels, _), before in zip(traced[::8], outlines[::8], strict=True):
        after = cv2.resize(outline(dense, change(pixels)).view(np.uint8), before.shape[::-1]) > 0
        agreements.append(dice(before, after))
    assert np.mean(agreements) > 0.93


@pytest.mark.parametrize("choose", [negatives.healthy_skin, negatives.background])
def test_crops_without_a_burn_get_no_outline_and_no_depth(dense, traced, choose):
    rng = np.random.default_rng(0)
    crops = [pixels[window] for pixels, tissues in traced[::3] if (window := choose(tissues, rng))]
    assert np.mean([is_declined(dense, crop) for crop in crops]) >= 0.9


def test_endoscopy_frames_that_training_held_back_are_declined(dense):
    _, held_back = negatives.from_folder(real_data("airway"))
    assert all(is_declined(dense, frame) for frame in held_back[::3])


def test_a_photo_that_is_all_burn_keeps_its_outline(dense, traced):
    rng = np.random.default_rng(0)
    largest = sorted(traced, key=lambda pair: (pair[1] == bn.Tissue.BURN).sum())[-5:]
    crops = [pixels[negatives.window_within(tissues == bn.Tissue.BURN, rng)] for pixels, tissues in largest]
    assert np.median([outline(dense, crop).mean() for crop in crops]) > 0.8


@pytest.mark.parametrize("draw", [negatives.form, negatives.screenshot])
def test_documents_are_declined(dense, draw):
    assert all(is_declined(dense, draw(np.random.default_rng(seed))) for seed in range(2))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (300, 400)])
def test_a_blank_picture_of_any_shape_is_declined(dense, shape):
    assert is_declined(dense, np.zeros((*shape, 3), np.uint8))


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
    upright = outline(dense, pixels)
    for turn in (np.rot90, np.fliplr):
        assert dice(outline(dense, turn(pixels)), turn(upright)) > 0.995


@pytest.mark.usefixtures("backbone")
def test_loading_makes_no_outside_call_once_the_weights_are_present(monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: asked.append(address))
    monkeypatch.setattr(socket.socket, "connect", asked.append)
    Dense().load()
    assert asked == []


def test_without_the_backbone_it_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(bn.Unavailable, match="burnnode models fetch"):
        Dense().load()


def test_without_a_model_it_is_unavailable(tmp_path):
    with pytest.raises(bn.Unavailable, match="burnnode train dense"):
        Dense(Dense.Options(model=tmp_path)).load()


def test_importing_the_plugin_does_not_import_torch():
    program = "import sys, burnnode_plugins.dense; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
