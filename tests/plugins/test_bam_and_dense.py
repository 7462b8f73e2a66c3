"""What both neural burn analyzers promise, with their shipped models."""

import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest

import burnnode as bn
from burnnode.api import dice
from burnnode_plugins import documents, extra_data, negatives
from burnnode_plugins.bam import Bam
from burnnode_plugins.dense import Dense
from tests.support import hard_sets
from tests.support.outlines import burn_in, loaded
from tests.support.requirements import real_data


@pytest.fixture(scope="module", params=["bam", "dense"])
def analyzer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def outlines(analyzer, traced):
    return [burn_in(pixels, analyzer) for pixels, _ in traced[::8]]


def is_declined(analyzer, pixels):
    result = analyzer.analyze(bn.Image(pixels))
    return (
        not (result.segments or result.findings or result.pictures) and "No burn was seen" in result.notes[0]
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: cv2.resize(pixels, (1732, 1732), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.resize(pixels, (640, 360), interpolation=cv2.INTER_CUBIC),
        lambda pixels: cv2.transform(pixels, np.diag([1.08, 1, 0.85])),
    ],
    ids=["3 MP", "wide frame", "warm light"],
)
def test_the_camera_barely_moves_the_outline(analyzer, traced, outlines, change):
    after = [burn_in(change(pixels), analyzer).view(np.uint8) for pixels, _ in traced[::8]]
    after = [cv2.resize(mask, outlines[0].shape[::-1]) > 0 for mask in after]
    assert np.mean(list(map(dice, after, outlines, strict=True))) > 0.93


@pytest.mark.parametrize("choose", [negatives.healthy_skin, negatives.background])
def test_crops_without_a_burn_get_no_outline_and_no_depth(analyzer, traced, choose):
    rng = np.random.default_rng(0)
    step, floor = {"bam": (2, 0.8), "dense": (3, 0.9)}[analyzer.name]
    crops = [pixels[window] for pixels, tissues in traced[::step] if (window := choose(tissues, rng))]
    assert np.mean(hard_sets.declined(analyzer, map(hard_sets.Case, crops))) >= floor


def test_endoscopy_frames_that_training_held_back_are_declined(analyzer):
    _, held_back = extra_data.read(real_data("airway"))
    assert all(is_declined(analyzer, frame) for frame, _ in held_back[::2])


@pytest.mark.parametrize("draw", [documents.form, documents.screenshot])
def test_documents_are_declined(analyzer, draw):
    assert all(is_declined(analyzer, draw(np.random.default_rng(seed))) for seed in range(3))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (300, 400)])
def test_a_blank_picture_of_any_shape_is_declined(analyzer, shape):
    assert is_declined(analyzer, np.zeros((*shape, 3), np.uint8))


def test_loading_makes_no_outside_call_once_the_weights_are_present(analyzer, monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: asked.append(address))
    monkeypatch.setattr(socket.socket, "connect", asked.append)
    loaded(type(analyzer))
    assert asked == []


@pytest.mark.parametrize("kind", [Bam, Dense])
def test_without_a_model_it_is_unavailable(kind, tmp_path):
    with pytest.raises(bn.Unavailable, match=f"burnnode train {kind.name}"):
        loaded(kind, model=tmp_path)


def test_importing_the_plugins_does_not_import_torch():
    program = "import sys, burnnode_plugins.bam, burnnode_plugins.dense; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
