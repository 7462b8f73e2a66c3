import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from burnnode_plugins.tensor.improved.forest import FOLDS, Forest, Samples


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    features = rng.integers(0, 2, (6, 900)).astype(np.float32)  # two values, so that scaling loses nothing
    truth = features[0] * features[1] + features[2] + rng.normal(0, 0.5, 900) > 0.8
    return Samples(features, truth, np.arange(900) % FOLDS)


@pytest.mark.parametrize("fold", range(FOLDS))
def test_arrays_predict_as_scikit_learn_does_without_that_fold(samples, fold):
    stored = Forest.fit(samples, depth=5, max_iter=20).to_arrays("burn")
    others = samples.folds != fold
    booster = HistGradientBoostingClassifier(max_depth=5, max_leaf_nodes=None, max_iter=20)
    booster.fit(samples.features.T[others], samples.target[others])
    odds = Forest.from_arrays(stored, "burn").predict(samples.features, fold)
    np.testing.assert_allclose(odds, booster.decision_function(samples.features.T), atol=1e-5)


@pytest.mark.parametrize("answer", [False, True])
def test_one_class_is_predicted_as_that_class(samples, answer):
    forest = Forest.fit(samples._replace(target=np.full(900, answer)), depth=3, max_iter=2)
    assert ((forest.predict(samples.features) > 0) == answer).all()
