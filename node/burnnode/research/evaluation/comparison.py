"""Two runs on the same images, compared image by image."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from burnnode.research import metrics
from burnnode.research.evaluation.bootstrap import Estimate, estimate
from burnnode.research.splits import head_count

MIN_PATIENTS = 10  # with fewer, a bootstrap interval is much too narrow

Verdict = Literal["better", "worse", "no clear difference", "too few patients to tell"]


class Difference(BaseModel):
    """A mean that is better when higher. `change` is `value` minus `baseline`."""

    images: int
    patients: int
    value: float
    baseline: float
    change: Estimate
    verdict: Verdict

    def __str__(self) -> str:
        change = self.change
        interval = (
            "no interval" if change.low is None else f"95% interval {change.low:+.3f} to {change.high:+.3f}"
        )
        return (
            f"{self.value:.3f} against {self.baseline:.3f}, a difference of {change.value:+.3f} ({interval}) "
            f"on {head_count(self.images, self.patients)}: {self.verdict}"
        )


def difference(
    values: Sequence[float], baseline: Sequence[float], patients: Sequence[str], seed: int
) -> Difference:
    """Each resample holds the same patients for both runs, so how hard an image is cancels out."""
    changes = np.subtract(values, baseline, dtype=float)
    change = estimate(lambda weights: {0: metrics.mean(changes, weights)}, patients, seed)[0]
    verdict: Verdict = "no clear difference"
    if len(set(patients)) < MIN_PATIENTS or change.low is None or change.high is None:
        verdict = "too few patients to tell"
    elif change.low > 0:
        verdict = "better"
    elif change.high < 0:
        verdict = "worse"
    return Difference(
        images=len(changes),
        patients=len(set(patients)),
        value=float(np.mean(values)),
        baseline=float(np.mean(baseline)),
        change=change,
        verdict=verdict,
    )
