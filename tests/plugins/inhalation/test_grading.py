from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import burnnode as bn
from burnnode.research.metrics import calibration_error
from burnnode_plugins.inhalation import Inhalation, grading, ordinal, scales


def row(label=None, days=""):
    return bn.Example(Path("a.jpg"), "p", None, label=label, columns={"ventilation_days": days})


def scores(*values):
    return {str(degree): value for degree, value in enumerate(values, 1)}


def frame(*values, sharpness=0.2):
    findings = [grading.finding(scores(*values))] if values else []
    return bn.Result(findings=findings, measurements=[bn.Measurement(grading.SHARPNESS, sharpness)])


def test_days_of_ventilation_become_degrees_at_the_documented_boundaries():
    degrees = {
        "0": 1,
        "0,9": 1,
        "5E-01": 1,
        "1": 2,
        "2.0": 2,
        "2.5": 3,
        "7 days": 3,
        "8": 4,
        "14": 4,
        "15": 5,
        "30": 5,
        "31": 6,
    }
    assert {days: int(Inhalation.label_of(row(days=days))) for days in degrees} == degrees


def test_label_comes_before_days_however_it_is_spelt():
    assert {Inhalation.label_of(row(label, "40")) for label in ("3", "Degree 3", "AIS grade 3")} == {"3"}


def on_scale(label, scale):
    return replace(row(label), columns={"scale": scale})


@pytest.mark.parametrize(
    ("rows", "required", "scale"),
    [
        ([row("2"), row(days="3")], None, "degrees"),
        ([row("2")], "ais", "ais"),
        ([row("1"), row("AIS 2")], None, "ais"),
        ([on_scale("2", "AIS"), on_scale("3", "ais grade"), on_scale("1", "")], None, "ais"),
        ([on_scale("Degree 2", "Degrees")], None, "degrees"),
    ],
)
def test_manifest_states_its_scale(rows, required, scale):
    assert scales.scale_of(rows, required) == scale


@pytest.mark.parametrize(
    ("rows", "required", "cause"),
    [
        ([row("AIS 2")], "degrees", "cannot be converted"),
        ([on_scale("2", "ais"), row("Degree 2")], None, "cannot be converted"),
        ([on_scale("AIS 2", "degrees")], None, "not on its row's scale"),
        ([on_scale("2", "Chou")], None, "write ais or degrees"),
    ],
)
def test_one_scale_is_never_taken_for_the_other(rows, required, cause):
    with pytest.raises(bn.CannotTrain, match=cause):
        scales.scale_of(rows, required)


@pytest.mark.parametrize(
    ("example", "scale", "cause"),
    [
        (row("0"), "degrees", "give --option scale=ais"),
        (row("5"), "ais", "leave out --option scale=ais"),
        (row(days="3"), "ais", "gives no AIS grade"),
        (row(days="-1"), "degrees", "write a number"),
        (row(days="3-7"), "degrees", "write a number"),
        (row(), "degrees", "neither a label nor"),
    ],
)
def test_row_without_a_grade_on_the_scale_is_refused(example, scale, cause):
    with pytest.raises(bn.CannotTrain, match=cause):
        scales.grade_of(example, scale)


def test_doubt_between_neighbours_gives_a_grade_and_wider_doubt_gives_none():
    assert grading.finding(scores(0.05, 0.42, 0.4, 0.13)).value == "2"
    assert grading.finding(scores(0.42, 0.05, 0.13, 0.4)).value == bn.INDETERMINATE
    assert grading.finding(scores(0.52, 0.48)).value == bn.INDETERMINATE


def test_study_gets_the_mean_scores_and_its_worst_frame_is_named_and_shown():
    frames = [frame(0.9, 0.1, 0)] * 4 + [frame(0, 0.1, 0.9)] + [frame(0.9, 0.1, 0)] * 4
    summary = grading.summarize(frames, "degrees")
    assert (summary.findings[0].value, summary.findings[0].scores["3"]) == ("1", pytest.approx(0.1))
    assert "under 1 day" in summary.notes[0]
    assert "The worst single frame has grade 3." in summary.notes
    assert 4 in summary.key_images


def test_key_frames_are_the_sharpest_of_each_stretch():
    frames = [frame(sharpness=value) for value in (0.2, 0.3, 0.9, 0.8, 0.1, 0.2)]
    assert grading.summarize(frames, None).key_images == (1, 2, 5)


def set_aside():
    return bn.Result(measurements=[*frame().measurements, bn.Measurement(grading.AGAINST_AIRWAY, 0.4)])


def test_frames_set_aside_are_counted_and_shown_and_leave_the_grade_alone():
    summary = grading.summarize([set_aside(), frame(0.1, 0.9), set_aside()], "degrees")
    assert summary.findings[0].scores == {"1": 0.1, "2": 0.9}
    assert summary.notes[-1].startswith("Not graded: 2 of 3 frames")
    assert summary.key_images == (0, 1, 2)


def test_study_with_every_frame_set_aside_has_no_grade():
    summary = grading.summarize([set_aside()] * 300, "degrees")
    [note] = summary.notes
    assert (summary.findings, len(summary.key_images)) == ((), 64)
    assert "300 of 300" in note
    assert "show 64 of them" in note


def test_frames_from_two_models_are_not_averaged():
    with pytest.raises(bn.CannotAnalyze, match="model changed"):
        grading.summarize([frame(0.9, 0.1), frame()], "degrees")


def embeddings(classes, rng):
    """A fifth of the features grow with the grade, faintly."""
    return rng.normal(size=(len(classes), 1, 100)) + 0.35 * classes[:, None, None] * (np.arange(100) < 20)


def test_grades_that_are_always_told_apart_get_high_scores():
    classes = np.arange(120) % 6
    known = embeddings(5 * classes, np.random.default_rng(0))
    _, logits = ordinal.fit_tuned(
        known, classes, range(6), [np.arange(120) // 24 == fold for fold in range(5)]
    )
    assert calibration_error(classes, softmax(logits, axis=1)) < 0.1


def test_order_of_the_grades_is_used_and_the_scores_are_calibrated():
    rng = np.random.default_rng(0)
    classes, unseen = np.arange(120) % 6, np.arange(3000) % 6
    known, fresh = embeddings(classes, rng), embeddings(unseen, rng)[:, 0]
    folds = [np.arange(120) // 24 == fold for fold in range(5)]

    def scored(order):
        (weights, biases), _ = ordinal.fit_tuned(known, order[classes], range(6), folds)
        return softmax(fresh @ weights.T + biases, axis=1)[:, order]

    in_order, shuffled = scored(np.arange(6)), scored(np.array([2, 5, 0, 3, 1, 4]))
    assert np.mean(in_order.argmax(1) == unseen) > np.mean(shuffled.argmax(1) == unseen) + 0.05
    assert calibration_error(unseen, in_order) < 0.08
