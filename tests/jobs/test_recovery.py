"""Restarts, outages and `retry`, each on a node of its own."""

import json
import os
import signal
import tomllib
from pathlib import Path

import psutil
import pytest
import tomli_w

from tests.support.archive import Archive, text_reports
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.waiting import wait_until


def gated_node(folder, pacs):
    return Node(folder, destinations=[pacs.destination], analyzers={"moody": {"gate": str(folder / "gate")}})


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


@pytest.mark.parametrize(("how", "exit_code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 0)])
def test_restart_in_mid_analysis_resumes_it(tmp_path, pacs, how, exit_code):
    source = photo_object(picture("gated"))
    with gated_node(tmp_path, pacs) as node:
        node.push(source)
        child = wait_until(lambda: (tmp_path / "waiting").exists() and (tmp_path / "waiting").read_text())
        assert node.stop(how) == exit_code
        wait_until(lambda: not is_running(child))
        (tmp_path / "gate").touch()
        node.start().wait_for(source, "delivered")
    assert len(pacs.of(source)) == 4
    assert "Traceback" not in node.log


def test_destination_that_is_down_holds_up_no_other_and_is_served_after_a_restart(tmp_path, pacs):
    down, source = Archive("down"), photo_object(picture())
    with Node(tmp_path, destinations=[down.destination, pacs.destination]) as node:
        node.push(source)
        pacs.wait_for(source, 4)
        wait_until(lambda: "does not answer" in node.log)
        [study] = json.loads(node.command("status", "--problems", "--json").stdout)["studies"]
        assert study["state"] == "delivering"
        node.stop(signal.SIGKILL)
        with down:
            node.start().wait_for(source, "delivered")
    assert {it.SOPInstanceUID for it in down.received} == {it.SOPInstanceUID for it in pacs.of(source)}


def test_refusal_is_shown_the_rest_is_delivered_and_retry_sends_it(tmp_path):
    busy_once = iter([0xA700])
    source = photo_object(picture())
    with (
        Archive(answer=lambda it: 0xA900 if it.Modality == "SEG" else next(busy_once, 0xB000)) as choosy,
        Node(tmp_path, destinations=[choosy.destination]) as node,
    ):
        node.push(source)
        assert "0xA900" in node.wait_for(source, "failed").remarks[0]
        assert len(choosy.received) == 3
        choosy.answer = lambda it: 0
        assert "1 delivery" in node.command("retry").stdout
        node.wait_for(source, "delivered")
    assert len(choosy.received) == 4


def test_retry_runs_a_failed_analysis_and_revises_the_report(tmp_path, pacs):
    source = photo_object(picture("gated"))
    (tmp_path / "gate").write_text("fail")
    with gated_node(tmp_path, pacs) as node:
        node.push(source)
        study = node.wait_for(source, "failed")
        assert "the gate said no" in node.command("status").stdout
        (tmp_path / "gate").write_text("pass")
        assert "no study 99" in node.command("retry", 99).stderr
        assert "1 analysis" in node.command("retry", study.id).stdout
        node.wait_for(source, "delivered")
    assert len(pacs.of(source, "SEG")) == 1
    assert "PredecessorDocumentsSequence" in text_reports(pacs.of(source))[1]


def test_second_node_cannot_open_the_same_data_folder(node):
    second = node.command("serve")
    assert second.returncode == 1
    assert "another node is serving" in second.stderr


def test_results_for_a_renamed_destination_are_shown_and_can_be_redirected(tmp_path, pacs):
    source = photo_object(picture())
    with Node(tmp_path, destinations=[Archive("old").destination]) as node:
        node.push(source)
        node.wait_for(source, "delivering")
        node.stop()
        config = tomllib.loads(node.config.read_text()) | {"destinations": [pacs.destination]}
        node.config.write_text(tomli_w.dumps(config))
        assert "results wait for old" in node.start().log
        assert "4 deliveries" in node.command("retry", "--to", pacs.name).stdout
        node.wait_for(source, "delivered")
    assert len(pacs.of(source)) == 4


def test_files_that_are_away_hold_up_no_other_and_are_analyzed_when_they_are_back(tmp_path, pacs):
    blocker, later, *absent = [photo_object(picture("gated")), *(photo_object(picture()) for _ in range(10))]
    with gated_node(tmp_path, pacs) as node:
        node.push(blocker)
        wait_until((tmp_path / "waiting").exists)
        before = set(node.data_dir.glob("files/*/*"))
        node.push(*absent)  # more than the line holds
        moves = {
            path: path.rename(tmp_path / path.name) for path in set(node.data_dir.glob("files/*/*")) - before
        }
        (tmp_path / "gate").touch()
        node.push(later)
        node.wait_for(later, "delivered")
        for stored, away in moves.items():
            away.rename(stored)
        for source in absent:
            node.wait_for(source, "delivered")
            assert len(pacs.of(source)) == 4


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux lets a signal be aimed at a thread")
def test_node_stops_whichever_thread_gets_the_signal(tmp_path):
    with Node(tmp_path) as node:
        node.push(source := photo_object(picture()))
        node.wait_for(source, "analyzed")
        _main, other, *_ = psutil.Process(node.process.pid).threads()
        os.kill(other.id, signal.SIGTERM)
        assert node.process.wait(30) == 0


def test_photos_fail_visibly_while_no_burn_analyzer_loads(tmp_path):
    with Node(tmp_path, {"burn_analyzers": ["misspelt"]}) as node:
        assert "misspelt is unavailable" in node.log
        node.push(source := photo_object(picture()))
        assert "no such analyzer" in node.wait_for(source, "failed").remarks[0]
