"""Extra workers on other machines, and noticing that one has died."""

import logging
import socket
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError

from burnnode.config import Config, ConfigError
from burnnode.jobs.analyze import analyze_image
from burnnode.jobs.engine import Engine, Queue
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.tables import Heartbeat

log = logging.getLogger(__name__)

ANALYZE = "analyze"
BEATS_PER_SILENCE = 5


def analysis_queue(store: Store, pool: AnalyzerPool, serve_it: bool = True) -> Queue:
    return Queue(
        partial(analyze_image, store, pool) if serve_it else None,
        2 * pool.config.node.workers,  # each child has a job ready while its last one is being recorded
        0.1 if store.is_shared else 2.0,
    )


@contextmanager
def working(config: Config) -> Iterator[Callable[[], None]]:
    """Analyze images for the node that shares this config's database and data folder.

    Gives the heartbeat, to be called `BEATS_PER_SILENCE` times in each `worker_silence_seconds`.
    """
    if not config.node.database:
        raise ConfigError("a worker needs the node's PostgreSQL `database` and its data_dir under [node]")
    if not (config.node.data_dir / "node.lock").exists():
        raise ConfigError(f"no node has run in {config.node.data_dir}; mount the node's data folder there")
    name = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
    with Store(config.node) as store, AnalyzerPool(config) as pool:
        pool.warm()
        with Engine(store, name, {ANALYZE: analysis_queue(store, pool)}, lambda: None).running():
            yield partial(_beat, store, name)


def _beat(store: Store, name: str) -> None:
    try:
        with store.writing() as session:
            row = session.scalar(select(Heartbeat).filter_by(executor=name)) or Heartbeat(
                executor=name, beats=0
            )
            row.beats += 1
            session.add(row)
    except DBAPIError as error:
        log.warning("cannot reach the database: %s", error.orig)


class Watch:
    """Tells which of the workers that hold jobs have stopped beating."""

    def __init__(self, store: Store, silence_seconds: float) -> None:
        self._store = store
        self._silence_seconds = silence_seconds
        self._last_change: dict[tuple[str, int | None], float] = {}

    def dead_among(self, executors: Iterable[str]) -> list[str]:
        with self._store.reading() as session:
            beats = [
                (name, session.scalar(select(Heartbeat.beats).filter_by(executor=name))) for name in executors
            ]
        now = time.monotonic()
        self._last_change = {beat: self._last_change.get(beat, now) for beat in beats}
        dead = [name for (name, _), at in self._last_change.items() if now - at > self._silence_seconds]
        if dead:
            with self._store.writing() as session:
                session.execute(delete(Heartbeat).where(Heartbeat.executor.in_(dead)))
        return dead
