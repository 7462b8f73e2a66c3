from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import typer
from typer.testing import CliRunner

import burnnode as bn
from burnnode.cli.train import train


class Counting(bn.Analyzer):
    """Counts its epochs in a checkpoint, and can be interrupted after one."""

    name, version, accepts = "counting", "1", frozenset({"photo"})
    interrupt, fine_tunes = False, True

    class Options(bn.Options):
        model: str = ""

    class TrainingOptions(bn.Options):
        epochs: int = 2

    @classmethod
    def train(cls, training):
        checkpoint = training.checkpoints / "epoch"
        start = int(checkpoint.read_text()) if checkpoint.exists() else 0
        for epoch in range(start, training.options.epochs):
            checkpoint.write_text(str(epoch + 1))
            if cls.interrupt:
                raise KeyboardInterrupt
        sizes = np.array([len(training.examples), len(training.validation)])
        return bn.Model(cls.name, {"started_at": start}, {"sizes": sizes})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("burnnode.runner.plugins.find_analyzer", lambda name: Counting)
    for number in range(6):
        PIL.Image.new("RGB", (8, 8), (number, 0, 0)).save(f"{number}.png")
    rows = [f"{number}.png,a,{'test' if number == 5 else ''}" for number in range(6)]
    (tmp_path / "data.csv").write_text("\n".join(["image,label,split", *rows]))
    app = typer.Typer()
    app.command()(train)
    return lambda *more: CliRunner().invoke(app, ["counting", "--data", "data.csv", "--out", "model", *more])


@pytest.fixture
def interrupted(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Counting, "interrupt", True)
        return run()


def saved(folder):
    return bn.Model.open(folder / "model", "counting")


def test_suspect_mask_is_named_and_its_sheet_stays_out_of_the_model_folder(run, tmp_path):
    result = run("--data", str(Path(__file__).parents[1] / "research/fixtures/mask-inverted"))
    assert result.exit_code == 0
    assert "seems inverted" in result.stdout
    assert "line 2 (photo.jpg)" in result.stdout
    sheet = (tmp_path / "model-masks.html").read_text()
    assert (sheet.count("<img"), "seems inverted" in sheet) == (1, True)
    assert {path.name for path in (tmp_path / "model").iterdir()} == {"model.json", "weights.safetensors"}


def test_model_is_saved_beside_what_was_there(run, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "CARD.md").write_text("mine")
    assert run().exit_code == 0
    assert "--option model=model" in run().stdout
    assert saved(tmp_path).arrays["sizes"].tolist() == [4, 1]
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        "CARD.md",
        "model.json",
        "weights.safetensors",
    }


def test_interrupted_run_resumes(interrupted, run, tmp_path):
    assert interrupted.exit_code == 130
    assert "same command again" in interrupted.stderr
    assert "Resuming" in run().stderr
    assert saved(tmp_path).settings["started_at"] == 1


@pytest.mark.usefixtures("interrupted")
@pytest.mark.parametrize(
    "change", [["--seed", "1"], ["--option", "epochs=3"], []], ids=["seed", "option", "image"]
)
def test_checkpoint_of_another_run_is_not_used(run, tmp_path, change):
    if not change:
        PIL.Image.new("RGB", (8, 8), "blue").save("0.png")
    run(*change)
    assert saved(tmp_path).settings["started_at"] == 0


@pytest.mark.parametrize(("source", "started_at"), [("a", 1), ("b", 0)])
def test_checkpoint_is_used_only_with_the_same_starting_model(run, tmp_path, monkeypatch, source, started_at):
    monkeypatch.setattr("burnnode.research.fine_tuning.compare_with_start", lambda *_: [])
    for name in "ab":
        bn.Model("counting", {"is": name}, {}).save(tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr(Counting, "interrupt", True)
        run("--from", "a")
    run("--from", source)
    assert saved(tmp_path).settings["started_at"] == started_at


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
def test_unrelated_model_is_not_overwritten(run, tmp_path, name):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / name).write_text("{}")
    result = run()
    assert (result.exit_code, (tmp_path / "model" / name).read_text()) == (1, "{}")
    assert "give another --out" in result.stderr


def test_every_bad_image_is_named_before_training(run, tmp_path):
    for name in ("1.png", "3.png"):
        (tmp_path / name).write_text("not a picture")
    result = run()
    assert result.exit_code == 1
    assert "line 3: image '1.png'" in result.stderr
    assert "line 5: image '3.png'" in result.stderr
    assert not (tmp_path / "model").exists()


def test_summary_says_what_was_read_and_what_was_not(run, tmp_path):
    (tmp_path / "data.csv").write_text("Image;Label;Tracing;MRN\n0.png;a;x;1\n1.png;;y;1\n2.png;a;z;2")
    summary = run().stderr
    assert "Images: 3, of which 0 with a mask and 2 with a label." in summary
    assert "patient or split: tracing." in summary
    assert "No patients are named" not in summary


@pytest.mark.parametrize(
    ("marks", "advice"),
    [
        (["", "", "test"], "evaluate counting --data data.csv --split test --seed 3 --option model=model"),
        (["", "", ""], "evaluate counting --data data.csv --split val --seed 3 --option model=model"),
        ([""], "It learnt from every image"),
    ],
)
def test_training_ends_with_a_command_that_scores_unseen_images(run, tmp_path, marks, advice):
    rows = [f"{number}.png,{mark}" for number, mark in enumerate(marks)]
    (tmp_path / "data.csv").write_text("\n".join(["image,split", *rows]))
    assert advice in run("--seed", "3").stdout


def test_seed_out_of_range_is_refused(run):
    assert "give 0 to 4294967295" in run("--seed", "-1").stderr


def test_unknown_option_is_named(run):
    assert "unknown option 'epoch' (known: epochs)" in run("--option", "epoch=1").stderr


def test_analyzer_without_training_says_so(run, monkeypatch):
    monkeypatch.delattr(Counting, "train")
    assert "counting has nothing to train" in run().stderr


@pytest.mark.parametrize(("given", "name"), [([], "model"), (["--name", "Ward 7"], "Ward 7")])
def test_model_is_named_as_asked_or_after_its_folder(run, tmp_path, given, name):
    run(*given)
    (tmp_path / "model").rename(tmp_path / "moved")
    assert bn.Model.open(tmp_path / "moved", "counting").name == name


@pytest.mark.parametrize("name", ["x" * 65, "two\nlines", " "])
def test_name_that_no_result_can_hold_is_refused_before_training(run, tmp_path, name):
    assert "give another --name" in run("--name", name).stderr
    assert not (tmp_path / "model").exists()
