"""The images that texture is taken from: the paper's own pair, and the three that it is compared with."""

from collections.abc import Sequence

import numpy as np

from burnnode_plugins.tensor import tucker
from burnnode_plugins.tensor.cielab import Plane
from burnnode_plugins.tensor.colour_tensors import colour_tensors, levels_in, to_images
from burnnode_plugins.tensor.options import Source

SAMPLE_SIZE = 4000
LAB_UNIT = 100  # brings CIELab to the size of the tensors' values and of the texture features


def sources(lab: Sequence[Plane], source: Source, rank: int | None) -> list[Plane]:
    if source == "tucker":
        levels = levels_in(lab)
        return to_images([tucker.estimate(table, rank) for table in colour_tensors(levels)], levels, lab)
    colours = np.stack(lab) / np.float32(LAB_UNIT)
    return list(colours) if source == "cielab" else _components(colours, source)


def _components(colours: Plane, source: Source) -> list[Plane]:
    """Two components of the photo's colours. Both rise with a*, the first more, so that photos compare."""
    from sklearn.decomposition import PCA, FastICA  # a second's import, which no other source needs

    random = np.random.default_rng(0)
    sample = random.choice(colours.reshape(3, -1).T, SAMPLE_SIZE).astype(np.float64)
    sample += random.uniform(-0.5, 0.5, sample.shape) / LAB_UNIT  # a grey photo has only one component
    method = PCA(2) if source == "pca" else FastICA(2, algorithm="deflation", random_state=0)
    redness = np.corrcoef(method.fit_transform(sample).T, sample[:, 1])[-1, :-1]
    axes = method.components_ / np.linalg.norm(method.components_, axis=1, keepdims=True)
    axes = (axes * np.copysign(1, redness)[:, None])[np.argsort(-np.abs(redness))]
    return list(np.tensordot(axes.astype(np.float32), colours, axes=1))
