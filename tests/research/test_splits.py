from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode.api import Example
from burnnode.research.manifest import ManifestError
from burnnode.research.splits import folds, split


def example(name, patient, label=None, marked=None):
    return Example(Path(str(name)), str(patient), read_image=None, label=label, split=marked)


def patients(examples):
    return {each.patient for each in examples}


data_sets = st.lists(st.tuples(st.integers(0, 12), st.sampled_from(["a", "b", "c", None])), min_size=1).map(
    lambda rows: [example(index, *row) for index, row in enumerate(rows)]
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(data_sets, st.integers(0, 9))
def test_split_parts_patients_and_leaves_every_label_to_learn(examples, seed):
    train, validation = split(examples, seed)
    assert not patients(train) & patients(validation)
    assert len(train) + len(validation) == len(examples)
    assert {each.label for each in train} == {each.label for each in examples}
    assert patients(split(examples[::-1], seed)[1]) == patients(validation)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(data_sets.filter(lambda examples: len(patients(examples)) >= 3))
def test_folds_score_each_example_once_on_unseen_patients(examples):
    divisions = folds(examples, 3, seed=0)
    assert sorted(each.path for _, held in divisions for each in held) == sorted(e.path for e in examples)
    assert all(held and not patients(train) & patients(held) for train, held in divisions)


def test_each_label_gives_a_fifth_to_validation():
    examples = [example(n, n, "rare" if n < 10 else "common") for n in range(50)]
    labels = [each.label for each in split(examples, 0)[1]]
    assert (labels.count("rare"), labels.count("common")) == (2, 8)
    assert split(examples, 0) != split(examples, 1)
    assert all([each.label for each in held].count("rare") == 2 for _, held in folds(examples, 5, 0))


def test_given_split_is_kept_and_covers_the_whole_patient():
    marks = [(1, "train"), (2, "train"), (3, "val"), (3, None), (4, "test"), (4, None)]
    examples = [example(n, patient, marked=mark) for n, (patient, mark) in enumerate(marks)]
    assert split(examples, 0) == (examples[:2], examples[2:4])


def test_validation_comes_from_train_if_none_is_marked():
    examples = [example(n, n, marked="train" if n < 5 else "test") for n in range(9)]
    train, validation = split(examples, 0)
    assert (len(train), len(validation), set(train + validation)) == (4, 1, set(examples[:5]))


@pytest.mark.parametrize("second", [("b.jpg", "p1"), ("a.jpg", "p2")], ids=["same name", "same image"])
def test_patient_in_two_splits_is_refused(second):
    with pytest.raises(ManifestError, match=r"in train \(a.jpg\) and test"):
        split([example("a.jpg", "p1", marked="train"), example(*second, marked="test")], 0)


def test_more_folds_than_patients_are_refused():
    with pytest.raises(ManifestError, match="5 folds need as many patients, not 2"):
        folds([example(1, 1), example(2, 2)], 5, 0)
