"""The classification heads: what a picture shows, whether a wound is a burn, and how deep it is."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.dense.encoder import BLOCK_FEATURES, FEATURES

OF_PICTURE = np.s_[..., :FEATURES]
OF_BURN = np.s_[..., FEATURES:]
OF_BURN_LAST_BLOCK = np.s_[..., -BLOCK_FEATURES:]
MIN_SIMILARITY = 0.45  # burns score about 0.8, and flowers, food and buildings about 0.2


@dataclass(frozen=True, eq=False)
class Head:
    """Arrays that a model holds under the head's name."""

    @classmethod
    def of(cls, model: bn.Model) -> Self | None:
        """None if the model had no pictures to learn it from."""
        names = [f"{cls.__name__.lower()}.{field.name}" for field in fields(cls)]
        return cls(*(model.arrays[name] for name in names)) if names[0] in model.arrays else None

    def arrays(self) -> Mapping[str, NDArray]:
        return {f"{type(self).__name__.lower()}.{name}": array for name, array in vars(self).items()}


@dataclass(frozen=True, eq=False)
class Linear(Head):
    weight: NDArray
    bias: NDArray

    def logits(self, embeddings: NDArray) -> NDArray:
        return (embeddings @ self.weight.T + self.bias)[..., 0]

    def probability(self, embedding: NDArray) -> float:
        return float(torch.tensor(self.logits(embedding)).sigmoid())


class Endoscopy(Linear):
    def __call__(self, embedding: NDArray) -> float:
        """The probability that the view is from inside the body."""
        return self.probability(embedding[OF_PICTURE])


class OtherWound(Linear):
    def __call__(self, embedding: NDArray) -> bool:
        """Whether the wound is plainly unlike a burn. The bias holds the margin."""
        return bool(self.logits(embedding) > 0)


@dataclass(frozen=True, eq=False)
class Presence(Linear):
    typical_burns: NDArray

    def __call__(self, embedding: NDArray) -> float:
        """The probability of a wound, or 0 for an embedding that is far from every typical burn."""
        similarity = (_unit(self.typical_burns) @ _unit(embedding[OF_BURN_LAST_BLOCK])).max()
        return self.probability(embedding) if similarity >= MIN_SIMILARITY else 0.0


@dataclass(frozen=True, eq=False)
class Depth(Head):
    """Kernel logistic regression: logits are weighted sums of an RBF kernel at landmarks."""

    mean: NDArray
    scale: NDArray
    landmarks: NDArray
    weight: NDArray
    bias: NDArray

    def __call__(self, embeddings: NDArray) -> NDArray:
        """Logits, a row for each embedding."""
        return self.rbf_kernel(embeddings) @ self.weight.T + self.bias

    def rbf_kernel(self, embeddings: NDArray) -> NDArray:
        return rbf_kernel((embeddings[OF_BURN] - self.mean) / self.scale, self.landmarks)


def rbf_kernel(points: NDArray, landmarks: NDArray) -> NDArray:
    """A Gaussian of each distance. scipy's `cdist` would add a tenth of a second to every start."""
    a, b = points.astype(np.float64), landmarks.astype(np.float64)
    return np.exp(a @ b.T - (np.vecdot(a, a)[:, None] + np.vecdot(b, b)) / 2)


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
