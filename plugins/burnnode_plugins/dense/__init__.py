"""Burn outline and depth from one pass of a pretrained vision transformer."""

from pathlib import Path

from pydantic import DirectoryPath, PositiveInt

import burnnode as bn

SHIPPED_MODEL = Path(__file__).parent / "model"


class DenseOptions(bn.Options):
    model: Path = SHIPPED_MODEL
    """A folder made by `burnnode train dense`."""


class DenseTrainingOptions(bn.Options):
    negatives: DirectoryPath | None = None
    """A folder of JPEG or PNG pictures that hold no burn, such as endoscopy frames, rooms or healthy skin."""
    epochs: PositiveInt = 8
    """Passes over the views of the masked photos."""
    mask_views: PositiveInt = 1500
    """About how many augmented views to make of the masked photos in all; each gets from 1 to 12."""
    label_views: PositiveInt = 750
    """The same for the photos with a depth label."""


class Dense(bn.Analyzer):
    """Outlines burns and estimates their depth with a pretrained vision transformer."""

    name, version, accepts = "dense", "1.0", frozenset({"photo"})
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

    @classmethod
    def train(cls, training: bn.Training) -> bn.Model:
        from burnnode_plugins.dense.training import train

        return train(training)


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Dense]
