"""What an analyzer returns. Each value is checked when it is made, so a mistake fails at its own line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from burnnode.api.image import Mask, Pixels, require_rgb
from burnnode.api.training import Tissue

BURN = "Burn"
WOUND = "Wound"  # an outline that is not taken for a burn
BURN_DEPTH = "Burn depth"
INDETERMINATE = "indeterminate"

MAX_NAME_LENGTH = 64  # DICOM's LO, which holds segment labels and code meanings
MAX_CODE_LENGTH = 16  # DICOM's SH, which holds code values
MAX_ITEMS = 255


@dataclass(frozen=True, eq=False)
class Segment:
    """A region: `mask` is boolean (or 0 and 1) and has the image's rows and columns."""

    label: str
    mask: Mask

    def __post_init__(self) -> None:
        require_name(self.label, "a segment's label")
        mask = np.asarray(self.mask)
        if mask.ndim != 2:
            raise ValueError(f'mask "{self.label}" has shape {mask.shape}; it must be (rows, columns)')
        if mask.dtype != np.bool_ and not ((mask == 0) | (mask == 1)).all():
            raise ValueError(f'mask "{self.label}" holds values other than 0 and 1; threshold it first')
        object.__setattr__(self, "mask", mask.astype(np.bool_, copy=False))


@dataclass(frozen=True)
class Measurement:
    """A number with a UCUM unit ("%", "mm", "1"). The node measures each segment's area itself."""

    name: str
    value: float
    unit: str = "1"

    def __post_init__(self) -> None:
        require_name(self.name, "a measurement's name")
        require_name(self.unit, f'the unit of "{self.name}"', MAX_CODE_LENGTH)
        object.__setattr__(self, "value", _finite(self.value, f'measurement "{self.name}"'))


@dataclass(frozen=True)
class Finding:
    """A conclusion such as a class, or `INDETERMINATE`, with a score from 0 to 1 for each possible value."""

    name: str
    value: str
    scores: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_name(self.name, "a finding's name")
        if isinstance(self.value, int | np.integer | np.str_):
            object.__setattr__(self, "value", str(self.value))
        require_name(self.value, f'the value of "{self.name}"')
        if not hasattr(self.scores, "items"):
            raise TypeError(f'the scores of "{self.name}" must be a dict from each value to its score')
        scores = {str(key): _finite(score, f'score "{key}"') for key, score in self.scores.items()}
        for key, score in scores.items():
            require_name(key, f'a score\'s key in "{self.name}"')
            if not 0 <= score <= 1:
                raise ValueError(f'score "{key}" of "{self.name}" is {score}; scores run from 0 to 1')
        object.__setattr__(self, "scores", scores)


@dataclass(frozen=True, eq=False)
class Picture:
    """An RGB illustration of any size, which the node publishes as a Secondary Capture."""

    label: str
    pixels: Pixels

    def __post_init__(self) -> None:
        require_name(self.label, "a picture's label")
        require_rgb(self.pixels, f'picture "{self.label}"')


@dataclass(frozen=True, eq=False)
class Regions:
    """Clusters that a reviewer can move between burn, skin and background with a click.

    `numbers` covers the whole image at any resolution, and each of its values is an index into `tissues`.
    """

    numbers: NDArray[np.integer]
    tissues: Sequence[Tissue]

    def __post_init__(self) -> None:
        object.__setattr__(self, "tissues", [Tissue(tissue) for tissue in self.tissues])
        _freeze_lists(self, tissues=Tissue)
        numbers = np.asarray(self.numbers)
        if numbers.ndim != 2 or not numbers.size or not np.issubdtype(numbers.dtype, np.integer):
            raise ValueError(
                f"regions must be integers of shape (rows, columns), not {numbers.dtype} {numbers.shape}"
            )
        if numbers.min() < 0 or numbers.max() >= len(self.tissues):
            raise ValueError(
                f"regions are numbered {numbers.min()} to {numbers.max()} but have "
                f"{len(self.tissues)} tissues; number them from 0, and give each one a tissue"
            )
        object.__setattr__(self, "numbers", numbers.astype(np.uint8, copy=False))


@dataclass(frozen=True, eq=False)
class Result:
    """All that was found in one image. Empty, or with only empty masks, it means "nothing outlined".

    `heat_map` runs from 0 to 1 and covers the whole image at any resolution. `doubt` runs from 0 to 1,
    and puts results in order for review: for an outline, give 1 minus the Dice that you expect of it.
    """

    segments: Sequence[Segment] = ()
    measurements: Sequence[Measurement] = ()
    findings: Sequence[Finding] = ()
    heat_map: NDArray[np.floating] | None = None
    pictures: Sequence[Picture] = ()
    notes: Sequence[str] = ()
    regions: Regions | None = None
    doubt: float | None = None

    def __post_init__(self) -> None:
        _freeze_lists(
            self, segments=Segment, measurements=Measurement, findings=Finding, pictures=Picture, notes=str
        )
        labels = [segment.label for segment in self.segments]
        if len(set(labels)) < len(labels):
            raise ValueError(f"segments must have different labels, not {labels}")
        if not isinstance(self.regions, Regions | None):
            raise TypeError("regions must be a burnnode.Regions(numbers, tissues)")
        if self.doubt is not None and not 0 <= self.doubt <= 1:
            raise ValueError(f"doubt is {self.doubt}; it runs from 0 to 1")
        if self.heat_map is not None:
            heat = np.asarray(self.heat_map, dtype=np.float32)
            if heat.ndim != 2 or not heat.size or not 0 <= heat.min() <= heat.max() <= 1:
                raise ValueError("a heat map must have shape (rows, columns) and values from 0 to 1")
            object.__setattr__(self, "heat_map", heat)


@dataclass(frozen=True)
class Summary:
    """One conclusion for several images. `key_images` indexes the results whose pictures to show."""

    findings: Sequence[Finding] = ()
    measurements: Sequence[Measurement] = ()
    notes: Sequence[str] = ()
    key_images: Sequence[int] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "key_images", [int(index) for index in self.key_images])
        _freeze_lists(self, findings=Finding, measurements=Measurement, notes=str, key_images=int)


def require_name(text: str, what: str, limit: int = MAX_NAME_LENGTH) -> None:
    if not isinstance(text, str) or not text.strip() or not text.isprintable() or "\\" in text:
        raise ValueError(f"{what} must be one line of text without a backslash, not {text!r}")
    if len(text.encode()) > limit:
        raise ValueError(f"{what} is longer than DICOM's {limit} characters: {text!r}")


def _finite(number: float, what: str) -> float:
    if not math.isfinite(number):
        raise ValueError(f"{what} is {number}; it must be a finite number")
    return float(number)


def _freeze_lists(owner: object, **item_types: type) -> None:
    for name, item_type in item_types.items():
        items = getattr(owner, name)
        if not isinstance(items, list | tuple) or not all(isinstance(item, item_type) for item in items):
            raise TypeError(f"{name} must be a list of {item_type.__name__}")
        if len(items) > MAX_ITEMS:
            raise ValueError(f"{len(items)} {name} are more than the {MAX_ITEMS} that a result can hold")
        object.__setattr__(owner, name, tuple(items))
