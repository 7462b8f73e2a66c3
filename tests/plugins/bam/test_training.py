import numpy as np
import pytest
import timm

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins.bam import Bam
from burnnode_plugins.neural import backbones
from tests.support.outlines import burn_in, loaded
from tests.support.training import Progress, example_of

TINY = {"backbone": "test_efficientnet.r160_in1k", "side": 64}


@pytest.fixture(autouse=True)
def asked_for(monkeypatch):
    """Backbones start from random weights, so nothing is downloaded. Lists their names."""
    names = []

    def random_weights(name, **arguments):
        names.append(name)
        return timm.create_model(TINY["backbone"] if "b7" in name else name, **arguments)

    monkeypatch.setattr(backbones, "pretrained", random_weights)
    return names


def example(seed, masked=False, label=None):
    """A drawn burn with a binary mask. The label "charred" makes it dark."""
    pixels, burn = draw_burn(96, 128, seed)
    if label == "charred":
        pixels[burn] = pixels[burn] * 0.6
    return example_of(pixels, burn if masked else None, seed, label)


def labelled(seeds):
    return [example(seed, label=("raw", "charred")[seed % 2]) for seed in seeds]


def train(examples, folder, progress=None, validation=(), start=None, **options):
    progress = progress or Progress()
    options = Bam.TrainingOptions(**options)
    model = Bam.train(bn.Training(examples, validation, options, 0, folder, progress, start))
    model.save(folder / "model")
    return model


def test_binary_masks_alone_give_outlines_and_no_depth(tmp_path):
    train([example(seed, masked=True) for seed in range(4)], tmp_path, epochs=60, **TINY)
    unseen = example(9, masked=True)
    result = loaded(Bam, model=tmp_path / "model").analyze(unseen.read_image())
    assert dice(result.segments[0].mask, unseen.read_mask() == bn.Tissue.BURN) > 0.8
    assert not result.findings


def test_labels_alone_give_the_sites_own_depths_and_the_shipped_outline(tmp_path):
    model = train(labelled(range(6)), tmp_path, validation=labelled([6, 7]), epochs=8)
    assert model.settings["temperature"] != 1
    unseen = example(9, label="charred").read_image()
    result = loaded(Bam, model=tmp_path / "model").analyze(unseen)
    assert result.findings[0].scores["charred"] > 0.5
    assert list(result.findings[0].scores) == ["raw", "charred"]
    assert np.array_equal(result.segments[0].mask, burn_in(unseen.pixels, loaded(Bam)))


def changed_parts(model, start):
    return {
        name.split(".")[0] for name, it in model.arrays.items() if not np.array_equal(it, start.arrays[name])
    }


@pytest.mark.parametrize(
    ("examples", "taught"),
    [
        ([example(0, masked=True)], {"attention"}),
        ([example(0, label="full-thickness")], {"depth"}),
        (
            [example_of(np.full((96, 128, 3), 150, np.uint8), np.zeros((96, 128), bool))],
            {"attention", "presence"},
        ),
    ],
    ids=["a mask", "one depth", "an empty mask"],
)
def test_starting_from_a_model_changes_only_what_is_taught(bam, tmp_path, examples, taught):
    model = train(examples, tmp_path, start=bam.model, epochs=3)
    assert changed_parts(model, bam.model) == taught
    assert model.settings == bam.model.settings


def test_starting_from_a_model_refuses_another_network(bam, tmp_path):
    with pytest.raises(bn.CannotTrain, match="leave out preset, backbone and side"):
        train([example(0, masked=True)], tmp_path, start=bam.model, **TINY)


def test_a_model_with_the_settings_of_0_2_0_works_and_can_be_started_from(bam, tmp_path):
    names = "preset", "backbone", "side", "depths", "temperature"
    released = bn.Model("bam", {name: bam.model.settings[name] for name in names}, bam.model.arrays)
    released.save(tmp_path / "released")
    train([example(0, masked=True)], tmp_path, start=released, epochs=2)
    pixels, burn = draw_burn(300, 400, 9)
    for folder in ("released", "model"):
        result = loaded(Bam, model=tmp_path / folder).analyze(bn.Image(pixels))
        assert dice(result.segments[0].mask, burn) > 0.8
        assert result.findings[0].name == bn.BURN_DEPTH


def test_the_papers_preset_learns_from_labels_alone_in_five_folds(tmp_path, asked_for):
    progress = Progress()
    model = train(labelled(range(10)), tmp_path, progress, preset="paper", epochs=2, **TINY)
    assert len(asked_for) == 5
    assert sum("validation loss" in line for line in progress.lines) == 5 * 2
    assert model.settings["depths"] == ["raw", "charred"]
    activations = loaded(Bam, model=tmp_path / "model", variant="paper").predictor.activations(
        draw_burn(96, 128)[0]
    )
    assert np.isfinite(activations.without_background.depth_logits()).all()


def test_the_papers_preset_asks_for_efficientnet_b7(tmp_path, asked_for):
    progress = Progress(stop_at="Fold 1 of 5: epoch 1 of 40")
    with pytest.raises(KeyboardInterrupt):
        train(labelled(range(10)), tmp_path, progress, preset="paper", side=64)
    assert timm.get_pretrained_cfg(asked_for[0]).architecture == "tf_efficientnet_b7"


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path):
    examples = [example(0, masked=True)]
    unbroken = train(examples, tmp_path / "unbroken", epochs=3, **TINY)
    progress = Progress(stop_at="epoch 2 of")
    with pytest.raises(KeyboardInterrupt):
        train(examples, tmp_path / "broken", progress, epochs=3, **TINY)
    progress = Progress()
    assert train(examples, tmp_path / "broken", progress, epochs=3, **TINY).checksum == unbroken.checksum
    assert "Learning: resuming after epoch 2" in progress.lines


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([example(0)], {}, "no image has either"),
        (labelled([0, 2]), {}, "at least two depths"),
        ([example(0, masked=True)], {"preset": "paper"}, "add a `label` column"),
        (labelled([0, 1]), {"preset": "paper"}, "5 folds need 5 labelled patients"),
        (labelled([0, 1]), {"backbone": "test_resnet.r160_in1k"}, "EfficientNets or MobileNets"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_reason(tmp_path, examples, options, message):
    with pytest.raises(bn.CannotTrain, match=message):
        train(examples, tmp_path, **options)
