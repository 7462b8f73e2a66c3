"""Keeps the queues in step with the tables: whatever is due, and not yet queued, is submitted.

Nothing else submits a job, so a crash at any point loses none, and `retry` only has to change a row.
"""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from burnnode.config import Config
from burnnode.jobs.analyze import due_analyses
from burnnode.jobs.backoff import Setbacks
from burnnode.jobs.deliver import deliver_waiting, next_attempt
from burnnode.jobs.engine import Engine, Job, Queue, label
from burnnode.jobs.publish import publish_study, publishable_studies
from burnnode.jobs.workers import ANALYZE, Watch, analysis_queue
from burnnode.records.retention import remove_expired
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.03
BUSY_SECONDS = 0.2
IDLE_SECONDS = 1.0
TIDY_SECONDS = 300


class Scheduler:
    def __init__(self, config: Config, store: Store, pool: AnalyzerPool) -> None:
        self._store = store
        self._destinations = config.destination_names
        self._woken = threading.Event()
        self._stopping = False
        self._watch = Watch(store, config.node.worker_silence_seconds)
        self._queued_at_most = 256 if store.is_shared else 4 * config.node.workers + 4
        self._submitted: set[Job] = set()
        self._setbacks = Setbacks()
        self._tidy_at = 0.0
        self._retention = config.retention
        queues = {
            ANALYZE: analysis_queue(store, pool, serve_it=not config.node.leave_to_workers),
            "publish": Queue(partial(publish_study, store, pool, config.destinations), 2),
            "tidy": Queue(self._tidy, 1, poll_seconds=60),
        }
        by_name = {destination.name: destination for destination in config.destinations}
        for name in by_name:
            queues[f"deliver:{name}"] = Queue(
                lambda name: deliver_waiting(store, by_name[name], config.node.ae_title), 1
            )
        self._engine = Engine(store, "node", queues, self.wake)

    def wake(self) -> None:
        self._woken.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._engine.running():
            thread = threading.Thread(target=self._loop, name="scheduler", daemon=True)
            thread.start()
            try:
                yield
            finally:
                self._stopping = True
                self.wake()
                thread.join()

    def _loop(self) -> None:
        while not self._stopping:
            self._woken.clear()
            try:
                pause = self._submit_due()
            except Exception:
                log.exception("could not schedule jobs; trying again")
                pause = IDLE_SECONDS
            # A stream of images wakes us for each. One look at several costs the listener less.
            time.sleep(max(0, min(pause, GATHER_SECONDS)))
            self._woken.wait(pause - GATHER_SECONDS)

    def _submit_due(self) -> float:
        """Gives the seconds until it is worth looking again."""
        # Read in this order, a job that ends in between is seen as unfinished rather than as due.
        unfinished = self._engine.unfinished()
        for worker in self._watch.dead_among({name for name in unfinished.values() if name}):
            log.warning("worker %s has gone silent; its jobs go back in line", worker)
            self._engine.take_back(worker)
        times = self._pending()
        now = time.time()
        ended = {job for job in self._submitted if label(job) not in unfinished}
        self._submitted -= ended
        self._setbacks.update(ended, due={job for job, at in times.items() if at <= now})
        times = {job: max(at, self._setbacks.next_try(job)) for job, at in times.items()}
        due = [job for job, at in times.items() if at <= now]
        for job in due:
            if label(job) not in unfinished:
                self._engine.submit(job)
                self._submitted.add(job)
        for queue in {queue for queue, _ in due}:
            self._engine.wake(queue)
        next_due = min((at for at in times.values() if at > now), default=math.inf)
        return min(next_due - time.time(), BUSY_SECONDS if due else IDLE_SECONDS)

    def _pending(self) -> dict[Job, float]:
        """The next jobs, and from when each may run. The rest of a backlog stays in the tables."""
        limit = self._queued_at_most + len(self._setbacks)  # those that keep failing must not fill the line
        with self._store.reading() as session:
            times: dict[Job, float] = {(ANALYZE, row): 0 for row in due_analyses(session, limit)}
            for study_id, quiet_at in publishable_studies(session, limit).items():
                times["publish", study_id] = quiet_at
            for name in self._destinations:
                if (at := next_attempt(session, name)) is not None:
                    times[f"deliver:{name}", name] = at
        times["tidy", 0] = self._tidy_at
        return times

    def _tidy(self, _: int) -> None:
        self._tidy_at = time.time() + TIDY_SECONDS
        self._engine.forget_finished()
        remove_expired(self._store, self._retention)
