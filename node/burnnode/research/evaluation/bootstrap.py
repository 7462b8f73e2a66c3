"""Confidence intervals that resample patients, since one patient's photos are not independent."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from burnnode.research.metrics import Floats

RESAMPLES = 2000
WEIGHTS_AT_ONCE = 1 << 20
PERCENTILES = (2.5, 97.5)


class Estimate(BaseModel):
    """A value with its 95% interval. None is what cannot be measured, such as one patient's interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        if self.value is None:
            return "-"
        spec = spec or ".3f"
        interval = "" if self.low is None else f" ({self.low:{spec}}-{self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"


def estimate[Key](
    measure: Callable[[Floats], Mapping[Key, Floats]], patients: Sequence[str], seed: int = 0
) -> dict[Key, Estimate]:
    """`measure` takes weights shaped (resamples, images), and gives each of its values per resample."""
    names, patient_of = np.unique(patients, return_inverse=True)
    rng = np.random.default_rng(seed)
    resampled = defaultdict(list)
    step = max(1, WEIGHTS_AT_ONCE // len(patients))
    for done in range(0, RESAMPLES, step):
        draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), min(step, RESAMPLES - done))
        for key, values in measure(draws[:, patient_of].astype(float)).items():
            resampled[key].append(values)
    return {
        key: _with_interval(value.item(), np.concatenate(resampled[key]), len(names))
        for key, value in measure(np.ones((1, len(patients)))).items()
    }


def _with_interval(value: float, resampled: Floats, patients: int) -> Estimate:
    if np.isnan(value):
        return Estimate()
    if patients == 1:
        return Estimate(value=value)
    low, high = np.nanpercentile(resampled, PERCENTILES)
    return Estimate(value=value, low=low, high=high)
