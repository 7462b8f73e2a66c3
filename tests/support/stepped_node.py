"""A node in the test's own process, whose jobs run only when told to and can be held halfway."""

import queue
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest

from burnnode.config import Config, NodeSettings
from burnnode.console.context import Console
from burnnode.console.server import serving
from burnnode.intake.receiver import Intake
from burnnode.jobs.analyze import analyze_image, due_analyses
from burnnode.jobs.deliver import deliver_waiting
from burnnode.jobs.publish import publish_study, publishable_studies
from burnnode.network.listener import Origin
from burnnode.runner.decoder import Decoder
from burnnode.runner.pool import AnalyzerPool
from burnnode.runner.process import Stopped
from burnnode.store.database import Store
from burnnode.store.tables import Image
from tests.support import plugins
from tests.support.archive import Archive
from tests.support.console import PASSWORD, REVIEWER, Case, Client
from tests.support.objects import save
from tests.support.ports import free_port

STAGES = ANALYZING, PUBLISHING, DELIVERING = "analyzing", "publishing", "delivering"
SECONDS = 120


@contextmanager
def child_processes(folder):
    """The pool and the decoder, which many nodes can use in turn. `patchwork` outranks `moody`."""
    modules = {it: f"support.{it}" for it in ("moody", "patchwork", "leaky")}
    modules["classifier"] = "console.classifier"
    settings = NodeSettings(workers=1, burn_analyzers=("patchwork", "moody"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", plugins.install(folder, **{k: f"tests.{v}" for k, v in modules.items()}))
        patch.syspath_prepend(folder)
        pool = AnalyzerPool(Config(node=settings))
    with pool, closing(Decoder()) as decoder:
        yield pool, decoder


class SteppedNode(ExitStack):
    """All is real but the listener and the scheduler. `client` is signed in to its console."""

    def __init__(self, folder, pool, decoder, with_photos=False):
        super().__init__()
        self.pool, self._decoder = pool, decoder
        self.pacs = self.enter_context(Archive(answer=self._answer))
        self.config = Config(
            node={"data_dir": folder, "quiet_seconds": 0},
            console={"port": free_port()},
            destinations=[self.pacs.destination | {"with_photos": with_photos}],
        )
        self._serving = self.enter_context(ExitStack())
        links = self._start()
        self.client = self.enter_context(Client(links.home))
        account = {"username": "reviewer", "full_name": REVIEWER, "password": PASSWORD}
        assert self.client.submit("/first-run", token=links.first_run.partition("=")[2], **account).ok
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self._job = self._hold_in = self._stage = None
        self._halted, self._orders = queue.Queue(), queue.Queue()
        self.callback(self._end_held_job, killed=True)

    def receive(self, dataset, calling="WARD", called="MOODY"):
        origin = Origin(calling, called, "127.0.0.1")
        try:
            return self._intake.receive(save(dataset, self.store.files.spool / "received"), origin)
        finally:
            self._intake.close(origin)

    def sign_off(self, image_id, frame=None, **edits):
        """Starting from the image's newest revision."""
        with self.store.reading() as session:
            revisions = session.get(Image, image_id).revisions
            last = next((it.id for it in reversed(revisions) if it.reviewer and it.frame == frame), None)
        answer = self.client.sign_off(Case(None, 0, image_id, revisions[-1].id), last, frame, **edits)
        assert answer.ok, answer.text

    def work(self, hold_in=None):
        """Run all that is due, or stop in that stage: its first job has done its work and not recorded it."""
        self.finish_held_job()
        self._hold_in = hold_in
        self._job = self._thread.submit(self._run_jobs, hold_in)
        self._job.add_done_callback(lambda _: self._halted.put(False))
        self._wait()

    def finish_held_job(self):
        self._end_held_job(killed=False)

    def restart(self):
        self._end_held_job(killed=True)
        self._serving.close()
        self._start()

    def files_with(self, words):
        """Read by another process, as closing the database's file here would drop SQLite's locks on it."""
        command = ["grep", "-rlF", words, self.store.folder]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()

    def _start(self):
        self.store = self._serving.enter_context(Store(self.config.node))
        self._serving.enter_context(self.store.claimed())
        self._intake = Intake(self.config, self.store, self.pool.router, self._decoder, lambda: None)
        parts = self.config, self.store, self.pool, self._decoder, self._intake
        return self._serving.enter_context(serving(Console(*parts, lambda: None, lambda: True)))

    def _run_jobs(self, hold_in):
        pool, destinations = _Watched(self.pool, self._hold), self.config.destinations
        stages = {
            ANALYZING: (due_analyses, lambda it: analyze_image(self.store, pool, it)),
            PUBLISHING: (publishable_studies, lambda it: publish_study(self.store, pool, destinations, it)),
            DELIVERING: (lambda *_: destinations, lambda it: deliver_waiting(self.store, it, "BURNNODE")),
        }
        for self._stage, (find_due, run) in stages.items():
            done = set()
            while True:
                with self.store.reading() as session:
                    job = next((it for it in find_due(session, sys.maxsize) if it not in done), None)
                if job is None:
                    break
                run(job)
                done.add(job)
                if hold_in != self._hold_in:
                    return
            if self._stage == hold_in:
                return

    def _answer(self, dataset):
        with suppress(Stopped):  # the PACS has the object, whatever becomes of the node
            self._hold()
        return 0

    def _hold(self):
        if self._stage == self._hold_in:
            self._hold_in = None
            self._halted.put(True)
            if self._orders.get(timeout=SECONDS):
                raise Stopped

    def _end_held_job(self, killed):
        if self._job:
            self._orders.put(killed)
            with suppress(Stopped, OSError):  # an erasure may have taken its files
                self._wait()

    def _wait(self):
        if not self._halted.get(timeout=SECONDS):
            job, self._job = self._job, None
            job.result()


class _Watched:
    """A pool that calls `after` whenever a child has answered."""

    def __init__(self, pool, after):
        self._pool, self._after, self.config = pool, after, pool.config

    def __getattr__(self, name):
        def call(*arguments):
            answer = getattr(self._pool, name)(*arguments)
            self._after()
            return answer

        return call
