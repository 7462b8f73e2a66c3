"""Floors lie a little under the published scores, which come from the same unseen photos."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import burnnode as bn
from tests.support import hard_sets

# Each set's floor, and the step between the cases that are scored.
DICE = {
    "close-ups": (0.875, 1),
    "limb a third": (0.82, 2),
    "limb a fifth": (0.72, 2),
    "far apart": (0.83, 4),
    "burn on a face": (0.82, 5),
    "darkened skin": (0.89, 3),
    "foot ulcers": (0.77, 4),
    "all burn": (0.68, 1),
}
DECLINED = {
    "healthy faces": (0.95, 7),
    "dark faces": (0.95, 4),
    "scenes": (0.93, 1),
    "colonoscopy": (0.95, 3),
    "skin crops": (0.94, 2),
}


@pytest.fixture(scope="module")
def graded(dense):
    cases = hard_sets.graded()
    return hard_sets.results_of(dense, cases), cases


@pytest.mark.parametrize("name", hard_sets.TO_OUTLINE)
def test_outlines_match_the_tracings(dense, name):
    floor, step = DICE[name]
    assert np.mean(hard_sets.dices(dense, hard_sets.TO_OUTLINE[name]()[::step])) > floor


@pytest.mark.parametrize("name", hard_sets.TO_DECLINE)
def test_nothing_is_reported_without_a_wound(dense, name):
    floor, step = DECLINED[name]
    assert np.mean(hard_sets.declined(dense, hard_sets.TO_DECLINE[name]()[::step])) >= floor


def test_other_wounds_are_not_called_burns_and_keep_a_depth_in_case_they_are(dense):
    results = hard_sets.results_of(dense, hard_sets.other_wounds())
    wounds = [result for result in results if hard_sets.label_of(result) == bn.WOUND]
    assert len(wounds) > 0.8 * len(results)
    assert {result.findings[0].name for result in wounds} == {bn.BURN_DEPTH}


def test_burns_stay_burns(dense, graded):
    results = graded[0] + hard_sets.results_of(dense, hard_sets.other_burns()[::9])
    labels = list(filter(None, map(hard_sets.label_of, results)))
    assert labels.count(bn.BURN) >= 0.95 * len(labels)


def test_a_depth_is_stated_for_most_burns_and_is_mostly_right(graded):
    stated = hard_sets.stated_depths(*graded)
    assert len(stated) > len(graded[1]) / 2
    assert np.mean(stated) >= 0.85


def test_the_top_score_matches_the_labels(graded):
    results, cases = graded
    scores = [result.findings[0].scores if result.findings else {"": 1} for result in results]
    answers, labels = [max(each, key=each.get) for each in scores], [case.group for case in cases]
    assert f1_score(labels, answers, labels=sorted(set(labels)), average="macro") > 0.77


def test_most_superficial_burns_keep_their_outline(graded):
    outlined = [bool(it.segments) for it, case in zip(*graded, strict=True) if case.group == "superficial"]
    assert np.mean(outlined) > 0.88


def test_no_depth_is_stated_without_an_outline(graded):
    values = {finding.value for result in graded[0] if not result.segments for finding in result.findings}
    assert values <= {bn.INDETERMINATE}
