import csv
import json
import os
import re
from html import escape
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

from burnnode.cli import app
from burnnode.research import evaluation
from burnnode.research.evaluation.references import select
from burnnode.research.manifest import ManifestError, read_manifest
from burnnode.research.splits import split
from burnnode_plugins.inhalation import Inhalation
from tests.support import plugins
from tests.support.grader import Grader
from tests.support.moody import picture
from tests.support.node import burnnode
from tests.support.scans import draw_scene

HOSTILE = "=<img src=x onerror=alert(1)>$^$"


def save(path, pixels):
    PIL.Image.fromarray(pixels).save(path)
    return path.name


def photo_and_mask(folder, name, mood="calm", deep=90, shift=0, burn=True):
    """The plugin outlines 12x16 pixels, and the mask has the same, moved right by `shift`."""
    pixels, tissues = picture(mood), np.ones((48, 64), np.uint8)
    pixels[-1, -1] = deep
    if burn:
        tissues[8:20, 8 + shift : 24 + shift] = 2
    else:
        pixels[8:20, 8:24] = 120
    return f"{save(folder / f'{name}.png', pixels)},{save(folder / f'{name}-mask.png', tissues)}"


def manifest(folder, *lines):
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The test plugin's path, and a config with one worker, which starts sooner."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "node.toml").write_text("[node]\nworkers = 1")
    path = plugins.install(folder, grader="tests.support.grader")
    return folder, {"PYTHONPATH": path, "BURNNODE_CONFIG": str(folder / "node.toml")}


@pytest.fixture
def evaluate(site, monkeypatch):
    monkeypatch.syspath_prepend(site[0])
    monkeypatch.setattr("burnnode.runner.loading.plugin_names", lambda: ["grader"])
    return lambda *arguments: CliRunner().invoke(
        app, ["evaluate", "grader", *map(str, arguments)], env=site[1]
    )


@pytest.fixture(scope="module")
def mixed(site, tmp_path_factory):
    """One real run, on images that go right and wrong in every way."""
    folder = tmp_path_factory.mktemp("mixed")
    data = manifest(
        folder,
        "image,mask,label,patient,split,days",
        f"{photo_and_mask(folder, 'exact')},deep,a,test",
        f"{photo_and_mask(folder, 'half', deep=10, shift=8)},,a,test,7",
        f"{photo_and_mask(folder, 'doubtful', deep=60)},shallow,b,test",
        f"{photo_and_mask(folder, 'declined', 'decline')},DEEP,c,test",
        f"{photo_and_mask(folder, 'raised', 'raise')},deep,d,test",
        f"{photo_and_mask(folder, 'damaged')},{HOSTILE},e,test",
        f"{photo_and_mask(folder, 'healthy', burn=False)},,@f;=1,test",
        f"{photo_and_mask(folder, 'learnt')},deep,g,train",
    )
    (folder / "damaged.png").write_text("not a picture")
    (folder / "scratch").mkdir()
    environment = os.environ | site[1] | {"TMPDIR": str(folder / "scratch")}
    run = burnnode("evaluate", "grader", "--data", data, "--out", folder / "out", "--json", env=environment)
    assert run.returncode == 0, run.stderr
    return folder, json.loads(run.stdout)


def values(group):
    return {name: estimate["value"] for name, estimate in group["measures"].items()}


def test_refused_and_failed_images_count_as_empty_masks(mixed):
    _, scores = mixed
    assert (scores["split"], scores["images"], scores["patients"]) == ("test", 7, 6)
    assert scores["statuses"] == {"ok": 3, "no-finding": 1, "refused": 2, "failed": 1}
    assert values(scores["segmentation"])["dice"] == pytest.approx((1 + 0.5 + 1 + 0 + 0 + 0 + 1) / 7)
    assert values(scores["segmentation"])["sensitivity"] == pytest.approx(2.5 / 6)
    assert (scores["burn_free"]["images"], values(scores["burn_free"])) == (1, {"no_burn_reported": 1})
    assert sum(tone["images"] for tone in scores["skin_tones"].values()) == 7
    assert "3 of 7 images were refused or failed" in scores["warnings"][0]


