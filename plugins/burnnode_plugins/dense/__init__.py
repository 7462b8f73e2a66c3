"""Burn outline and depth from one pass of a pretrained vision transformer."""

from pathlib import Path

from pydantic import PositiveInt

import burnnode as bn
from burnnode_plugins.extra_data import ExtraOptions

SHIPPED_MODEL = Path(__file__).parent / "model"


class DenseOptions(bn.Options):
    model: Path = SHIPPED_MODEL
    """A folder made by `burnnode train dense`."""


class DenseTrainingOptions(ExtraOptions):
    epochs: PositiveInt = 12
    """Rounds of learning to outline, each on new views."""
    mask_views: PositiveInt = 1500
    """Views in an epoch; at most 12 for each masked photo."""
    label_views: PositiveInt = 2250
    """About how many views to make of the photos with a depth label; each gets from 1 to 12."""


class Dense(bn.Analyzer):
    """Outlines burns and estimates their depth with a pretrained vision transformer."""

    name, version, accepts = "dense", "2.0", frozenset({"photo"})
    fine_tunes, shipped_model = True, SHIPPED_MODEL
    Options = DenseOptions
    TrainingOptions = DenseTrainingOptions
    declaration = bn.Declaration(segments=[bn.BURN])

    def load(self) -> None:
        self.model = bn.Model.open(self.options.model, self.name)

        from burnnode_plugins.dense.predictor import Predictor

        self.predictor = Predictor(self.model)

    def analyze(self, image: bn.Image) -> bn.Result:
        return self.predictor(image.pixels)

    def kind_of(self, image: bn.Image) -> bn.Kind | None:
        return self.predictor.kind_of(image.pixels)

    @classmethod
    def train(cls, training: bn.Training) -> bn.Model:
        from burnnode_plugins.dense.training import train

        return train(training)


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Dense]
