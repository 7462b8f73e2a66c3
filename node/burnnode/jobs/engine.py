"""Runs jobs as DBOS workflows, on one queue for each kind of work and each destination.

A job's argument is a row's id or a destination's name, never patient data.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from burnnode.runner.process import Stopped
from burnnode.store.database import Store, sqlite_engine

log = logging.getLogger(__name__)

# DBOS only resumes workflows of the running version, which by default changes with every upgrade.
APPLICATION_VERSION = "1"
PAUSE_AFTER_FAULT_SECONDS = 3  # or a full disk would fail the whole backlog at full speed
STRANDED_SECONDS = 10

Job = tuple[str, int | str]
"""A queue's name, and the argument for its work."""


@dataclass(frozen=True)
class Queue:
    """Without `work`, only other processes serve it. They must poll, while the scheduler wakes its own."""

    work: Callable[[Any], None] | None
    concurrency: int
    poll_seconds: float = 2.0


class Engine:
    """One for each process, as DBOS is."""

    def __init__(
        self, store: Store, executor: str, queues: Mapping[str, Queue], on_finish: Callable[[], None]
    ) -> None:
        self._store = store
        self._executor = executor
        self._queues = queues
        self._on_finish = on_finish
        self._stopping = threading.Event()
        self._running: set[str | None] = set()
        self._idle_since: dict[str, float] = {}

        @DBOS.workflow(name="job", max_recovery_attempts=None)
        def workflow(queue: str, argument: int | str) -> None:
            DBOS.run_step({"name": queue}, self._step, queue, argument)

        self._workflow = workflow

    @contextmanager
    def running(self) -> Iterator[None]:
        store = self._store
        database = store.engine if store.is_shared else _new_queue_database(store.folder)
        DBOS(
            config={
                "name": "burnnode",
                "application_version": APPLICATION_VERSION,
                "executor_id": self._executor,
                "system_database_url": str(database.url),
                "system_database_engine": database,
                "use_listen_notify": False,
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        DBOS.listen_queues([name for name, queue in self._queues.items() if queue.work])
        try:
            DBOS.launch()
            for name, queue in self._queues.items():
                DBOS.register_queue(
                    name,
                    worker_concurrency=queue.concurrency,
                    polling_interval_sec=queue.poll_seconds,
                    on_conflict="always_update",
                )
            yield
        finally:
            self._stopping.set()
            DBOS.logger.disabled = True  # it complains of each job that ends after its database has closed
            DBOS.destroy(destroy_registry=True)

    def unfinished(self) -> dict[str, str | None]:
        """The `label` of each job that is queued or running, with the other process that runs it, if any."""
        workflows = DBOS.list_queued_workflows(load_input=False, load_output=False)
        self._cancel_stranded(workflows)
        return {
            it.workflow_id.rpartition("#")[0]: (
                it.executor_id if it.status == "PENDING" and it.executor_id != self._executor else None
            )
            for it in workflows
        }

    def submit(self, job: Job, turn: int | None = None) -> None:
        """Within a queue, the lowest `turn` goes first."""
        with SetWorkflowID(f"{label(job)}#{uuid.uuid4().hex}"), SetEnqueueOptions(priority=turn):
            DBOS.enqueue_workflow(job[0], self._workflow, *job)

    def wake(self, queue: str) -> None:
        if self._queues[queue].work:
            DBOS.wake_queue(queue)

    def take_back(self, executor: str) -> None:
        DBOS.recover_workflows([executor])

    def forget_finished(self) -> None:
        ended = ["SUCCESS", "ERROR", "CANCELLED"]
        while finished := DBOS.list_workflows(status=ended, limit=500, load_input=False, load_output=False):
            DBOS.delete_workflows([workflow.workflow_id for workflow in finished])

    def _cancel_stranded(self, workflows: list[WorkflowStatus]) -> None:
        """A workflow whose end went unrecorded, as on a full disk, would block its job until a restart."""
        now = time.monotonic()
        self._idle_since = {
            it.workflow_id: self._idle_since.get(it.workflow_id, now)
            for it in workflows
            if it.status == "PENDING"
            and it.executor_id == self._executor
            and it.workflow_id not in self._running
        }
        for workflow_id, since in self._idle_since.items():
            if now - since > STRANDED_SECONDS:
                DBOS.cancel_workflow(workflow_id)

    def _step(self, queue: str, argument: int | str) -> None:
        # Python waits for DBOS's threads at exit, but not for this one, which may hang on a silent peer.
        thread = threading.Thread(target=self._work, args=[queue, argument], daemon=True)
        self._running.add(DBOS.workflow_id)
        try:
            thread.start()
            while thread.is_alive() and not self._stopping.is_set():
                thread.join(0.2)
        finally:
            self._running.discard(DBOS.workflow_id)
        self._on_finish()

    def _work(self, queue: str, argument: int | str) -> None:
        try:
            if work := self._queues[queue].work:
                work(argument)
        except Stopped:
            pass
        except Exception:
            if not self._stopping.is_set():
                # The row still waits, so the scheduler submits the job again.
                log.exception("%s could not finish and will be tried again", label((queue, argument)))
                time.sleep(PAUSE_AFTER_FAULT_SECONDS)


def _new_queue_database(folder: Path) -> sqlalchemy.Engine:
    """The scheduler fills it from the tables, so the last one is not needed, and may be damaged."""
    for path in folder.glob("jobs.sqlite*"):
        path.unlink()
    return sqlite_engine(folder / "jobs.sqlite", "OFF")


def label(job: Job) -> str:
    return "{}/{}".format(*job)