def test_classes_are_scored_by_the_top_score_and_no_answer_is_wrong(mixed):
    found = mixed[1]["classification"]
    assert list(found["classes"]) == ["Shallow", "Deep", HOSTILE]
    assert found["confusion"] == [[1, 1, 0, 0], [0, 1, 0, 2], [0, 0, 0, 1]]
    expected = {"accuracy": 2 / 6, "macro_f1": (2 / 3 + 2 / 5) / 3, "indeterminate": 1 / 6}
    expected |= {"accuracy_of_the_rest": 2 / 5, "calibration_error": (0.1 + 0.1 + 0.6) / 3}
    assert {name: values(found)[name] for name in expected} == pytest.approx(expected)
    assert f"labelled {HOSTILE} all count as wrong" in mixed[1]["warnings"][1]


def test_the_files_keep_users_text_as_text_and_nothing_else_is_left(mixed):
    folder, scores = mixed
    assert json.loads((folder / "out/scores.json").read_text()) == scores
    with (folder / "out/scores-per-image.csv").open(encoding="utf-8-sig") as file:
        rows = {row["image"]: row for row in csv.DictReader(file)}
    assert (rows["damaged.png"]["label"], rows["healthy.png"]["patient"]) == (f"'{HOSTILE}", "'@f;'=1")
    assert rows["half.png"]["dice"] == "0.5"
    page = (folder / "out/report.html").read_text()
    assert escape(HOSTILE) in page
    assert HOSTILE not in page
    assert page.count("<img ") == page.count('<img src="data:') == 5 + 3 + 3
    assert not any((folder / "scratch").iterdir())


def test_scans_are_scored_beside_a_baseline_at_another_resolution(evaluate, tmp_path, monkeypatch):
    monkeypatch.setitem(evaluation.SCAN_BASELINES, "grader", evaluation.SCAN_BASELINES["bam"])
    scene = draw_scene(0)
    mask, scan = save(tmp_path / "mask.png", scene.tissues), save(tmp_path / "scan.png", scene.scan)
    in_scan, in_photo = (" ".join(map(str, points.ravel())) for points in scene.landmarks())
    data = manifest(
        tmp_path,
        "image,mask,LDI,ldi_points,photo_points",
        f"{save(tmp_path / 'a.png', scene.photo)},{mask},{scan},{in_scan},{in_photo}",
        f"{save(tmp_path / 'b.png', scene.photo)},{mask},{save(tmp_path / 'blank.png', 0 * scene.scan)}",
    )
    run = evaluate("--data", data, "--megapixels", 0.1, "--out", tmp_path)
    assert "baseline variant=gradcam" in run.stdout
    assert "1 of 2 laser Doppler scans could not be aligned" in run.stderr
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert list(scores["unaligned_scans"]) == ["b.png"]
    shares = np.bincount(scene.potentials.ravel())[1:] / np.count_nonzero(scene.potentials)
    jaccards = [values(group)["jaccard"] for group in scores["laser_doppler"].values()]
    assert jaccards == pytest.approx([*shares, 1], abs=0.05)
    assert values(scores["baseline"]["laser_doppler"]["all"])["jaccard"] == pytest.approx(0.5, abs=0.03)


def test_an_only_segment_is_scored_but_never_the_skin_beside_an_empty_burn(evaluate, tmp_path):
    rows = photo_and_mask(tmp_path, "burn"), photo_and_mask(tmp_path, "healthy", burn=False)
    data = manifest(tmp_path, "image,mask", *rows)
    run = evaluate("--data", data, "--option", "segments=Red", "--baseline", "segments=Burn Skin", "--json")
    scores = json.loads(run.stdout)
    assert values(scores["segmentation"])["dice"] == values(scores["baseline"]["segmentation"])["dice"] == 1


def test_a_wound_is_scored_as_the_outline(evaluate, tmp_path):
    data = manifest(tmp_path, "image,mask", photo_and_mask(tmp_path, "a"))
    run = evaluate("--data", data, "--option", "segments=Wound Skin", "--json")
    assert values(json.loads(run.stdout)["segmentation"])["dice"] == 1


