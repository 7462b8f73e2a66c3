"""What each release stored: a killed node with a result to deliver, an analysis under way and one waiting."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import PIL.Image
import pytest

from burnnode.demo.synthetic import draw_burn
from tests.support.archive import Archive
from tests.support.node import Node
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda it: it.name
)
def test_pending_jobs_finish_and_the_model_works(tmp_path, stored):
    with tarfile.open(stored) as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "gate").touch()
    analyzers = {"moody": {"gate": str(tmp_path / "gate")}, "tensor": {"model": "model"}}
    with Archive() as pacs, Node(tmp_path, destinations=[pacs.destination], analyzers=analyzers) as node:
        wait_until(lambda: len(pacs.received) >= 12, explain=lambda: node.log)
    assert Counter(it.PatientID for it in pacs.received) == {
        "TEST-calm": 4,
        "TEST-gated": 4,
        "TEST-chatter": 4,
    }

    PIL.Image.fromarray(draw_burn(300, 400, 0)[0]).save(tmp_path / "a.png")
    run = node.command(
        "analyze", tmp_path / "a.png", "--analyzer", "tensor", "--out", tmp_path / "out", "--json"
    )
    assert json.loads(run.stdout)["status"] == "ok"
