import numpy as np

import burnnode as bn
from burnnode_plugins.bam import Bam
from tests.plugins.tensor.scoring import dice

__all__ = ["burn_in", "dice", "loaded"]


def loaded(**options):
    analyzer = Bam(Bam.Options(**options))
    analyzer.load()
    return analyzer


def burn_in(pixels, analyzer):
    segments = analyzer.analyze(bn.Image(pixels)).segments
    return segments[0].mask if segments else np.zeros(pixels.shape[:2], bool)