@pytest.mark.parametrize(
    ("splits", "asked", "chosen", "warning"),
    [
        (["train", "val", "test"], None, "test", "patients who also have training rows"),
        (["train", "val", "val"], None, "val", "patients who also have training rows"),
        (["train", "train", "train"], None, "all", "say little about new patients (3 of 3 rows)"),
        (["train", "val", "test"], "Training", "train", "say little about new patients (1 of 1 rows)"),
        (["", "", ""], None, "all", "have no split"),
    ],
)
def test_the_split_is_chosen_and_a_flattering_one_is_warned_of(tmp_path, splits, asked, chosen, warning):
    rows = [f"{photo_and_mask(tmp_path, index)},one,{split}" for index, split in enumerate(splits)]
    selection = select(Grader, [manifest(tmp_path, "image,mask,patient,split", *rows)], asked)
    assert selection.split == chosen
    assert [warning in text for text in selection.warnings] == [True]


@pytest.mark.parametrize(("seed", "mark"), [(0, ""), (1, ""), (2, "train")])
def test_val_of_unsplit_data_is_what_training_held_out(tmp_path, seed, mark):
    rows = [f"{photo_and_mask(tmp_path, index)},{'ab'[index % 2]},{index // 2},{mark}" for index in range(20)]
    data = manifest(tmp_path, "image,mask,label,patient,split", *rows)
    selection = select(Grader, [data], "val", seed)
    _, held = split(read_manifest(data), seed)
    assert [row.example.path for row in selection.references] == [example.path for example in held]
    assert [f"--seed {seed}" in text for text in selection.warnings] == [True]


def test_no_split_is_drawn_for_an_analyzer_that_learns_from_it(tmp_path):
    data = manifest(tmp_path, "image,mask", *(photo_and_mask(tmp_path, index) for index in range(5)))
    with pytest.raises(ManifestError, match="mark some patients val or test"):
        select(Inhalation, [data], "val")


def test_an_empty_baseline_is_the_default_even_if_the_config_sets_it(evaluate, tmp_path):
    (tmp_path / "node.toml").write_text('[node]\nworkers = 1\n[analyzers.grader]\nvariant = "gradcam"')
    data = manifest(tmp_path, "image,mask", photo_and_mask(tmp_path, "a"))
    shown = evaluate("--data", data, "--config", tmp_path / "node.toml", "--baseline", "variant=").output
    assert re.search(r"Jaccard +0.500 +1.000", shown)
    assert "Dice 0.667 against 1.000, a difference of -0.333 (no interval)" in " ".join(shown.split())
    assert shown.index("have no split") < shown.index("baseline variant=default")


def test_a_baseline_that_cannot_load_fails_before_the_first_run(tmp_path):
    data = manifest(tmp_path, "image,mask", photo_and_mask(tmp_path, "a"))
    run = CliRunner().invoke(app, ["evaluate", "tensor", "--data", str(data), "--baseline", "model=shipped"])
    assert run.exit_code == 1
    assert "give no value: --baseline model=" in run.stderr
    assert "Analyzing" not in run.stderr


@pytest.mark.parametrize(
    ("columns", "arguments", "message"),
    [
        ("image,mask", ["--split", "test"], "give --split one of: all"),
        ("image,mask", ["--baseline", "gait=1"], "unknown option 'gait'"),
        ("image,mask", ["--palette", "soon=red"], "its entries are under-14"),
        ("image,mask", ["--palette", "under-14=reddish"], "reddish"),
        ("image,note", [], "rename one of the columns note"),
        ("image,mask,ldi", [], "the scan of a.png"),
    ],
)
def test_a_mistake_is_named_before_any_analysis(evaluate, tmp_path, columns, arguments, message):
    row = photo_and_mask(tmp_path, "a") + ",absent.png" * ("ldi" in columns)
    run = evaluate("--data", manifest(tmp_path, columns, row), *arguments, "--json")
    assert (run.exit_code, run.stdout) == (1, "")
    assert message in run.stderr


def test_suspect_mask_is_warned_of_and_shown_on_a_sheet(evaluate, tmp_path):
    data = Path(__file__).parents[1] / "research/fixtures/mask-turned"
    result = evaluate("--data", data, "--out", tmp_path, "--json")
    warning = json.loads(result.stdout)["warnings"][-1]
    assert ("EXIF rotation" in warning, "line 2 (photo.jpg)" in warning) == (True, True)
    sheet = (tmp_path / "masks.html").read_text()
    assert (sheet.count("<img"), "EXIF rotation" in sheet) == (1, True)
