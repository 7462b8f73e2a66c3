"""What a plugin author uses. Every name is also available as `burnnode.NAME`."""

from burnnode.api.analyzer import Analyzer, CannotAnalyze, Options, Unavailable, hookimpl
from burnnode.api.declaration import Code, Declaration
from burnnode.api.image import Image, Kind, Mask, Pixels, Scale
from burnnode.api.model import Model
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
    "hookimpl",
]
