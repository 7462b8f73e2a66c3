"""Training: the network on masks, then the heads on what the network picks out."""

from collections.abc import Sequence
from typing import Any

import burnnode as bn
from burnnode_plugins import edges, validation
from burnnode_plugins.composites import Composer, Traced
from burnnode_plugins.dense import SHIPPED_MODEL, Dense, fitting, regression, samples
from burnnode_plugins.dense.encoder import BACKBONE, working_size
from burnnode_plugins.dense.heads import Depth, Head, OtherWound
from burnnode_plugins.dense.network import Network
from burnnode_plugins.dense.predictor import Predictor
from burnnode_plugins.dense.samples import Photo, Sample
from burnnode_plugins.extra_data import Extra, Extras
from burnnode_plugins.neural import backbones, loop, training_data, weights

SETTINGS = {
    "backbone": BACKBONE,
    "grid": 16,
    "cells": 4,
    "adapted": True,
    "zooms": 6,
    "min_presence": 0.7,
    "min_presence_without_edge": 0.9,
    "fine_grid": 24,
    "depths": [],
}
SOURCE_GRID = 40  # photos are shrunk to this first, which leaves room to zoom


def train(training: bn.Training) -> bn.Model:
    """Without masks or a starting model, the shipped model's outlining is kept, and its depths are not."""
    training = training_data.without_rare_depths(training, least_patients=2)
    has_masks = any(example.read_mask for example in training.examples)
    depths = training_data.depths_in(training.examples)
    known = training.start.settings["depths"] if training.start else []
    _require_enough(training, has_masks, depths, known)
    extras, held_back = Extras.read(training.options)
    photos = [_read(example) for example in training.progress.track(training.examples, "Reading the photos")]
    composer = Composer([Traced(pixels, it) for _, (pixels, it) in photos if it is not None], extras)
    key = extras.digest()

    start = training.start or (None if has_masks else bn.Model.open(SHIPPED_MODEL, Dense.name))
    model = _outlining(training, start, composer, photos, key)
    network = Network.of(model)
    grid = network.encoder.grid
    sources = samples.labelled(photos, training.options.label_views)
    if not start or extras.other_wounds:
        sources += samples.burns(photos, composer, grid) + samples.other_wounds(extras.other_wounds, grid)
    if not start:
        sources += samples.without_wounds(composer, grid) + samples.tight_close_ups(photos)
    embedded = samples.embed(training, network, sources, f"Describing the views {key}")

    heads: list[Head | None] = [regression.other_wound(embedded, training.seed, OtherWound.of(model))]
    if not start:
        heads += [regression.presence(embedded, training.seed), regression.endoscopy(embedded)]
    model = _with(model, heads)
    if depths:
        model = _with_depth(model, embedded, depths, known, training.seed)
    elif not known:
        training.progress.say(training_data.NO_LABELS)
    gives_depth = bool(model.settings["depths"])
    validation.report(Predictor(model), training, held_back.without_wounds, gives_depth=gives_depth)
    return model


def _require_enough(training: bn.Training, has_masks: bool, depths: list[str], known: list[str]) -> None:
    """Depths that the starting model knows need no least number of photos."""
    options = training.options
    if not has_masks and (options.negatives or options.faces or options.endoscopy):
        raise bn.CannotTrain(
            "`negatives`, `faces` and `endoscopy` need masked photos to set them against; "
            "add masks, or leave them out"
        )
    if training.start and (has_masks or depths) and set(depths) <= set(known):
        return
    training_data.require_enough(Dense.name, training.examples)
    for depth in depths:
        if len({example.patient for example in training.examples if example.label == depth}) < 2:
            raise bn.CannotTrain(
                f"only one training patient has the label {depth!r}; add more, or merge it with another depth"
            )


def _read(example: bn.Example) -> Photo:
    pixels = example.read_image().pixels
    rows, columns = working_size(pixels, SOURCE_GRID)
    if pixels[..., 0].size > rows * columns:
        pixels = edges.resize(pixels, rows, columns)
    tissues = edges.resize_tissues(example.read_mask(), *pixels.shape[:2]) if example.read_mask else None
    return Photo(example, Extra(pixels, tissues))


def _outlining(
    training: bn.Training, start: bn.Model | None, composer: Composer, photos: Sequence[Photo], key: str
) -> bn.Model:
    """The network, with the heads of the model that it started from."""
    if start and not composer.burns:
        training.progress.say(training_data.NO_MASKS)
        return start
    loop.seeded(training, "Starting")
    if start:
        network = Network.of(start)
        fitting.fine_tune(training, network, composer, key)
        return bn.Model(Dense.name, start.settings, {**start.arrays, **weights.to_arrays(network)})
    settings = SETTINGS | {"backbone_checksum": backbones.checksum_of(BACKBONE)}
    network = Network(settings)
    fitting.from_scratch(training, network, composer, [it for _, (it, mask) in photos if mask is None], key)
    return bn.Model(Dense.name, settings, weights.to_arrays(network))


def _with_depth(
    model: bn.Model, embedded: Sequence[Sample], depths: list[str], known: list[str], seed: int
) -> bn.Model:
    if set(depths) <= set(known) and (start := Depth.of(model)):
        return _with(model, [regression.fine_tuned_depth(embedded, known, start)])
    head, settings = regression.depth(embedded, depths, seed)
    return _with(model, [head], depths=depths, **settings)


def _with(model: bn.Model, heads: Sequence[Head | None], **settings: Any) -> bn.Model:
    arrays = {name: array for head in heads if head for name, array in head.arrays().items()}
    return bn.Model(Dense.name, {**model.settings, **settings}, {**model.arrays, **arrays})
