"""The paper's training (section 2.2.5): a new softmax layer, SGD with momentum, and a rate that drops."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.inhalation.encoders import Encoder
from burnnode_plugins.inhalation.options import TrainingOptions
from burnnode_plugins.neural import hardware, loop

WEIGHT_DECAY = 1e-4  # MATLAB's default, which the paper does not say that it changed


class Classifier(nn.Module):
    """With an encoder, its inputs are fields. Without one, they are a frozen encoder's embeddings."""

    def __init__(self, encoder: Encoder | None, sample: Any, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        with torch.no_grad():
            self.head = nn.Linear(self._embed([sample]).shape[1], classes)
        nn.init.zeros_(self.head.weight)

    def forward(self, inputs: Sequence[Any]) -> Tensor:
        return self.head(self._embed(inputs))

    @torch.no_grad()
    def logits(self, inputs: Sequence[Any]) -> np.ndarray:
        return np.concatenate([self([one]).cpu().numpy() for one in inputs])

    def _embed(self, inputs: Sequence[Any]) -> Tensor:
        return (
            torch.stack(list(inputs)).to(hardware.device()) if self.encoder is None else self.encoder(inputs)
        )


def fit(
    new_encoder: Callable[[], Encoder] | None,
    images: Sequence[Sequence[Any]],
    classes: Sequence[int],
    count: int,
    options: TrainingOptions,
    training: bn.Training,
) -> Classifier:
    """`images` holds the views of each, and `classes` their places among `count` grades."""
    loop.seeded(training, "weights")
    classifier = Classifier(new_encoder() if new_encoder else None, images[0][0], count)
    items = [(view, target) for views, target in zip(images, classes, strict=True) for view in views]

    def loss_of(batch: list[tuple[Any, int]], _: np.random.Generator) -> Tensor:
        inputs, targets = zip(*batch, strict=True)
        return functional.cross_entropy(classifier(inputs), torch.tensor(targets, device=hardware.device()))

    for period, done in enumerate(range(0, options.epochs, options.drop_period)):
        recipe = loop.Recipe(
            epochs=min(options.drop_period, options.epochs - done),
            batch_size=options.batch_size,
            learning_rate=options.learning_rate * options.drop_factor**period,
            weight_decay=WEIGHT_DECAY,
            optimizer="sgd",
            schedule="constant",
        )
        loop.fit(classifier, items, loss_of, recipe, training, f"Period {period + 1}")
    return classifier
