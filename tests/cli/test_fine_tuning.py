import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

import burnnode as bn
from burnnode.cli import app
from burnnode.research.training import train_model
from tests.support import plugins
from tests.support.moody import picture
from tests.support.training import Progress
from tests.support.trimmer import Trimmer


@pytest.fixture
def train(tmp_path, monkeypatch):
    """The shipped model cuts 4 of the patch's 12 rows, for a Dice of 0.8."""
    monkeypatch.chdir(tmp_path)
    bn.Model("trimmer", {"rows": 4}, {}, "shipped").save(tmp_path / "installed")
    monkeypatch.setattr(Trimmer, "shipped_model", tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", plugins.install(tmp_path, trimmer="tests.support.trimmer"), prepend=":")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("burnnode.runner.loading.plugin_names", lambda: ["trimmer"])
    return lambda words: CliRunner().invoke(app, ["train", "trimmer", "--data", "data.csv", *words.split()])


@pytest.fixture
def data(tmp_path):
    def write(*splits, patients=None):
        mask = np.zeros((48, 64), np.uint8)
        mask[8:20, 8:24] = 255
        PIL.Image.fromarray(mask).save(tmp_path / "mask.png")
        rows = ["image,mask,split,patient"]
        for number, split in enumerate(splits):
            PIL.Image.fromarray(picture(seed=number)).save(tmp_path / f"{number}.png")
            rows.append(f"{number}.png,mask.png,{split},{patients[number] if patients else number}")
        (tmp_path / "data.csv").write_text("\n".join(rows))
        return [tmp_path / "data.csv"]

    return write


def rows_of(folder):
    return bn.Model.open(folder, "trimmer").settings["rows"]


def test_training_ends_with_a_paired_comparison_on_the_test_patients(train, data):
    data("train", "val", *["test"] * 10)
    shown = train("--from shipped --out new --option more=-4").stdout
    assert "starting model 'shipped', on test images" in shown
    assert "Dice 1.000 against 0.800, a difference of +0.200 (95% interval +0.200 to +0.200)" in shown
    assert shown.endswith("on 10 images of 10 patients: better.\nThe new model is better on these images.\n")


@pytest.mark.parametrize("classifies", [True, False])
def test_labels_are_compared_only_for_an_analyzer_that_classifies(train, data, monkeypatch, classifies):
    monkeypatch.setattr(Trimmer, "classifies", classifies)
    [manifest] = data("train", "val", "test")
    header, *rows = manifest.read_text().splitlines()
    manifest.write_text("\n".join([f"{header},label", *(f"{row},superficial" for row in rows)]))
    shown = train("--from shipped --out new").stdout
    assert ("Dice" in shown, "Accuracy" in shown) == (True, classifies)


def test_training_in_place_keeps_the_starting_model_and_gives_no_verdict_on_two_patients(
    train, data, tmp_path
):
    data(*[""] * 10)
    bn.Model("trimmer", {"rows": 0}, {}).save(tmp_path / "site")
    shown = train("--from site --out ./site/ --option more=4").stdout

    [kept] = tmp_path.glob("site/start-*")
    assert (rows_of(kept), rows_of(tmp_path / "site")) == (0, 4)
    assert "Dice 0.800 against 1.000, a difference of -0.200" in shown
    assert "too few patients to tell which model is better" in shown
    assert "tuned on these images" in shown
    assert "no record of its training images" in shown


def test_no_patient_whom_an_earlier_model_learnt_from_is_compared_on(data, tmp_path):
    def trained(manifests, out, source=None):
        return train_model(Trimmer, manifests, tmp_path / out, {}, 0, Progress(), source=source)

    trained(data("train", "val"), "first")
    trained(data("test", "train", "val"), "second", str(tmp_path / "first"))
    manifests = data("test", "test", "train", "val", "test", "test", patients="abcdaf")
    third = trained(manifests, "third", str(tmp_path / "second"))
    assert [example.path.name for example in third.new_to_both] == ["5.png"]


def test_model_that_cannot_be_compared_says_so(train, data):
    data("train")
    assert "was not compared with the starting model" in train("--from shipped --out new").stdout


def test_training_on_a_handful_points_to_the_shipped_model(train, data, monkeypatch):
    data(*[""] * 10)
    assert "Add --from shipped" in train("--out new").stdout
    monkeypatch.setattr(Trimmer, "shipped_model", None)
    assert "--from" not in train("--out new").output


@pytest.mark.parametrize(
    ("lacks", "source", "message"),
    [
        ("shipped_model", "shipped", "trimmer ships no model"),
        ("fine_tunes", "installed", "trimmer cannot start from a model"),
        (None, "absent", "absent holds no readable model"),
        (None, "other", "is for dense, not trimmer"),
    ],
)
def test_impossible_start_is_refused_before_training(
    train, data, monkeypatch, tmp_path, lacks, source, message
):
    data("train")
    bn.Model("dense", {}, {}).save(tmp_path / "other")
    if lacks:
        monkeypatch.setattr(Trimmer, lacks, None)
    refused = train(f"--from {source} --out new")
    assert (refused.exit_code, (tmp_path / "new").exists()) == (1, False)
    assert message in refused.stderr
