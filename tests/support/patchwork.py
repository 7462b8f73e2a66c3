"""A quick plugin with all that a reviewer can change: a mask, clusters and a depth."""

import numpy as np

import burnnode as bn


class Patchwork(bn.Analyzer):
    """Its clusters are the picture's four quarters, and the top left one is the burn."""

    name, version, accepts = "patchwork", "1.0", {"photo"}

    def analyze(self, image):
        rows, columns = image.pixels.shape[:2]
        burn = np.zeros((rows, columns), bool)
        burn[: rows // 2, : columns // 2] = True
        tissues = [bn.Tissue.BURN, bn.Tissue.SKIN, bn.Tissue.SKIN, bn.Tissue.BACKGROUND]
        return bn.Result(
            segments=[bn.Segment(bn.BURN, burn)],
            findings=[bn.Finding("Burn depth", "superficial", {"superficial": 0.7, "full-thickness": 0.3})],
            regions=bn.Regions(np.array([[0, 1], [2, 3]]), tissues),
        )


@bn.hookimpl
def burnnode_analyzers():
    return [Patchwork]
