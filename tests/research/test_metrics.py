import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from burnnode.research import metrics
from burnnode.research.evaluation.bootstrap import estimate

seeded = settings(derandomize=True, max_examples=15, deadline=None)
seeds = st.integers(0, 2**16)


def classified(seed, images=40, classes=4):
    """Scores are rounded, so that they tie, and every class occurs."""
    rng = np.random.default_rng(seed)
    truth = np.arange(images) % classes
    return truth, rng.dirichlet(np.ones(classes), images).round(1), rng.integers(1, 4, images).astype(float)


@seeded
@given(seeds)
def test_overlap_agrees_with_scikit_learn(seed):
    truth, found = np.random.default_rng(seed).random((2, 200)) < [[0.3], [0.5]]
    assert metrics.overlap(truth, found) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, found),
            "sensitivity": reference.recall_score(truth, found),
            "specificity": reference.recall_score(~truth, ~found),
            "jaccard": reference.jaccard_score(truth, found),
            "dice": reference.f1_score(truth, found),
            "ppv": reference.precision_score(truth, found),
        }
    )


@pytest.mark.parametrize(("true", "found", "score"), [(0, 0, 1), (0, 3, 0), (3, 0, 0)])
def test_an_empty_mask_agrees_only_with_another(true, found, score):
    measures = metrics.overlap(np.arange(9) < true, np.arange(9) < found)
    assert measures["dice"] == measures["jaccard"] == measures["ppv"] == score
    assert np.isnan(measures["sensitivity"]) == (true == 0)


@seeded
@given(seeds)
def test_weighted_class_measures_agree_with_scikit_learn(seed):
    truth, scores, weights = classified(seed)
    ours = metrics.per_class(metrics.confusion_matrix(truth, scores, weights))
    expected = reference.precision_recall_fscore_support(
        truth, scores.argmax(axis=1), average=None, sample_weight=weights, zero_division=0
    )
    np.testing.assert_allclose([ours["precision"], ours["recall"], ours["f1"]], expected[:3])
    assert metrics.auc(truth == 1, scores[:, 1], weights) == pytest.approx(
        reference.roc_auc_score(truth == 1, scores[:, 1], sample_weight=weights)
    )


def test_no_answer_is_wrong_and_an_absent_class_is_not_averaged():
    scores = np.array([[0.9, 0.1, 0], [0, 0, 0], [0.2, 0.8, 0], [0.6, 0.4, 0]])
    assert metrics.class_summary(np.array([0, 0, 1, 1]), scores) == pytest.approx(
        {
            "precision": 0.75,
            "sensitivity": 0.5,
            "specificity": 0.75,
            "accuracy": 0.5,
            "f1": (1 / 2 + 2 / 3) / 2,
        }
    )


@pytest.mark.parametrize(("right", "error"), [(8, 0), (5, 0.3), (10, 0.2)])
def test_calibration_error_is_the_gap_between_score_and_accuracy(right, error):
    truth = (np.arange(11) >= right).astype(int)
    scores = np.array([[0.8, 0.2]] * 10 + [[0, 0]])
    assert metrics.calibration_error(truth, scores) == pytest.approx(error)


def mean_of(values, patients, seed=0):
    return estimate(lambda weights: {"mean": metrics.mean(values, weights)}, patients, seed)["mean"]


def test_interval_matches_the_standard_error_and_repeats_with_its_seed():
    values, patients = np.random.default_rng(0).normal(size=900), list(map(str, range(900)))
    found = mean_of(values, patients)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 30, rel=0.1)
    assert found == mean_of(values, patients) != mean_of(values, patients, seed=1)


def test_more_photos_of_the_same_patients_do_not_narrow_the_interval():
    values, patients = np.linspace(0, 1, 10), list("abcdefghij")
    assert dict(mean_of(np.tile(values, 20), patients * 20)) == pytest.approx(dict(mean_of(values, patients)))


def test_one_patient_has_no_interval():
    assert f"{mean_of(np.array([0.2, 0.4]), ['a', 'a'])}" == "0.300"
