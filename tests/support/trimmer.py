"""A quick plugin to fine-tune. Its model is the number of rows that it wrongly cuts from a red patch."""

from pathlib import Path

import burnnode as bn
from tests.support.moody import Moody


class Trimmer(Moody):
    name, fine_tunes = "trimmer", True

    class Options(bn.Options):
        model: Path

    class TrainingOptions(bn.Options):
        more: int = 0
        """Added to the starting model's rows."""

    def load(self):
        self.model = bn.Model.open(self.options.model, self.name)

    def analyze(self, image):
        mask = super().analyze(image).segments[0].mask
        mask[: 8 + self.model.settings["rows"]] = False
        return bn.Result(segments=[bn.Segment(bn.BURN, mask)])

    @classmethod
    def train(cls, training):
        rows = training.start.settings["rows"] if training.start else 0
        return bn.Model(cls.name, {"rows": rows + training.options.more}, {})


@bn.hookimpl
def burnnode_analyzers():
    return [Trimmer]
