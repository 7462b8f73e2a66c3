import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from burnnode_plugins.tensor.improved.boosting import FOLDS, BoostedTrees, Samples


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    features = rng.integers(0, 2, (6, 900)).astype(np.float32)  # two values, so that scaling loses nothing
    truth = features[0] * features[1] + features[2] + rng.normal(0, 0.5, 900) > 0.8
    return Samples(features, truth, np.arange(900) % FOLDS)


@pytest.mark.parametrize("fold", range(FOLDS))
def test_arrays_predict_as_scikit_learn_does_without_that_fold(samples, fold):
    stored = BoostedTrees.fit(samples, depth=5, max_iter=20).to_arrays("burn")
    others = samples.folds != fold
    booster = HistGradientBoostingClassifier(max_depth=5, max_leaf_nodes=None, max_iter=20)
    booster.fit(samples.features.T[others], samples.target[others])
    odds = BoostedTrees.from_arrays(stored, "burn").predict(samples.features, fold)
    np.testing.assert_allclose(odds, booster.decision_function(samples.features.T), atol=1e-5)


@pytest.mark.parametrize("answer", [False, True])
def test_one_class_is_predicted_as_that_class(samples, answer):
    booster = BoostedTrees.fit(samples._replace(target=np.full(900, answer)), depth=3, max_iter=2)
    assert ((booster.predict(samples.features) > 0) == answer).all()


def test_refitting_learns_a_correction_and_keeps_what_it_does_not_reach():
    features = np.tile(np.float32([0, 1]), (1, 450))
    samples = Samples(features, features[0] > 0, np.arange(900) % FOLDS)
    before = BoostedTrees.fit(samples, depth=2, max_iter=20)
    correction = Samples(np.zeros((1, 90), np.float32), np.ones(90, bool), np.arange(90) % FOLDS)
    after = before.refit(correction, prior=50)
    assert before.predict(features)[0] < 0 < after.predict(features)[0]
    assert after.predict(features)[1] == before.predict(features)[1]


def test_features_added_after_fitting_are_ignored(samples):
    trees = BoostedTrees.fit(samples, depth=3, max_iter=5)
    longer = np.concatenate([samples.features, 1 - samples.features])
    assert np.array_equal(trees.predict(longer), trees.predict(samples.features))
