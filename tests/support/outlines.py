"""Loading a burn analyzer, and comparing its outlines."""

import numpy as np

import burnnode as bn
from burnnode.research.manifest import read_manifest
from tests.support.requirements import real_data


def loaded(kind, **options):
    analyzer = kind(kind.Options(**options))
    analyzer.load()
    return analyzer


def burn_in(pixels, analyzer):
    """The outline, which is empty if the analyzer gives none."""
    segments = analyzer.analyze(bn.Image(np.ascontiguousarray(pixels))).segments
    if not segments:
        return np.zeros(pixels.shape[:2], bool)
    (segment,) = segments
    assert segment.label in (bn.BURN, bn.WOUND)
    assert segment.mask.shape == pixels.shape[:2]
    return segment.mask


def mean_dice(outlines, traced):
    pairs = zip(outlines, traced, strict=True)
    return np.mean([bn.dice(found, tissues == bn.Tissue.BURN) for found, (_, tissues) in pairs])


def unseen(name):
    """The examples of a real set that no shipped model was trained on."""
    return [example for example in read_manifest(real_data(name) / "manifest.csv") if example.split == "val"]
