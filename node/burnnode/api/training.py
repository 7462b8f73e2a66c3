"""What an analyzer is given to learn from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from burnnode.api.image import Image

if TYPE_CHECKING:
    from burnnode.api.model import Model


class CannotTrain(Exception):
    """The data or the options do not allow training. Say what is missing."""


class Tissue(IntEnum):
    """The values in an example's mask."""

    BACKGROUND = 0
    SKIN = 1
    BURN = 2
    NOT_BURN = 3  # the rest of a binary mask, which does not tell skin from background


@dataclass(frozen=True, eq=False)
class Example:
    """One row of a manifest. Files are read on demand, so a large set need not fit in memory.

    `read_mask` gives `Tissue` values on the image's grid. `columns` holds the row's other columns.
    """

    path: Path
    patient: str
    read_image: Callable[[], Image]
    read_mask: Callable[[], NDArray[np.uint8]] | None = None
    label: str | None = None
    split: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


class Progress(Protocol):
    def track[T](self, items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
        """Yield the items while showing how many are done."""

    def say(self, message: str) -> None:
        """Show one line, such as an epoch's score."""


@dataclass(frozen=True)
class Training:
    """No patient is in both `examples` and `validation`.

    `checkpoints` is a folder that outlives an interruption and is kept only for the same data, options
    and seed: save progress there, and resume from what it holds.

    `start` is the model that `train --from` names. Keep of it whatever the examples do not teach.
    """

    examples: Sequence[Example]
    validation: Sequence[Example]
    options: Any
    seed: int
    checkpoints: Path
    progress: Progress
    start: Model | None = None


@dataclass(frozen=True)
class Experiment:
    """One row of a study's table. `settings` are JSON values to search among, with the cheapest first.

    `score` learns from a fold's `examples` with one setting, and gives class scores for each of its
    `validation` examples. It may add to `remarks`, which are shown beside the row.
    """

    table: str
    name: str
    settings: Sequence[Mapping[str, Any]]
    score: Callable[[Mapping[str, Any], Training], Sequence[Mapping[str, float]]]
    remarks: Sequence[str] = ()
