import numpy as np
import pytest

from burnnode.research.evaluation.comparison import difference


def compared(gain, patients, seed=0):
    """The images differ far more from each other than the two runs do."""
    rng = np.random.default_rng(seed)
    baseline = rng.uniform(0.2, 0.9, len(patients))
    return difference(baseline + rng.normal(gain, 0.02, len(patients)), baseline, list(patients), 0)


@pytest.mark.parametrize(("gain", "verdict"), [(0.03, "better"), (-0.03, "worse")])
def test_pairing_finds_a_small_steady_difference(gain, verdict):
    found = compared(gain, range(15))
    assert found.verdict == verdict
    assert found.change.low < gain < found.change.high


def test_equal_models_seldom_get_a_verdict():
    verdicts = [compared(0, range(10), seed).verdict for seed in range(100)]
    assert verdicts.count("no clear difference") >= 85


@pytest.mark.parametrize("patients", ["a" * 20, "abc" * 20])
def test_many_images_of_few_patients_give_no_verdict(patients):
    assert str(compared(0.1, patients)).endswith("too few patients to tell")
