import tarfile
from pathlib import Path

import numpy as np
import pytest

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.tensor import Tensor
from burnnode_plugins.tensor.paper import reference
from tests.support.outlines import burn_in, loaded
from tests.support.training import Progress, example_of


def train(examples, checkpoints, progress, start=None, **options):
    return Tensor.train(
        bn.Training(examples, [], Tensor.TrainingOptions(**options), 0, checkpoints, progress, start)
    )


@pytest.fixture(scope="module")
def examples():
    return [example_of(*draw_burn(120, 160, seed), seed) for seed in range(3)]


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    return train(examples, tmp_path_factory.mktemp("checkpoints"), Progress())


@pytest.mark.parametrize(("variant", "floor"), [("ours", 0.8), ("paper", 0.5)])
def test_binary_masks_teach_both_variants(model, tmp_path, variant, floor):
    model.save(tmp_path)
    pixels, burn = draw_burn(120, 160, 9)
    assert dice(burn_in(pixels, loaded(Tensor, variant=variant, model=tmp_path)), burn) > floor


def test_interrupted_run_resumes_to_the_same_model(examples, model, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(examples, tmp_path, Progress(stop_at="Learning blocks in context"))
    progress = Progress()
    assert train(examples, tmp_path, progress).checksum == model.checksum
    assert "Learning first guesses" not in progress.steps


def test_reviewed_photo_joins_the_reference_and_nothing_else_changes(tmp_path):
    pixels, burn = draw_burn(120, 160, 1)
    pixels = (pixels * 0.6).astype(np.uint8)  # in light that the shipped reference serves poorly
    reviewed = example_of(pixels, burn)
    grown = train([reviewed], tmp_path, Progress(), extend="shipped")
    grown.save(tmp_path / "grown")

    before = dice(burn_in(pixels, loaded(Tensor, variant="paper")), burn)
    assert (
        dice(burn_in(pixels, loaded(Tensor, variant="paper", model=tmp_path / "grown")), burn) > before + 0.05
    )
    for name, array in loaded(Tensor).model.arrays.items():
        assert np.array_equal(grown.arrays[name].ravel()[: array.size], array.ravel())
    again = train([reviewed], tmp_path, Progress(), extend=str(tmp_path / "grown"))
    assert len(again.arrays["tucker.centres"]) > len(grown.arrays["tucker.centres"])


def test_a_model_from_0_2_0_works_and_can_be_started_from(examples, tmp_path):
    with tarfile.open(Path(__file__).with_name("model-0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path / "released", filter="data")
    released = bn.Model.open(tmp_path / "released", "tensor")
    tuned = train(examples[:1], tmp_path, Progress(), released)
    tuned.save(tmp_path / "tuned")
    assert tuned.settings == released.settings
    assert not np.array_equal(tuned.arrays["burn.leaf"], released.arrays["burn.leaf"])
    pixels, burn = draw_burn(120, 160, 9)
    for folder in ("released", "tuned"):
        assert dice(burn_in(pixels, loaded(Tensor, model=tmp_path / folder)), burn) > 0.8


@pytest.mark.parametrize(
    ("options", "message"), [({"rank": 3}, "leave out `rank`"), ({"extend": "shipped"}, "give one of them")]
)
def test_options_that_contradict_the_starting_model_are_refused(examples, model, tmp_path, options, message):
    with pytest.raises(bn.CannotTrain, match=message):
        train(examples, tmp_path, Progress(), model, **options)


@pytest.mark.parametrize("extend", [None, "shipped"])
def test_photos_without_masks_are_refused(examples, tmp_path, extend):
    unmasked = [bn.Example(one.path, one.patient, one.read_image, label="deep") for one in examples]
    with pytest.raises(bn.CannotTrain, match="add a `mask` column"):
        train(unmasked, tmp_path, progress := Progress(), extend=extend)
    assert not progress.steps


def test_training_ends_with_the_score_of_the_validation_photos(examples, tmp_path):
    pixels, burn = draw_burn(120, 160, 9)
    options, progress = Tensor.TrainingOptions(), Progress()
    model = Tensor.train(bn.Training(examples, [example_of(pixels, burn, 9)], options, 0, tmp_path, progress))
    model.save(tmp_path)
    score = dice(burn_in(pixels, loaded(Tensor, model=tmp_path)), burn)
    assert progress.lines == [f"Dice {score:.3f} on 1 validation photo."]


def test_a_sample_of_a_large_photos_blocks_labels_as_all_of_them_do(monkeypatch):
    pixels, burn = draw_burn(603, 801)
    mask = example_of(pixels, burn).read_mask()

    def burn_share_and_colour():
        found = reference.labelled_centres(pixels, mask)
        votes = found["cielab.votes"][:, bn.Tissue.BURN]
        return [votes.sum(), *np.average(found["cielab.centres"][:, ::5], axis=0, weights=votes)]

    whole = burn_share_and_colour()
    monkeypatch.setattr(reference, "MAX_BLOCKS", 3000)
    sampled = burn_share_and_colour()
    assert sampled != whole
    assert sampled == pytest.approx(whole, rel=0.06)
