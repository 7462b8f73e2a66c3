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

from sqlalchemy import select, update

from burnnode.config import Config
from burnnode.jobs.analyze import due_analyses, passing_analysis
from burnnode.jobs.backoff import Backoff
from burnnode.jobs.deliver import deliver_waiting, next_attempt
from burnnode.jobs.engine import Engine, Job, Queue, label
from burnnode.jobs.publish import publish_study, publishable_studies
from burnnode.jobs.workers import ANALYZE, Watch, analysis_queue
from burnnode.records.damage import DAMAGED, look_again
from burnnode.records.retention import remove_expired
from burnnode.records.turns import Urgency
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.states import DeliveryStatus
from burnnode.store.tables import Delivery, Study, Version

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.03
BUSY_SECONDS = 0.2
IDLE_SECONDS = 1.0
BATCH_DELIVERIES_SECONDS = 0.5  # while analyses wait; an association for each photo would slow them
TIDY_SECONDS = 300
MEND_SECONDS = 3
CLOCK_STEP_SECONDS = 2
BACKLOG = 8  # waiting analyses, from which on the newest passes the others

_ANY_DAMAGE = select(Version.id).where(DAMAGED).limit(1)


class Scheduler:
    def __init__(self, config: Config, store: Store, pool: AnalyzerPool) -> None:
        self._store = store
        self._destinations = config.destination_names
        self._woken = threading.Event()
        self._stopping = False
        self._watch = Watch(store, config.node.worker_silence_seconds)
        self._queued_at_most = 256 if store.is_shared else 4 * config.node.workers + 4
        self._submitted: set[Job] = set()
        self._backoff = Backoff()
        self._quiet_seconds = config.node.quiet_seconds
        self._tidy_at = self._mend_at = 0.0
        self._booted_at = time.time() - time.monotonic()
        self._turns: dict[Job, int] = {}
        self._submitted_at: dict[str, float] = {}  # by queue
        self._passing: int | None = None
        self._retention = config.retention
        queues = {
            ANALYZE: analysis_queue(store, pool, serve_it=not config.node.leave_to_workers),
            "publish": Queue(partial(publish_study, store, pool, config.destinations), 2),
            "mend": Queue(self._mend, 1, poll_seconds=60),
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
        self._forget_waits()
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
        if self._clock_step() < -CLOCK_STEP_SECONDS:
            self._forget_waits()
        # Read in this order, a job that ends in between is seen as unfinished rather than as due.
        unfinished = self._engine.unfinished()
        for worker in self._watch.dead_among({name for name in unfinished.values() if name}):
            log.warning("worker %s has gone silent; its jobs go back in line", worker)
            self._engine.take_back(worker)
        times = self._pending()
        now = time.time()
        ended = {job for job in self._submitted if label(job) not in unfinished}
        self._submitted -= ended
        self._backoff.update(ended, due={job for job, at in times.items() if at <= now})
        times = {job: max(at, self._backoff.next_try(job)) for job, at in times.items()}
        due = [job for job, at in times.items() if at <= now]
        for job in due:
            if label(job) not in unfinished:
                self._engine.submit(job, self._turns.get(job))
                self._submitted.add(job)
                self._submitted_at[job[0]] = now
        for queue in {queue for queue, _ in due}:
            self._engine.wake(queue)
        next_due = min((at for at in times.values() if at > now), default=math.inf)
        return min(next_due - time.time(), BUSY_SECONDS if due else IDLE_SECONDS)

    def _pending(self) -> dict[Job, float]:
        """The next jobs, and from when each may run. The rest of a backlog stays in the tables."""
        limit = self._queued_at_most + len(self._backoff)  # those that keep failing must not fill the line
        with self._store.reading() as session:
            turns = due_analyses(session, limit)
            self._passing = passing_analysis(session, self._passing) if len(turns) >= BACKLOG else None
            if self._passing:
                turns[self._passing] = int(Urgency.LIVE)
            self._turns = {(ANALYZE, row): turn for row, turn in turns.items()}
            times = dict.fromkeys(self._turns, 0.0)
            if session.scalar(_ANY_DAMAGE):
                times["mend", 0] = self._mend_at
            for study_id, quiet_at in publishable_studies(session, limit).items():
                times["publish", study_id] = quiet_at
            for name in self._destinations:
                if (at := next_attempt(session, name)) is not None:
                    queue = f"deliver:{name}"
                    gathered_at = self._submitted_at.get(queue, 0) + BATCH_DELIVERIES_SECONDS
                    times[queue, name] = max(at, gathered_at) if turns else at
        times["tidy", 0] = self._tidy_at
        return times

    def _clock_step(self) -> float:
        """By how many seconds the clock has been set since the last call."""
        earlier, self._booted_at = self._booted_at, time.time() - time.monotonic()
        return self._booted_at - earlier

    def _forget_waits(self) -> None:
        """Times that were set before a restart, or before the clock stepped back, may lie far ahead."""
        self._backoff.clear()
        self._submitted_at.clear()
        self._tidy_at = self._mend_at = 0.0
        quiet_at = time.time() + self._quiet_seconds
        with self._store.writing_rows() as connection:
            connection.execute(update(Study).where(Study.quiet_at > quiet_at).values(quiet_at=quiet_at))
            connection.execute(update(Delivery).filter_by(status=DeliveryStatus.WAITING).values(not_before=0))

    def _mend(self, _: int) -> None:
        look_again(self._store)
        self._mend_at = time.time() + MEND_SECONDS

    def _tidy(self, _: int) -> None:
        self._tidy_at = time.time() + TIDY_SECONDS
        self._engine.forget_finished()
        remove_expired(self._store, self._retention)
