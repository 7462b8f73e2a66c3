"""Boundary Attention Mapping (Abdolahnejad et al., 2023): a network's coarse attention, made fine."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

import burnnode as bn
from burnnode_plugins.extra_data import ExtraOptions

SHIPPED_MODEL = Path(__file__).parent / "model"

Variant = Literal["improved", "paper", "gradcam"]


class BamOptions(bn.Options):
    model: Path = SHIPPED_MODEL
    """A folder made by `burnnode train bam`."""
    variant: Variant = "improved"
    """`paper` is the method as published, and `gradcam` its baseline. Both outline far less well."""


class BamTrainingOptions(ExtraOptions):
    preset: Literal["improved", "paper"] = "improved"
    """`paper` is the published recipe, EfficientNet-B7 in five folds, which needs a GPU."""
    backbone: str | None = None
    """Another of timm's EfficientNets or MobileNets than the preset's, such as efficientnet_b0.ra_in1k."""
    epochs: PositiveInt | None = None
    """Another number of passes over the photos than the preset's."""
    side: int | None = Field(None, ge=64, le=1024)
    """Another size of the network's square input than the preset's, in pixels."""


class Bam(bn.Analyzer):
    """Outlines burns and estimates their depth by Boundary Attention Mapping."""

    name, version, accepts = "bam", "2.0", frozenset({"photo"})
    fine_tunes, shipped_model = True, SHIPPED_MODEL
    Options = BamOptions
    TrainingOptions = BamTrainingOptions
    declaration = bn.Declaration(segments=[bn.BURN])

    def load(self) -> None:
        self.model = bn.Model.open(self.options.model, self.name)

        from burnnode_plugins.bam.predictor import Predictor

        self.predictor = Predictor(self.model, self.options.variant)

    def analyze(self, image: bn.Image) -> bn.Result:
        return self.predictor(image.pixels)

    @classmethod
    def train(cls, training: bn.Training) -> bn.Model:
        from burnnode_plugins.bam.training import train

        return train(training)


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Bam]
