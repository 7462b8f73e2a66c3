"""The method as Cirillo et al. (2019) print it: their figure 2, at the photo's own resolution."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial.distance import cdist

import burnnode as bn
from burnnode_plugins.tensor import merging
from burnnode_plugins.tensor.cielab import Plane, to_cielab
from burnnode_plugins.tensor.fuzzy_clusters import Clusters, cluster
from burnnode_plugins.tensor.glcm import BLOCK, block_features
from burnnode_plugins.tensor.options import Source, TensorOptions
from burnnode_plugins.tensor.paper.gaussian_filter import low_pass
from burnnode_plugins.tensor.paper.morphology import close
from burnnode_plugins.tensor.paper.sources import sources


class Paper:
    def __init__(self, model: bn.Model, options: TensorOptions) -> None:
        self.options = options
        self.centres = model.arrays[f"{options.source}.centres"]
        self.tissues = model.arrays[f"{options.source}.tissues"]

    def segment(self, pixels: bn.Pixels) -> merging.Segmentation:
        clusters = find_clusters(list(filtered_cielab(pixels)), self.options.source, self.options.rank)
        tissues = self.tissues[cdist(clusters.centres, self.centres).argmin(axis=1)]  # the nearest one's
        blocks = close((tissues == bn.Tissue.BURN)[clusters.map], fill_holes=self.options.fill_holes)
        rows, columns = pixels.shape[:2]
        burn = blocks.repeat(BLOCK, axis=1)[:, :columns].repeat(BLOCK, axis=0)[:rows]
        return merging.Segmentation(burn, clusters, tissues)


def filtered_cielab(pixels: bn.Pixels) -> Iterator[Plane]:
    return map(low_pass, to_cielab(whole_blocks(pixels)))


def find_clusters(lab: list[Plane], source: Source, rank: int | None) -> Clusters:
    return cluster(np.concatenate([block_features(image) for image in sources(lab, source, rank)]))


def whole_blocks(image: bn.Pixels) -> bn.Pixels:
    """Repeat the last row and column until the blocks fit."""
    below, beside = (-side % BLOCK for side in image.shape[:2])
    return np.asarray(cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE), np.uint8)
