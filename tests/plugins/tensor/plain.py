"""The paper, stage by stage, in plain library calls: the oracle for the quick stages, and their baseline."""

import numpy as np
import tensorly
from scipy import ndimage
from skfuzzy.cluster import cmeans
from skimage import color, feature, morphology
from tensorly.decomposition import tucker

import burnnode as bn
from burnnode_plugins.tensor.fuzzy_clusters import initial_centres, memberships, sample_of

ANGLES = [0, np.pi / 4, np.pi / 2, 3 * np.pi / 4]
PROPERTIES = ["contrast", "homogeneity", "correlation", "energy"]


def to_cielab(pixels):
    return list(color.rgb2lab(pixels).transpose(2, 0, 1))


def padded_spectrum(plane):
    rows, columns = (2 * side for side in plane.shape)
    radii = np.hypot(np.fft.fftfreq(rows)[:, None] * rows, np.fft.fftfreq(columns) * columns)
    return np.fft.fft2(plane, (rows, columns)), radii


def cut_off(spectrum, radii):
    power = np.abs(spectrum) ** 2
    low, high = 0, int(radii.max()) + 1
    while high - low > 1:
        middle = (low + high) // 2
        if power[radii <= middle].sum() >= 0.99 * power.sum():
            high = middle
        else:
            low = middle
    return high


def low_pass(plane):
    spectrum, radii = padded_spectrum(plane)
    gain = np.exp(-(radii**2) / (2 * cut_off(spectrum, radii) ** 2))
    return np.fft.ifft2(spectrum * gain).real[: plane.shape[0], : plane.shape[1]]


def colour_tensors(levels):
    lightness, a, b = np.meshgrid(*levels, indexing="ij")
    background = (a < 0) | (b < 0) | (lightness <= 10)
    squared_length = np.where(background, 1, lightness**2 + a**2 + b**2)
    return [np.where(background, 0, lightness / squared_length * chroma) for chroma in (a - b, a + b)]


def tucker_sources(lab):
    whole = [np.rint(plane).astype(int) for plane in lab]
    levels = [np.arange(plane.min(), plane.max() + 1) for plane in whole]
    rank = [max(1, int(kept.sum())) for kept in (levels[0] > 10, levels[1] >= 0, levels[2] >= 0)]
    cells = tuple(plane - plane.min() for plane in whole)
    return [tensorly.tucker_to_tensor(tucker(table, rank))[cells] for table in colour_tensors(levels)]


def block_features(source):
    grey = ((source - source.min()) / max(np.ptp(source), 1e-6) * 8).clip(0, 7).astype(np.uint8)
    features = np.empty((5, source.shape[0] // 5, source.shape[1] // 5))
    for row, column in np.ndindex(features.shape[1:]):
        block = np.s_[5 * row : 5 * row + 5, 5 * column : 5 * column + 5]
        matrices = feature.graycomatrix(grey[block], [1], ANGLES, levels=8, normed=True)
        texture = [feature.graycoprops(matrices, name).mean() for name in PROPERTIES]
        features[:, row, column] = [source[block].mean(), *texture]
    return features


def cluster(features):
    """From the same start as the quick stage, since fuzzy c-means has many local optima."""
    blocks = features.reshape(len(features), -1)
    start = memberships(blocks, initial_centres(sample_of(blocks)))
    centres, belonging = cmeans(blocks, 20, 2, 1e-3, 100, init=start)[:2]
    return centres, belonging.argmax(axis=0).reshape(features.shape[1:])


def close(burn, fill_holes=False):
    closed = morphology.closing(burn, morphology.disk(2), mode="ignore")
    return ndimage.binary_fill_holes(closed) if fill_holes else closed


def segment(pixels, model):
    """The burn in a photo whose sides are multiples of 5."""
    sources = tucker_sources([low_pass(plane) for plane in to_cielab(pixels)])
    centres, clusters = cluster(np.concatenate([block_features(source) for source in sources]))
    nearest = np.linalg.norm(centres[:, None] - model.arrays["tucker.centres"], axis=2).argmin(axis=1)
    blocks = close(model.arrays["tucker.tissues"][nearest][clusters] == bn.Tissue.BURN)
    return np.kron(blocks, np.ones((5, 5), bool))
