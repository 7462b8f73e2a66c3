"""SIGTERM, and a clock that is set back."""

import signal
import threading
import time

from sqlalchemy import select, update

from burnnode.config import Config, NodeSettings
from burnnode.jobs.scheduler import Scheduler
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.tables import Study
from tests.support.archive import Archive
from tests.support.console import analyzed, console_node, signed_in
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.postgres import postgres
from tests.support.records import arrive
from tests.support.waiting import wait_until

PATIENCE_SECONDS = 25  # far below the peer's and the database's own timeouts


def test_node_stops_though_a_destination_has_stalled(tmp_path):
    stalled, over = threading.Event(), threading.Event()
    with (
        Archive(answer=lambda _: stalled.set() or (over.wait() and 0)) as pacs,
        Node(tmp_path, cold=True, destinations=[pacs.destination]) as node,
    ):
        node.push(source := photo_object(picture()))
        try:
            assert stalled.wait(60)
            node.process.send_signal(signal.SIGTERM)
            assert node.process.wait(PATIENCE_SECONDS) == 0
        finally:
            over.set()
        node.start().wait_for(source, "delivered")


def test_node_stops_though_postgresql_is_down(tmp_path):
    with postgres() as url:
        node = Node(tmp_path, {"database": url}, cold=True).start()
    try:
        node.process.send_signal(signal.SIGTERM)
        assert node.process.wait(PATIENCE_SECONDS) == 0
    finally:
        node.stop(signal.SIGKILL)


def test_clock_that_steps_back_delays_nothing(tmp_path, monkeypatch):
    config, clock = Config(node=NodeSettings(data_dir=tmp_path, workers=1, quiet_seconds=0)), time.time

    def is_published():
        with store.reading() as session:
            return session.scalar(select(Study.unpublished_change)) is None

    with Store(config.node) as store, AnalyzerPool(config) as pool, Scheduler(config, store, pool).running():
        arrive(store, quiet_at=clock() + 3600)
        with store.writing() as session:
            session.execute(update(Study).values(unpublished_change="a change"))
        monkeypatch.setattr(time, "time", lambda: clock() - 3600)
        wait_until(is_published)


def test_console_shows_attempts_and_a_destination_that_has_left_the_config(tmp_path):
    with console_node(tmp_path, destinations=[Archive("old").destination]) as node:
        study = f"/studies/{analyzed(node, picture(), states=['delivering']).study}"
        reviewer = signed_in(node)
        wait_until(lambda: "Last attempt" in (page := reviewer.get(study).text) and "Next attempt" in page)
        node.stop()
        node.reconfigure(destinations=[], console={"port": int(reviewer.home.rpartition(":")[2])})
        node.start()
        page = reviewer.get(study).text
    assert ("no longer in the node" in page, "Next attempt" in page) == (True, False)
