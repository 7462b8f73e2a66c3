import numpy as np
import pytest
from scipy.special import softmax

import burnnode as bn
from burnnode_plugins.neural import calibration


def test_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 1.5, (3000, 3))
    labels = [rng.choice(3, p=scores) for scores in softmax(honest, axis=1)]
    assert calibration.fit_temperature(4 * honest, labels) == pytest.approx(4, rel=0.1)


def test_a_few_right_answers_do_not_prove_certainty():
    temperature = calibration.fit_temperature(9 * np.eye(3), [0, 1, 2])
    assert calibration.finding("Depth", "abc", [9, 0, 0], temperature).scores["a"] < 0.7


@pytest.mark.parametrize(
    ("scores", "value"),
    [([0.1, 0.8, 0.1], "b"), ([0.45, 0.28, 0.27], bn.INDETERMINATE), ([0.7, 0.29, 0.01], bn.INDETERMINATE)],
)
def test_a_doubtful_class_is_indeterminate_and_keeps_its_scores(scores, value):
    finding = calibration.finding("Depth", "abc", np.log(scores))
    assert finding.value == value
    assert list(finding.scores.values()) == pytest.approx(scores)


def test_stated_classes_are_right_often_enough_on_other_examples():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 3))
    labels = np.array([rng.choice(3, p=scores) for scores in softmax(logits, axis=1)])
    min_score = calibration.fit_min_score(logits[:2000], labels[:2000], 1)
    stated = softmax(logits[2000:], axis=1).max(axis=1) >= min_score
    assert 0.85 < (logits.argmax(axis=1) == labels)[2000:][stated].mean() < 0.91


def test_a_few_right_answers_do_not_lower_the_threshold():
    assert calibration.fit_min_score(np.eye(3), [0, 1, 2], 1) == calibration.ACCURACY
