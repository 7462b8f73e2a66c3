"""Training, by the default preset or the paper's, and fine-tuning."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import burnnode as bn
from burnnode_plugins import validation
from burnnode_plugins.bam import SHIPPED_MODEL, Bam, fitting, paper_recipe, photos, samples
from burnnode_plugins.bam.fine_tuning import fine_tuned
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.predictor import Predictor
from burnnode_plugins.bam.samples import Photo
from burnnode_plugins.extra_data import Extras
from burnnode_plugins.neural import answers, calibration, loop, training_data, weights

FROZEN_STAGES = 3
DROP_PATH = 0.1
INFERENCE = {"min_presence": 0.6, "max_zoom_area": 0.2}
MIN_TO_RECALIBRATE = 30  # labelled validation photos; with fewer, a starting model's calibration is better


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
    """Without masks, outlining comes from the shipped model. Without labels, no depth is learnt."""
    options, start = training.options, training.start
    changes = options.model_dump(include={"backbone", "side", "epochs"}, exclude_none=True)
    preset = replace(PRESETS[options.preset], **changes)
    new_network = options.preset == "paper" or bool(changes.keys() - {"epochs"})
    if start and new_network:
        raise bn.CannotTrain("--from keeps the starting model's network; leave out preset, backbone and side")
    training = training_data.without_rare_depths(training, least_patients=1)
    depths = _depths(training)
    if options.preset == "paper" and not depths:
        raise bn.CannotTrain("the paper's preset trains a classifier; add a `label` column, or leave it out")
    extras, held_back = Extras.read(options)
    training = replace(training, checkpoints=training.checkpoints / extras.digest())
    if not (start or new_network or extras != Extras() or any(it.read_mask for it in training.examples)):
        training.progress.say(training_data.NO_MASKS)
        start = bn.Model.open(SHIPPED_MODEL, Bam.name)

    side = start.settings["side"] if start else preset.side
    examples = training.progress.track(training.examples, "Reading the photos")
    read = [photos.read(example, depths, side) for example in examples]
    settings: dict[str, Any] = {"preset": options.preset, "backbone": preset.backbone, "side": side}
    if start:
        network = fine_tuned(start, depths, read, extras, preset.epochs, training)
        settings |= start.settings
    elif options.preset == "paper":
        network, settings["temperature"] = _from_paper_recipe(training, preset, depths, read, extras)
    else:
        network = _from_pretrained(training, preset, depths, read, extras)
        settings |= INFERENCE

    model = bn.Model(Bam.name, settings | {"depths": depths}, weights.to_arrays(network))
    if options.preset != "paper":
        model = replace(model, settings={**model.settings, **_calibration(model, training, start)})
    validation.report(Predictor(model), training, held_back.without_wounds, gives_depth=bool(depths))
    return model


def _depths(training: bn.Training) -> list[str]:
    depths = training_data.depths_in(training.examples)
    known = training.start.settings["depths"] if training.start else []
    if training.start and set(depths) <= set(known):
        return known
    training_data.require_enough(Bam.name, training.examples)
    return depths


def _from_pretrained(
    training: bn.Training, preset: Preset, depths: list[str], read: list[Photo], extras: Extras
) -> Network:
    loop.seeded(training, fitting.STAGE)
    network = Network.pretrained(preset.backbone, len(depths), drop_path_rate=DROP_PATH)
    network.freeze(network.backbone.conv_stem, network.backbone.bn1, network.backbone.blocks[:FROZEN_STAGES])
    network.freeze_depthwise_layers()
    samplers = samples.for_outlining(photos.to_outline(read, training), extras) + samples.for_depth(read)
    fitting.fit_jointly(network, samplers, preset.side, preset.epochs, training)
    return network


def _from_paper_recipe(
    training: bn.Training, preset: Preset, depths: list[str], read: list[Photo], extras: Extras
) -> tuple[Network, float]:
    """The classifier sees only labels. Then the other heads learn to remove backgrounds and to decline."""
    labelled = [photo for photo in read if photo.depth is not None]
    patients = [example.patient for example in training.examples if example.label]
    network, temperature = paper_recipe.best_fold_network(
        lambda: Network.pretrained(preset.backbone, len(depths)),
        photos.without_background(labelled, training),
        patients,
        preset.side,
        preset.epochs,
        training,
    )
    assert network.depth
    network.freeze(network.backbone, network.depth)
    samplers = samples.for_outlining(photos.to_outline(read, training), extras)
    fitting.fit_jointly(network, samplers, preset.side, preset.epochs, training, "Learning to outline")
    return network, temperature


def _calibration(model: bn.Model, training: bn.Training, start: bn.Model | None) -> dict[str, float]:
    """The settings that say when to state a depth."""
    depths = model.settings["depths"]
    held_out = [(e, depths.index(e.label)) for e in training.validation if e.label and e.label in depths]
    if start and start.settings["depths"] == depths and len(held_out) < MIN_TO_RECALIBRATE:
        return {}
    if held_out:
        predictor = Predictor(model)
        logits = np.stack([predictor.depth_logits(example.read_image().pixels) for example, _ in held_out])
        return answers.depth_settings(logits, [depth for _, depth in held_out])
    uncalibrated = "No validation photo has a label, so the depth scores are not calibrated."
    training.progress.say(uncalibrated if depths else training_data.NO_LABELS)
    return {"temperature": 1.0, "min_score": calibration.MIN_SCORE}
