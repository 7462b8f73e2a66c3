"""File names that are not UTF-8, as in an archive that was made on Windows."""

import json
import os
from pathlib import Path

import PIL.Image
import pytest

from burnnode.config import ConfigError, read_config
from burnnode.research.manifest import ManifestError, read_manifest
from tests.support.moody import picture
from tests.support.objects import photo_object, save

NAME, SHOWN = os.fsdecode("café".encode("latin-1")), r"caf\udce9"


@pytest.fixture
def folder(tmp_path, node, monkeypatch):
    monkeypatch.setitem(node.environment, "PYTHONIOENCODING", "utf-8:strict")  # as in en_US.UTF-8
    save(photo_object(picture()), tmp_path / NAME / f"{NAME}.dcm")
    for name in (NAME, "zoë"):
        PIL.Image.fromarray(picture()).save(tmp_path / NAME / f"{name}.png")
    return tmp_path / NAME


def test_analyze_gives_json_that_leads_back_to_the_files(node, folder):
    (folder / f"{NAME}.txt").write_text("no image")
    out = folder.with_name(f"{NAME}-out")
    run = node.command("analyze", folder, "--out", out, "--option", f"gate={folder}", "--json")
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert [Path(line["input"]) for line in lines] == sorted(folder.iterdir()), run.stderr
    assert [line["status"] for line in lines] == ["ok", "ok", "refused", "ok"]
    assert str(out / NAME / "report.dcm") in lines[0]["outputs"]
    assert all(Path(output).is_file() for line in lines for output in line["outputs"])
    assert "zoë" in run.stdout


def test_analyze_shows_the_name_escaped(node, folder):
    run = node.command("analyze", folder / f"{NAME}.png", "--out", folder / "out")
    assert run.returncode == 0, run.stderr
    assert f"{SHOWN}.png [moody] Burn area: 192 px" in run.stdout


def test_send_stores_every_file(node, pacs, folder):
    to = "{ae_title}@{host}:{port}".format(**pacs.destination)
    assert "Sent 3 of 3" in node.command("send", folder, "--to", to, "--patient-id", "TEST-NAMES").stdout


def test_evaluate_writes_every_report(node, folder):
    PIL.Image.new("L", (64, 48), 255).save(folder / "mask.png")
    (folder / "manifest.csv").write_text("image,mask\nzoë.png,mask.png", encoding="utf-8")
    classes, out = folder.with_name("classes"), folder / "out"
    (classes / "deep").mkdir(parents=True)
    (folder / f"{NAME}.png").rename(classes / "deep" / f"{NAME}.png")
    run = node.command("evaluate", "moody", "--data", folder, "--data", classes, "--out", out, "--json")
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["images"] == 2
    for name in ("scores.json", "scores-per-image.csv", "report.html", "masks.html"):
        assert SHOWN in (out / name).read_text(encoding="utf-8")


def test_data_folder_that_no_database_can_name_is_refused(folder):
    (folder / "node.toml").write_text('[node]\ndata_dir = "data"')
    with pytest.raises(ConfigError, match="data_dir: its path is not UTF-8"):
        read_config(folder / "node.toml")


def test_class_folder_that_can_be_no_label_is_refused(folder):
    with pytest.raises(ManifestError, match="is not UTF-8, so it cannot be a label; rename it"):
        read_manifest(folder.parent)
