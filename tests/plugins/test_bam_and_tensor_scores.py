"""Floors for the docs' tables, on unseen photos. Those for pictures without a burn are the promised rates."""

import numpy as np
import pytest

import burnnode as bn
from burnnode_plugins.tensor import Tensor
from tests.support import hard_sets
from tests.support.outlines import loaded
from tests.support.training import Progress, example_of

DECLINED = {"bam": 0.85, "tensor": 0.8}
STEPS = {"healthy faces": 4, "dark faces": 4, "colonoscopy": 2}
DICE = {  # of every third case
    "limb a third": {"bam": 0.7, "tensor": 0.1},
    "limb a fifth": {"bam": 0.65},
    "far apart": {"bam": 0.5},
    "burn on a face": {"bam": 0.8, "tensor": 0.4},
    "darkened skin": {"bam": 0.75, "tensor": 0.55},
    "foot ulcers": {"bam": 0.7, "tensor": 0.25},
}


@pytest.fixture(scope="module")
def tensor():
    return loaded(Tensor)


@pytest.fixture(scope="module", params=["bam", "tensor"])
def analyzer(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", hard_sets.TO_DECLINE)
def test_nothing_is_reported_without_a_wound(analyzer, name):
    cases = hard_sets.TO_DECLINE[name]()[:: STEPS.get(name, 1)]
    assert np.mean(hard_sets.declined(analyzer, cases)) >= DECLINED[analyzer.name]


@pytest.mark.parametrize("name", DICE)
def test_outlines_match_the_tracings(request, name):
    cases = hard_sets.TO_OUTLINE[name]()[::3]
    for analyzer, floor in DICE[name].items():
        assert np.mean(hard_sets.dices(request.getfixturevalue(analyzer), cases)) > floor, analyzer


def test_a_few_corrections_are_learnt_and_faces_still_get_no_outline(analyzer, tmp_path):
    kind, corrected = type(analyzer), hard_sets.close_ups()[:3]
    examples = [example_of(case.pixels, case.wound, patient) for patient, case in enumerate(corrected)]
    training = bn.Training(examples, [], kind.TrainingOptions(), 0, tmp_path, Progress(), analyzer.model)
    kind.train(training).save(tmp_path / "tuned")
    tuned = loaded(kind, model=tmp_path / "tuned")
    assert np.mean(hard_sets.dices(tuned, corrected)) > np.mean(hard_sets.dices(analyzer, corrected))
    assert np.mean(hard_sets.declined(tuned, hard_sets.healthy_faces()[::5])) >= DECLINED[analyzer.name]
