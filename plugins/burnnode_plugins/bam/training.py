"""From examples to a model, by our preset or by the paper's."""

from dataclasses import dataclass, replace

import numpy as np

import burnnode as bn
from burnnode_plugins import negatives, validation
from burnnode_plugins.bam import SHIPPED_MODEL, Bam, fitting, folds, lessons, photos
from burnnode_plugins.bam.lessons import Photo
from burnnode_plugins.bam.network import Network, depth_head
from burnnode_plugins.bam.observation import Observation
from burnnode_plugins.bam.predictor import Predictor
from burnnode_plugins.neural import calibration, loop, training_data, weights

FROZEN_STAGES = 3
DROP_PATH = 0.1
MIN_DEPTH_LESSONS = 32
STAGE = "Learning"


@dataclass(frozen=True)
class Preset:
    backbone: str
    side: int
    epochs: int


PRESETS = {
    "improved": Preset("mobilenetv3_large_100.ra_in1k", side=256, epochs=36),
    "paper": Preset("tf_efficientnet_b7.ns_jft_in1k", side=600, epochs=40),
}


def train(training: bn.Training) -> bn.Model:
    """Without masks, outlining comes from the shipped model. Without labels, no depth is reported."""
    options = training.options
    changes = options.model_dump(include={"backbone", "side", "epochs"}, exclude_none=True)
    preset = replace(PRESETS[options.preset], **changes)
    depths = training_data.depths_in(training.examples)
    training_data.require_enough(Bam.name, training.examples)
    if options.preset == "paper" and not depths:
        raise bn.CannotTrain("the paper's preset trains a classifier; add a `label` column, or leave it out")
    others, held_back = negatives.from_folder(options.negatives)
    examples = training.progress.track(training.examples, "Reading the photos")
    read = [photos.read(example, depths, preset.side) for example in examples]

    has_masks = any(photo.tissues is not None for photo in read)
    if options.preset == "paper":
        network, temperature = _by_the_paper(training, preset, depths, read, others)
    else:
        if has_masks or others or changes.keys() - {"epochs"}:
            network = _fine_tuned(training, preset, depths, read, others)
        else:
            network = _shipped_with_new_depths(training, preset, depths, read)
        temperature = _temperature(training, network, depths, preset.side)

    settings = {
        "preset": options.preset,
        "backbone": preset.backbone,
        "side": preset.side,
        "depths": depths,
        "temperature": temperature,
    }
    model = bn.Model(Bam.name, settings, weights.to_arrays(network))
    validation.report(Predictor(model), training, held_back, gives_depth=bool(depths))
    return model


def _fine_tuned(
    training: bn.Training, preset: Preset, depths: list[str], read: list[Photo], others: list[bn.Pixels]
) -> Network:
    loop.seeded(training, STAGE)
    network = Network.pretrained(preset.backbone, len(depths), drop_path_rate=DROP_PATH)
    network.freeze(network.backbone.conv_stem, network.backbone.bn1, network.backbone.blocks[:FROZEN_STAGES])
    plan = lessons.for_outlining(photos.to_outline(read, training.progress), others) + _depth_lessons(read)
    fitting.fit_together(network, plan, preset.side, preset.epochs, training, STAGE)
    return network


def _shipped_with_new_depths(
    training: bn.Training, preset: Preset, depths: list[str], read: list[Photo]
) -> Network:
    training.progress.say(training_data.NO_MASKS)
    network = Network.of(bn.Model.open(SHIPPED_MODEL, Bam.name))
    network.freeze(network.backbone, network.attention, network.presence)
    loop.seeded(training, STAGE)
    network.depth = depth_head(network.backbone.num_features, len(depths))
    fitting.fit_together(network, _depth_lessons(read), preset.side, preset.epochs, training, STAGE)
    return network


def _by_the_paper(
    training: bn.Training, preset: Preset, depths: list[str], read: list[Photo], others: list[bn.Pixels]
) -> tuple[Network, float]:
    """The classifier sees only labels. Then the other heads learn to remove backgrounds and to decline."""
    labelled = [photo for photo in read if photo.depth is not None]
    patients = [example.patient for example in training.examples if example.label]
    network, temperature = folds.best_of_five(
        lambda: Network.pretrained(preset.backbone, len(depths)),
        photos.without_background(labelled, training.progress),
        patients,
        preset.side,
        preset.epochs,
        training,
    )
    assert network.depth
    network.freeze(network.backbone, network.depth)
    plan = lessons.for_outlining(photos.to_outline(read, training.progress), others)
    fitting.fit_together(network, plan, preset.side, preset.epochs, training, "Learning to outline")
    return network, temperature


def _depth_lessons(read: list[Photo]) -> list[lessons.Lesson]:
    labelled = [photo for photo in read if photo.depth is not None]
    return lessons.for_depth(labelled, max(MIN_DEPTH_LESSONS, len(labelled) // 2))


def _temperature(training: bn.Training, network: Network, depths: list[str], side: int) -> float:
    if not depths:
        training.progress.say(training_data.NO_LABELS)
        return 1.0
    unseen = [(e, depths.index(e.label)) for e in training.validation if e.label and e.label in depths]
    if not unseen:
        training.progress.say("No validation photo has a label, so the depth scores are not calibrated.")
        return 1.0
    logits = [Observation(network, example.read_image().pixels, side).depth_logits() for example, _ in unseen]
    return calibration.fit_temperature(np.stack(logits), [depth for _, depth in unseen])
