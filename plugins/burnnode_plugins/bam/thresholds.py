"""Section 2.3.2: of the values where Gaussian components meet, the one whose mask best overlaps attention."""

import numpy as np
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

import burnnode as bn

COMPONENTS = 4  # the paper gives no number; its figure 4 has a third threshold
QUANTILES = 512
STEPS = 1024


def best_threshold(values: NDArray[np.float32], attended: bn.Mask) -> float:
    """`values` are a BAM map's pixels, and `attended` says which of them the coarse mask holds."""

    def jaccard(threshold: float) -> float:
        above = values > threshold
        return int((above & attended).sum()) / max(1, int((above | attended).sum()))

    return float(max(decision_boundaries(values), key=jaccard, default=values.mean()))


def decision_boundaries(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """Where the likeliest component changes; none if the values are all alike."""
    # Evenly spaced quantiles have the distribution of all the pixels, in a hundredth of the size.
    sample = np.sort(values)[((np.arange(QUANTILES) + 0.5) * len(values) / QUANTILES).astype(int)].astype(
        float
    )
    parts = sample.reshape(COMPONENTS, -1)
    mixture = GaussianMixture(
        COMPONENTS,
        covariance_type="spherical",
        weights_init=np.full(COMPONENTS, 1 / COMPONENTS),
        means_init=parts.mean(axis=1, keepdims=True),
        precisions_init=1 / (parts.var(axis=1) + 1e-6),
        random_state=0,
    ).fit(sample[:, None])
    steps = np.linspace(sample[0], sample[-1], STEPS)
    return steps[1:][np.diff(mixture.predict(steps[:, None])) != 0]
