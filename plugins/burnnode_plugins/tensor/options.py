"""What `--option` can set, for analysis and for training."""

from pathlib import Path
from typing import Any, Literal

from pydantic import DirectoryPath, PositiveInt, model_validator

import burnnode as bn
from burnnode_plugins.extra_data import ExtraOptions

Source = Literal["tucker", "cielab", "pca", "ica"]


class TensorOptions(bn.Options):
    variant: Literal["ours", "paper"] = "ours"
    """The improved method, or the method as printed."""
    model: Path | None = None
    """A folder made by `burnnode train tensor`, in place of the shipped model."""
    source: Source = "tucker"
    """What texture is taken from: the colour tensors, or a comparison, which implies `variant=paper`."""
    rank: PositiveInt | None = None
    """Tucker components kept in each mode. By default `paper` keeps all, and `ours` as it was trained."""
    fill_holes: bool = False
    """Count whatever a burn encloses as burn."""

    @model_validator(mode="before")
    @classmethod
    def _compare_as_printed(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("source", "tucker") == "tucker":
            return given
        if given.get("variant") == "ours":
            raise ValueError("variant=ours has only source=tucker; the other sources need variant=paper")
        return {"variant": "paper", **given}


class TrainingOptions(ExtraOptions):
    rank: PositiveInt = 12
    """Tucker components that the improved variant keeps in each mode."""
    extend: Literal["shipped"] | DirectoryPath | None = None
    """`shipped` or a model's folder. The masked photos only join its reference centres for variant=paper."""
