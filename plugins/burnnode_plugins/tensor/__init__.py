"""Burn outlines from colour tensors, texture and fuzzy clusters, after Cirillo et al. (2019).

`paper` is the method as printed, and `improved` the default. The modules beside them are the stages that
both use, and `training`, which learns one model for both.
"""

from pathlib import Path

import burnnode as bn
from burnnode_plugins.tensor.options import TensorOptions, TrainingOptions

SHIPPED_MODEL = Path(__file__).parent / "model"


class Tensor(bn.Analyzer):
    """Outlines burns by colour and texture, with no neural network (Cirillo et al. 2019)."""

    name, version, accepts = "tensor", "2.0", frozenset({"photo"})
    fine_tunes, shipped_model = True, SHIPPED_MODEL
    classifies = False
    Options = TensorOptions
    TrainingOptions = TrainingOptions
    declaration = bn.Declaration(segments=[bn.BURN])

    def load(self) -> None:
        from burnnode_plugins.tensor.improved import Improved
        from burnnode_plugins.tensor.paper import Paper

        self.model = bn.Model.open(self.options.model or SHIPPED_MODEL, self.name)
        variant = Paper if self.options.variant == "paper" else Improved
        self.method = variant(self.model, self.options)

    def analyze(self, image: bn.Image) -> bn.Result:
        found = self.method.segment(image.pixels)
        regions = bn.Regions(found.clusters.map, found.tissues.tolist())
        return bn.Result(segments=[bn.Segment(bn.BURN, found.burn)], regions=regions, doubt=found.doubt)

    @classmethod
    def train(cls, training: bn.Training) -> bn.Model:
        from burnnode_plugins.tensor.training import extend, train

        if start := training.options.extend:
            return extend(bn.Model.open(SHIPPED_MODEL if start == "shipped" else start, cls.name), training)
        return train(training)


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Tensor]
