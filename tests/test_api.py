import json

import numpy as np
import pytest
import safetensors.numpy

import burnnode as bn


def test_numpy_scalars_become_plain_values():
    finding = bn.Finding("Grade", np.int64(3), {np.int64(3): np.float32(0.5)})
    measurement = bn.Measurement("Redness", np.float32(2))
    assert json.dumps([finding.value, finding.scores, measurement.value]) == '["3", {"3": 0.5}, 2.0]'


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bn.Segment("Burn", np.full((4, 4), 0.7)), "threshold it"),
        (lambda: bn.Segment("Burn", np.ones((4, 4, 3), bool)), "rows, columns"),
        (lambda: bn.Segment("x" * 65, np.ones((4, 4), bool)), "longer than"),
        (lambda: bn.Measurement("Area", float("nan")), "finite"),
        (lambda: bn.Finding("Depth", "deep", {"deep": 81}), "from 0 to 1"),
        (lambda: bn.Result(segments=[np.ones((4, 4), bool)]), "list of Segment"),
        (lambda: bn.Result(notes="one note"), "list of str"),
        (lambda: bn.Result(heat_map=np.full((4, 4), np.nan)), "heat map"),
        (lambda: bn.Image(np.zeros((4, 4, 3))), "uint8"),
    ],
)
def test_mistake_fails_where_it_is_made(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.fixture
def model_folder(tmp_path):
    bn.Model("redness", {"classes": ["a"]}, {"weights": np.arange(6.0).reshape(2, 3).T}).save(tmp_path)
    return tmp_path


def test_model_opens_as_it_was_saved(model_folder):
    model = bn.Model.open(model_folder, "redness")
    assert model.settings == {"classes": ["a"]}
    assert model.arrays["weights"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_model_of_another_analyzer_is_unavailable(model_folder):
    with pytest.raises(bn.Unavailable, match="is for redness"):
        bn.Model.open(model_folder, "dense")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"format": 1', '"format": 2', "upgrade burnnode"), ('"a"', '"b"', "checksum")],
)
def test_newer_or_altered_model_is_unavailable(model_folder, old, new, message):
    description = model_folder / "model.json"
    description.write_text(description.read_text().replace(old, new))
    with pytest.raises(bn.Unavailable, match=message):
        bn.Model.open(model_folder, "redness")


@pytest.mark.parametrize(
    ("folder", "name"), [("ward-7", "ward-7"), ("a\\b\n", "a b"), ("x" + "é" * 40, "x" + "é" * 31)]
)
def test_model_without_a_name_is_named_after_its_folder_and_keeps_its_checksum(tmp_path, folder, name):
    checksum = "cdd4c3e7cdc1c3922c24d111bbf58c8d48f702a3c4bc4b947e295b4aa778fc54"  # as 0.2.0 wrote it
    description = {"format": 1, "analyzer": "redness", "checksum": checksum, "settings": {"classes": ["a"]}}
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "model.json").write_text(json.dumps(description))
    safetensors.numpy.save_file({"weights": np.arange(3.0)}, tmp_path / folder / "weights.safetensors")

    model = bn.Model.open(tmp_path / folder, "redness")
    assert (model.name, model.checksum) == (name, checksum)


def test_model_keeps_its_name_in_another_folder(tmp_path):
    bn.Model("redness", {}, {}, "Ward 7, March").save(tmp_path)
    assert bn.Model.open(tmp_path, "redness").name == "Ward 7, March"


@pytest.mark.parametrize(
    ("first", "second", "expected"), [([1, 1, 0], [0, 1, 1], 0.5), ([1, 0], [0, 0], 0), ([0, 0], [0, 0], 1)]
)
def test_dice_is_twice_the_overlap_over_both_areas(first, second, expected):
    assert bn.dice(np.array(first, bool), np.array(second, bool)) == expected


def test_patient_folds_spread_a_rare_label_and_depend_only_on_the_seed():
    patients, labels = [f"p{n // 2}" for n in range(24)], ["rare"] * 6 + ["common"] * 18
    folds = bn.patient_folds(patients, 3, labels=labels, seed=1)
    assert {folds[patient] for patient in patients[:6]} == {0, 1, 2}
    assert np.bincount(list(folds.values())).tolist() == [4, 4, 4]
    assert folds == bn.patient_folds(patients[::-1], 3, labels=labels[::-1], seed=1)
    assert folds != bn.patient_folds(patients, 3, labels=labels, seed=2)
