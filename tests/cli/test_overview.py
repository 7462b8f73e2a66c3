"""`analyze` on a folder: its table, its contact sheet, and running it again."""

import csv
import re
from urllib.parse import unquote

import PIL.Image
import pytest

import burnnode as bn
from tests.support import plugins
from tests.support.console import calibrated
from tests.support.moody import picture
from tests.support.objects import photo_object, save

PLUGIN = """
import burnnode as bn
from tests.support.moody import Moody

class Unsure(Moody):
    name = "unsure"

    def analyze(self, image):
        return bn.Result(super().analyze(image).segments, doubt=len(image.pixels) / {})

burnnode_analyzers = bn.hookimpl(lambda: [Unsure])
"""


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", plugins.install(tmp_path / "site", unsure="unsure"))
    (tmp_path / "site/unsure.py").write_text(PLUGIN.format(100))
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    save(photo_object(picture(), **calibrated(1)), tmp_path / "=in/scaled.dcm")
    PIL.Image.fromarray(picture(rows=80)).save(tmp_path / "=in/<b> #1.png")
    return tmp_path / "=in"


def redone(*paths, out="=in/out", **keywords):
    return [it.input.name for it in bn.analyze(paths, out, "unsure", **keywords) if not it.is_reused]


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_table_has_every_input_and_the_sheet_the_most_doubtful_first(photos):
    (photos / "torn.jpg").write_text("not an image")
    redone("=in")

    columns = ("path", "status", "doubt", "burn_area_cm2", "burn_area_px")
    assert [[row[name] for name in columns] for row in table(photos / "out/summary.csv")] == [
        ["'=in/<b> #1.png", "ok", "0.8", "", "320.0"],
        ["'=in/scaled.dcm", "ok", "0.48", "1.92", ""],
        ["'=in/torn.jpg", "refused", "1.0", "", ""],
    ]
    sheet = (photos / "out/index.html").read_text()
    assert re.findall("<b>=in/(.*?)</b>", sheet) == ["torn.jpg", "&lt;b&gt; #1.png", "scaled.dcm"]
    assert [(photos / "out" / unquote(it)).is_file() for it in re.findall('src="(.*?)"', sheet)] == [True] * 2


def test_second_run_does_only_what_is_missing_or_would_differ(photos):
    both = redone("=in")
    (photos / "out/scaled/seg.dcm").unlink()
    PIL.Image.fromarray(picture()).save(photos / "new.png")
    assert redone("=in") == ["new.png", "scaled.dcm"]

    (photos / "new.png").unlink()
    (photos.parent / "site/unsure.py").write_text(PLUGIN.format(1000))
    assert redone("=in") == both
    assert redone("=in/scaled.dcm", options={"gate": "other"}) == ["scaled.dcm"]
    assert [row["doubt"] for row in table(photos / "out/summary.csv")] == ["0.08", "0.048"]


def test_table_with_a_users_notes_is_left_alone(photos):
    both = redone("=in")
    (photos / "out/summary.csv").write_text("mine")

    assert redone("=in", force=True) == both
    assert (photos / "out/summary.csv").read_text() == "mine"
    assert len(table(photos / "out/summary-2.csv")) == 2
