"""Training: the decoder on masks, then the heads on what the decoder picks out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import negatives, validation
from burnnode_plugins.dense import SHIPPED_MODEL, Dense, regression, samples
from burnnode_plugins.dense.decoder import Decoder
from burnnode_plugins.dense.encoder import BACKBONE, Encoder
from burnnode_plugins.dense.heads import Presence, describe
from burnnode_plugins.dense.predictor import Predictor, decoder_of
from burnnode_plugins.dense.samples import Sample
from burnnode_plugins.neural import backbones, hardware, loop, tissue_maps, training_data, weights

EARLIER_GUESS_WEIGHT = 0.3


def train(training: bn.Training) -> bn.Model:
    """Without masks, the shipped model's outlining is kept. Without labels, no depth is reported."""
    masked = [example for example in training.examples if example.read_mask]
    depths = training_data.depths_in(training.examples)
    _require_enough(training, masked, depths)
    others, held_back = negatives.from_folder(training.options.negatives)
    shipped = None if masked else bn.Model.open(SHIPPED_MODEL, Dense.name)
    encoder = Encoder(shipped.settings["backbone_checksum"] if shipped else None)

    if shipped:
        training.progress.say(training_data.NO_MASKS)
        decoder = decoder_of(shipped)
    else:
        decoder = _fit_decoder(training, samples.for_outlining(training, encoder, masked))
    arrays = {f"decoder.{name}": array for name, array in weights.to_arrays(decoder).items()}
    settings: dict[str, Any] = {
        "backbone": BACKBONE,
        "backbone_checksum": backbones.checksum_of(BACKBONE),
        "depths": depths,
    }

    judged = samples.for_judging(training, encoder, training.examples)
    if masked:
        judged += samples.without_burns(training, encoder, len(masked), others)
    descriptions = _describe(training, decoder, judged)
    if shipped:
        arrays |= Presence.of(shipped).arrays()
    else:
        arrays |= regression.presence(descriptions, judged, training.seed).arrays()
    if depths:
        head, settings["temperature"] = regression.depth(descriptions, judged, depths, training.seed)
        arrays |= head.arrays()
    else:
        training.progress.say(training_data.NO_LABELS)

    model = bn.Model(Dense.name, settings, arrays)
    validation.report(Predictor(model), training, held_back, gives_depth=bool(depths))
    return model


def _require_enough(training: bn.Training, masked: Sequence[bn.Example], depths: Sequence[str]) -> None:
    training_data.require_enough(Dense.name, training.examples)
    for depth in depths:
        if len({example.patient for example in training.examples if example.label == depth}) < 2:
            raise bn.CannotTrain(
                f"only one training patient has the label {depth!r}; add more, or merge it with another depth"
            )
    if training.options.negatives and not masked:
        raise bn.CannotTrain(
            "`negatives` needs masked photos to set them against; add masks, or leave it out"
        )


def _fit_decoder(training: bn.Training, views: Sequence[Sample]) -> Decoder:
    stage = "Learning to outline"
    loop.seeded(training, stage)
    decoder = Decoder()
    some = torch.cat([view["patches"].flatten(0, 1) for view in views[:: 1 + len(views) // 100]])
    decoder.deviation, decoder.mean = torch.std_mean(some.float(), dim=0)

    def loss_of(batch: list[Any], _: np.random.Generator) -> torch.Tensor:
        patches, colours, target = (
            torch.stack([view[field] for view in batch]).to(hardware.device())
            for field in ("patches", "colours", "target")
        )
        *earlier, last = (tissue_maps.loss(guess, target.float()) for guess in decoder(patches, colours))
        return last + EARLIER_GUESS_WEIGHT * sum(earlier)

    recipe = loop.Recipe(training.options.epochs, batch_size=8, learning_rate=3e-3, weight_decay=0.05)
    loop.fit(decoder, views, loss_of, recipe, training, stage)
    return decoder


def _describe(training: bn.Training, decoder: Decoder, views: Sequence[Sample]) -> NDArray[np.float32]:
    return np.stack(
        [describe(view, decoder.guesses(view)[0]) for view in training.progress.track(views, "Describing")]
    )
