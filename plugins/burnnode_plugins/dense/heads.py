"""What is said of a picture as a whole: whether it holds a burn, and how deep."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

import burnnode as bn
from burnnode_plugins.dense.encoder import BLOCK_FEATURES, FEATURES, Encoded

OF_BURN = np.s_[..., FEATURES:]
OF_BURN_LAST_BLOCK = np.s_[..., -BLOCK_FEATURES:]
MIN_LIKENESS = 0.45  # burns score about 0.8, and flowers, food and buildings about 0.2


def describe(encoded: Encoded, first_guess: torch.Tensor) -> NDArray[np.float32]:
    """The class tokens, then the mean features of the likeliest burn.

    The first guess is softer than the last, and still points somewhere when a burn is faint.
    """
    burn = first_guess.log_softmax(0)[bn.Tissue.BURN].flatten().softmax(0)
    pooled = burn @ encoded["patches"].flatten(0, 1).cpu().float()
    return torch.cat([encoded["summary"].cpu().float(), pooled]).numpy()


@dataclass(frozen=True, eq=False)
class Head:
    """Arrays that a model holds under the head's name."""

    @classmethod
    def of(cls, model: bn.Model) -> Self:
        return cls(*(model.arrays[f"{cls.__name__.lower()}.{field.name}"] for field in fields(cls)))

    def arrays(self) -> Mapping[str, NDArray]:
        return {f"{type(self).__name__.lower()}.{name}": array for name, array in vars(self).items()}


@dataclass(frozen=True, eq=False)
class Presence(Head):
    weight: NDArray
    bias: NDArray
    typical_burns: NDArray

    def __call__(self, description: NDArray) -> float:
        """The probability of a burn. No set of negatives covers the world, so what is like no burn gets 0."""
        likeness = 1 - cdist([description[OF_BURN_LAST_BLOCK]], self.typical_burns, "cosine").min()
        return float(expit(self.weight @ description + self.bias)[0]) if likeness >= MIN_LIKENESS else 0.0


@dataclass(frozen=True, eq=False)
class Depth(Head):
    """Kernel logistic regression: logits are weighted sums of nearness to landmarks."""

    mean: NDArray
    scale: NDArray
    landmarks: NDArray
    weight: NDArray
    bias: NDArray

    def __call__(self, descriptions: NDArray) -> NDArray:
        """Logits, a row for each description."""
        points = (descriptions[OF_BURN] - self.mean) / self.scale
        return nearness(points, self.landmarks) @ self.weight.T + self.bias


def nearness(points: NDArray, landmarks: NDArray) -> NDArray:
    return np.exp(-cdist(points, landmarks, "sqeuclidean") / 2)
