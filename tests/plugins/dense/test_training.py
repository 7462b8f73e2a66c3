import numpy as np
import pytest

import burnnode as bn
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.dense import Dense, views
from burnnode_plugins.dense.encoder import Encoder
from tests.support.outlines import loaded
from tests.support.training import Progress, example_of


@pytest.fixture(autouse=True)
def small_views(monkeypatch):
    monkeypatch.setattr(views, "SMALL_GRID", 8)
    monkeypatch.setattr(views, "GRID", 8)


def example(seed, masked=False, label=None):
    """A drawn burn with a binary mask. The label "dusky" makes it dark."""
    pixels, burn = draw_burn(150, 200, seed)
    if label == "dusky":
        pixels[burn] //= 2
    return example_of(pixels, burn if masked else None, seed, label)


def train(examples, folder, progress=None):
    options = Dense.TrainingOptions(epochs=12, mask_views=16, label_views=12)
    return Dense.train(bn.Training(examples, [], options, 0, folder, progress or Progress()))


def analyze(model, folder, unseen):
    model.save(folder)
    return loaded(Dense, model=folder).analyze(unseen.read_image())


@pytest.mark.usefixtures("backbone")
def test_binary_masks_alone_give_outlines_and_no_depth(tmp_path):
    model = train([example(seed, masked=True) for seed in range(4)], tmp_path)
    unseen = example(9, masked=True)
    result = analyze(model, tmp_path / "model", unseen)
    assert (result.segments[0].mask == (unseen.read_mask() == bn.Tissue.BURN)).mean() > 0.94
    assert not result.findings


def test_labels_alone_give_the_sites_own_depths_and_the_shipped_outline(tmp_path, dense):
    model = train([example(seed, label=("raw", "dusky")[seed % 2]) for seed in range(6)], tmp_path)
    unseen = example(9, label="dusky")
    result = analyze(model, tmp_path / "model", unseen)
    assert result.findings[0].value == "dusky"
    assert list(result.findings[0].scores) == ["raw", "dusky"]
    assert np.array_equal(result.segments[0].mask, dense.analyze(unseen.read_image()).segments[0].mask)


@pytest.mark.usefixtures("backbone")
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    examples = [example(0, masked=True)]
    unbroken = train(examples, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(examples, tmp_path / "broken", Progress(stop_at="epoch 5 "))
    progress = Progress()
    assert train(examples, tmp_path / "broken", progress).checksum == unbroken.checksum
    assert progress.lines[0] == "Learning to outline: resuming after epoch 5"

    monkeypatch.setattr(Encoder, "__call__", lambda *_: pytest.fail("a view was encoded twice"))
    train(examples, tmp_path / "broken")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([None, None], "no image has either"),
        (["raw", "raw"], "at least two depths"),
        (["raw", "raw", "dusky"], "only one training patient has the label 'dusky'"),
    ],
)
def test_data_that_cannot_teach_is_refused_with_the_reason(tmp_path, labels, message):
    with pytest.raises(bn.CannotTrain, match=message):
        train([example(seed, label=label) for seed, label in enumerate(labels)], tmp_path)
