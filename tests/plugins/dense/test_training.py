from dataclasses import replace
from functools import partial

import numpy as np
import PIL.Image
import pytest

import burnnode as bn
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.dense import Dense, training
from burnnode_plugins.dense.heads import OtherWound
from burnnode_plugins.neural.training_data import without_rare_depths
from tests.support import hard_sets
from tests.support.outlines import loaded, unseen
from tests.support.training import Progress, example_of


@pytest.fixture(autouse=True)
def small_views(monkeypatch):
    monkeypatch.setitem(training.SETTINGS, "grid", 6)


def example(seed, masked=False, label=None):
    """A drawn burn with a binary mask. The label "dusky" makes it dark."""
    pixels, burn = draw_burn(150, 200, seed)
    if label == "dusky":
        pixels[burn] //= 2
    return example_of(pixels, burn if masked else None, seed, label)


def train(examples, folder, progress=None, start=None, **options):
    options = Dense.TrainingOptions(**{"epochs": 12, "mask_views": 24, "label_views": 24} | options)
    return Dense.train(bn.Training(examples, [], options, 0, folder, progress or Progress(), start))


def analyze(model, folder, photo):
    model.save(folder)
    return loaded(Dense, model=folder).analyze(photo.read_image())


@pytest.mark.usefixtures("backbone")
def test_binary_masks_alone_give_outlines_and_no_depth(tmp_path):
    model = train([example(seed, masked=True) for seed in range(4)], tmp_path)
    photo = example(9, masked=True)
    result = analyze(model, tmp_path / "model", photo)
    assert (result.segments[0].mask == (photo.read_mask() == bn.Tissue.BURN)).mean() > 0.94
    assert not result.findings


def test_labels_alone_give_the_sites_own_depths_and_the_shipped_outline(tmp_path, dense):
    model = train([example(seed, label=("raw", "dusky")[seed % 2]) for seed in range(6)], tmp_path)
    photo = example(9, label="dusky")
    result = analyze(model, tmp_path / "model", photo)
    assert result.findings[0].value == "dusky"
    assert list(result.findings[0].scores) == ["raw", "dusky"]
    assert np.array_equal(result.segments[0].mask, dense.analyze(photo.read_image()).segments[0].mask)


@pytest.mark.usefixtures("backbone")
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    run = partial(train, [example(0, masked=True), example(1)], epochs=4, mask_views=8)
    unbroken = run(tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", Progress(stop_at="epoch 2 of 3"))
    progress = Progress()
    assert run(tmp_path / "broken", progress).checksum == unbroken.checksum
    assert progress.lines[1].endswith("resuming after epoch 2")


def test_a_few_corrections_keep_what_the_starting_model_knew(tmp_path, dense):
    """They hold no face, no wide shot, no other wound and only one depth."""
    corrections = unseen("burn-masks")[:10]
    corrections[0] = replace(corrections[0], label="superficial")
    model = train(corrections, tmp_path, start=dense.model, epochs=4, mask_views=60)
    assert model.checksum != dense.model.checksum
    assert model.settings == dense.model.settings
    model.save(tmp_path / "model")
    tuned = loaded(Dense, model=tmp_path / "model")

    assert all(hard_sets.declined(tuned, hard_sets.healthy_faces()[::16]))
    wide = hard_sets.limbs(1 / 3)[10::6]
    assert np.mean(hard_sets.dices(tuned, wide)) > np.mean(hard_sets.dices(dense, wide)) - 0.02
    wounds = hard_sets.other_wounds()[::9]
    for before, after in zip(*(hard_sets.results_of(it, wounds) for it in (dense, tuned)), strict=True):
        assert hard_sets.label_of(after) == hard_sets.label_of(before)
        assert after.findings[0].scores == pytest.approx(before.findings[0].scores, abs=0.15)


def test_labels_move_the_starting_models_depths_toward_them(tmp_path, dense):
    examples = [example(seed, label="full-thickness") for seed in range(6)]
    model = train(examples, tmp_path, start=dense.model, label_views=36)
    before = dense.analyze(example(9).read_image()).findings[0].scores
    after = analyze(model, tmp_path / "model", example(9)).findings[0].scores
    assert list(after) == list(before)
    assert after["full-thickness"] > before["full-thickness"] + 0.05


def test_a_sites_other_wounds_move_the_starting_model_toward_them(tmp_path, dense):
    for seed in range(4):
        PIL.Image.fromarray(example(seed, label="dusky").read_image().pixels).save(tmp_path / f"{seed}.png")
    burns = [example(seed, label="superficial") for seed in range(4, 7)]
    model = train(burns, tmp_path / "checkpoints", start=dense.model, other_wounds=tmp_path, label_views=6)
    wound = dense.predictor.network.predict(example(9, label="dusky").read_image().pixels).embedding
    assert OtherWound.of(model).logits(wound) > OtherWound.of(dense.model).logits(wound)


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


@pytest.mark.parametrize(
    ("labels", "learnt"),
    [
        (["raw", "raw", None], set()),
        (["raw", "dusky"], set()),
        (["raw", "raw", "dusky", "dusky", "odd"], {"raw", "dusky"}),
    ],
)
def test_labels_that_are_too_few_do_not_keep_masks_from_teaching(tmp_path, labels, learnt):
    examples = [example(seed, True, label) for seed, label in enumerate(labels)]
    kept = without_rare_depths(bn.Training(examples, [], None, 0, tmp_path, Progress()), 2).examples
    assert ({it.label for it in kept} - {None}, len(kept)) == (learnt, len(labels))
