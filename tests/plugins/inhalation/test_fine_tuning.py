import numpy as np
import pytest

import burnnode as bn
from burnnode_plugins.inhalation import encoders, fine_tuning, ordinal
from tests.support.airway import write_manifest

GRADE_VALUES = range(1, 7)


def embedded(classes, seed, shift=0.0):
    """A fifth of the features grow with the grade. Another scope shifts them."""
    noise = np.random.default_rng(seed).normal(size=(len(classes), 1, 100))
    return noise + (classes[:, None, None] + shift) * (np.arange(100) < 20)


def model_of(grade_values):
    classes = np.arange(240) % len(grade_values)
    layer = ordinal.fit(embedded(np.array(grade_values)[classes] - 1, 0), classes, grade_values, 30, 0.3)
    return bn.Model(
        "inhalation", {"grades": list(map(str, grade_values))}, dict(zip(encoders.HEAD, layer, strict=True))
    )


def recalls(layer, shift=0.0):
    classes = np.arange(1200) % 6
    given = (embedded(classes, 9, shift)[:, 0] @ layer[0].T + layer[1]).argmax(axis=1)
    return (given == classes).reshape(-1, 6).mean(axis=0)


def tuned(start, classes, shift=0.0, folds=5):
    held = [np.arange(len(classes)) % folds == fold for fold in range(folds)]
    return fine_tuning.fit(start, embedded(classes, 1, shift), classes, GRADE_VALUES, held)[0]


@pytest.mark.parametrize(("classes", "folds"), [([0, 1] * 10, 5), ([2] * 10, 5), ([5], 0)])
def test_grades_that_the_new_images_lack_are_kept(classes, folds):
    start = model_of(GRADE_VALUES)
    before = recalls([start.arrays[name] for name in encoders.HEAD])
    assert (recalls(tuned(start, np.array(classes), folds=folds)) > before - 0.15).all()


def test_another_scope_is_learnt():
    start = model_of(GRADE_VALUES)
    before = recalls([start.arrays[name] for name in encoders.HEAD], 0.6).mean()
    assert recalls(tuned(start, np.arange(60) % 6, 0.6), 0.6).mean() > before + 0.2


def test_a_grade_that_the_start_lacks_is_learnt():
    assert recalls(tuned(model_of([1, 2, 3, 5, 6]), np.arange(60) % 6))[3] > 0.6


def test_training_from_a_model_holds_out_patients_and_compares(model, command, tmp_path):
    data = write_manifest(tmp_path / "data", [43, 49, 55], [1, 3])
    words = ["--data", data, "--from", model, "--out", tmp_path / "new", "--option", "views=1"]
    shown = command("train", "inhalation", *words).stdout

    assert "Accuracy 1.000 against 1.000" in shown
    assert "on 2 images of 1 patient: too few patients to tell" in shown
    settings = bn.Model.open(tmp_path / "new", "inhalation").settings
    assert (settings["grades"], settings["images"]) == (["1", "3", "6"], 4)
