from pathlib import Path

import numpy as np
import pytest

import burnnode as bn
from burnnode.synthetic import draw_burn
from burnnode_plugins.tensor import Tensor
from tests.plugins.tensor.scoring import burn_in, dice, loaded


class Steps:
    """Progress that records each step, and is interrupted at one of them."""

    def __init__(self, stop_at=None):
        self.seen, self.stop_at = [], stop_at

    def track(self, items, description, total=None):
        if description == self.stop_at:
            raise KeyboardInterrupt
        self.seen.append(description)
        return items

    def say(self, message):
        self.seen.append(message)


def with_binary_mask(seed):
    pixels, burn = draw_burn(120, 160, seed)
    mask = np.where(burn, bn.Tissue.BURN, bn.Tissue.NOT_BURN).astype(np.uint8)
    return bn.Example(Path(f"{seed}.png"), f"patient {seed}", lambda: bn.Image(pixels), lambda: mask)


def train(examples, checkpoints, steps, **options):
    return Tensor.train(bn.Training(examples, [], Tensor.TrainingOptions(**options), 0, checkpoints, steps))


@pytest.fixture(scope="module")
def examples():
    return [with_binary_mask(seed) for seed in range(3)]


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    return train(examples, tmp_path_factory.mktemp("checkpoints"), Steps())


@pytest.mark.parametrize(("variant", "floor"), [("ours", 0.8), ("paper", 0.5)])
def test_binary_masks_teach_both_variants(model, tmp_path, variant, floor):
    model.save(tmp_path)
    pixels, burn = draw_burn(120, 160, 9)
    assert dice(burn_in(pixels, loaded(variant=variant, model=tmp_path)), burn) > floor


def test_interrupted_run_resumes_to_the_same_model(examples, model, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(examples, tmp_path, Steps(stop_at="Learning blocks in context"))
    steps = Steps()
    assert train(examples, tmp_path, steps).checksum == model.checksum
    assert "Learning first guesses" not in steps.seen


def test_reviewed_photo_joins_the_reference_and_nothing_else_changes(tmp_path):
    pixels, burn = draw_burn(120, 160, 1)
    pixels = (pixels * 0.6).astype(np.uint8)  # in light that the shipped reference serves poorly
    mask = np.where(burn, bn.Tissue.BURN, bn.Tissue.NOT_BURN).astype(np.uint8)
    reviewed = bn.Example(Path("reviewed.png"), "patient", lambda: bn.Image(pixels), lambda: mask)
    grown = train([reviewed], tmp_path, Steps(), extend="shipped")
    grown.save(tmp_path / "grown")

    before = dice(burn_in(pixels, loaded(variant="paper")), burn)
    assert dice(burn_in(pixels, loaded(variant="paper", model=tmp_path / "grown")), burn) > before + 0.05
    for name, array in loaded().model.arrays.items():
        assert np.array_equal(grown.arrays[name].ravel()[: array.size], array.ravel())
    again = train([reviewed], tmp_path, Steps(), extend=str(tmp_path / "grown"))
    assert len(again.arrays["tucker.centres"]) > len(grown.arrays["tucker.centres"])


@pytest.mark.parametrize("extend", [None, "shipped"])
def test_photos_without_masks_are_refused(examples, tmp_path, extend):
    unmasked = [bn.Example(one.path, one.patient, one.read_image, label="deep") for one in examples]
    with pytest.raises(bn.CannotTrain, match="add a `mask` column"):
        train(unmasked, tmp_path, Steps(), extend=extend)
