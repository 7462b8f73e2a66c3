"""A listener and two workers, on PostgreSQL and a shared folder."""

import subprocess
from contextlib import contextmanager

import psutil

from tests.support.moody import picture
from tests.support.node import BURNNODE, Node
from tests.support.objects import photo_object
from tests.support.postgres import postgres
from tests.support.waiting import wait_until


@contextmanager
def worker(node, name):
    log = node.folder / f"{name}.log"
    command = [BURNNODE, "worker", "--config", node.config]
    with log.open("w") as out, subprocess.Popen(command, stderr=out, env=node.environment) as process:
        try:
            wait_until(lambda: "working as" in log.read_text(), explain=log.read_text)
            yield process
        finally:
            process.kill()


def test_other_worker_finishes_the_job_of_one_that_is_killed_for_good(tmp_path, pacs):
    source, waiting = photo_object(picture("gated")), tmp_path / "waiting"
    with (
        postgres() as database,
        Node(
            tmp_path,
            {"database": database, "leave_to_workers": True, "worker_silence_seconds": 4},
            destinations=[pacs.destination],
            analyzers={"moody": {"gate": str(tmp_path / "gate")}},
        ) as node,
        worker(node, "first") as first,
        worker(node, "second") as second,
    ):
        node.push(source)
        child = int(wait_until(lambda: waiting.exists() and waiting.read_text(), explain=lambda: node.log))
        workers = {process.pid: process for process in (first, second)}
        workers.pop(psutil.Process(child).ppid()).kill()
        wait_until(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")
        (tmp_path / "gate").touch()

        node.wait_for(source, "delivered")
        [survivor] = workers.values()
        assert psutil.Process(int(waiting.read_text())).ppid() == survivor.pid
        assert len(pacs.of(source)) == 4
        survivor.terminate()
        assert survivor.wait(60) == 0
        assert "delivered" in node.command("status").stdout


def test_worker_without_a_shared_database_says_so(node):
    assert "PostgreSQL" in node.command("worker").stderr
