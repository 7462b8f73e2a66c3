import numpy as np

import burnnode as bn
from burnnode_plugins.tensor import Tensor


def loaded(**options):
    analyzer = Tensor(Tensor.Options(**options))
    analyzer.load()
    return analyzer


def burn_in(pixels, analyzer):
    (segment,) = analyzer.analyze(bn.Image(np.ascontiguousarray(pixels))).segments
    assert (segment.label, segment.mask.shape) == (bn.BURN, pixels.shape[:2])
    return segment.mask


def dice(one, other):
    total = one.sum() + other.sum()
    return 2 * (one & other).sum() / total if total else 1.0
