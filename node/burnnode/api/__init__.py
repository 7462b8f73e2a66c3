"""What a plugin author uses. Every name is also available as `burnnode.NAME`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from burnnode.api.analyzer import Analyzer, CannotAnalyze, Options, Unavailable, hookimpl
from burnnode.api.declaration import Code, Declaration
from burnnode.api.folds import patient_folds
from burnnode.api.image import Image, Kind, Mask, Pixels, Scale
from burnnode.api.model import Model
from burnnode.api.overlap import dice
from burnnode.api.result import (
    BURN,
    BURN_DEPTH,
    INDETERMINATE,
    WOUND,
    Finding,
    Measurement,
    Picture,
    Regions,
    Result,
    Segment,
    Summary,
)
from burnnode.api.training import CannotTrain, Example, Experiment, Progress, Tissue, Training

if TYPE_CHECKING:
    from burnnode.api.endoscopy import field_of_view, without_lettering
else:

    def __getattr__(name: str) -> Any:
        # These load OpenCV, which most commands do without.
        if name not in __all__:
            raise AttributeError(f"module 'burnnode.api' has no attribute {name!r}")
        return getattr(import_module("burnnode.api.endoscopy"), name)


__all__ = [
    "BURN",
    "BURN_DEPTH",
    "INDETERMINATE",
    "WOUND",
    "Analyzer",
    "CannotAnalyze",
    "CannotTrain",
    "Code",
    "Declaration",
    "Example",
    "Experiment",
    "Finding",
    "Image",
    "Kind",
    "Mask",
    "Measurement",
    "Model",
    "Options",
    "Picture",
    "Pixels",
    "Progress",
    "Regions",
    "Result",
    "Scale",
    "Segment",
    "Summary",
    "Tissue",
    "Training",
    "Unavailable",
    "dice",
    "field_of_view",
    "hookimpl",
    "patient_folds",
    "without_lettering",
]
