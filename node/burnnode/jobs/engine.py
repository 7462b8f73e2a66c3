"""Runs jobs as DBOS workflows, on one queue for each kind of work and each destination.

A job's argument is a row's id or a destination's name, never patient data.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from burnnode.analysis.worker import Stopped
from burnnode.store.database import Store, sqlite_engine

log = logging.getLogger(__name__)

# DBOS only resumes workflows of the running version, which by default changes with every upgrade.
APPLICATION_VERSION = "1"
PAUSE_AFTER_FAULT_SECONDS = 5

Job = tuple[str, int | str]
"""A queue's name, and the argument for its work."""


@dataclass(frozen=True)
class Queue:
    work: Callable[[Any], None]
    concurrency: int


class Engine:
    """One for each process, as DBOS is."""

    def __init__(self, store: Store, queues: Mapping[str, Queue], on_finish: Callable[[], None]) -> None:
        self._store = store
        self._queues = queues
        self._on_finish = on_finish
        self._stopping = threading.Event()

        @DBOS.workflow(name="job", max_recovery_attempts=None)
        def workflow(queue: str, argument: int | str) -> None:
            DBOS.run_step({"name": queue}, self._run, queue, argument)

        self._workflow = workflow

    @contextmanager
    def running(self) -> Iterator[None]:
        DBOS(
            config={
                "name": "burnnode",
                "application_version": APPLICATION_VERSION,
                "executor_id": "node",
                # A commit lost to a power cut costs nothing here: the scheduler queues the job again.
                "system_database_engine": sqlite_engine(self._store.folder / "jobs.sqlite", "NORMAL"),
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        try:
            DBOS.launch()
            for name, queue in self._queues.items():
                DBOS.register_queue(name, worker_concurrency=queue.concurrency, on_conflict="always_update")
            yield
        finally:
            self._stopping.set()
            DBOS.destroy(destroy_registry=True)

    def unfinished(self) -> set[str]:
        """The `label` of each job that is queued or running."""
        workflows = DBOS.list_queued_workflows(load_input=False, load_output=False)
        return {workflow.workflow_id.rpartition("#")[0] for workflow in workflows}

    def submit(self, job: Job) -> None:
        with SetWorkflowID(f"{label(job)}#{uuid.uuid4().hex}"):
            DBOS.enqueue_workflow(job[0], self._workflow, *job)

    def wake(self, queue: str) -> None:
        DBOS.wake_queue(queue)

    def forget_finished(self) -> None:
        finished = DBOS.list_workflows(
            status=["SUCCESS", "ERROR", "CANCELLED"], limit=5000, load_input=False, load_output=False
        )
        if finished:
            DBOS.delete_workflows([workflow.workflow_id for workflow in finished])

    def _run(self, queue: str, argument: int | str) -> None:
        try:
            if queue in self._queues:  # a destination may have left the config since
                self._queues[queue].work(argument)
        except Stopped:
            pass
        except Exception:
            # The row still waits, so the scheduler submits the job again.
            log.exception("%s could not finish and will be tried again", label((queue, argument)))
            self._stopping.wait(PAUSE_AFTER_FAULT_SECONDS)
        self._on_finish()


def label(job: Job) -> str:
    return "{}/{}".format(*job)
