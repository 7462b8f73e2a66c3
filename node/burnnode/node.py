"""A running node, put together: listen -> store -> route -> analyze -> publish -> deliver."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from burnnode.analysis.pool import AnalyzerPool
from burnnode.config import Config, ConfigError
from burnnode.intake import Intake
from burnnode.jobs.scheduler import Scheduler
from burnnode.network.listener import listening
from burnnode.routing import Router
from burnnode.store.database import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Node:
    port: int
    store: Store


@contextmanager
def running_node(config: Config) -> Iterator[Node]:
    """Raises `ConfigError` or `StoreError`. Whatever is unfinished at the end resumes at the next start."""
    settings = config.node
    with ExitStack() as stack:
        store = stack.enter_context(Store(settings))
        stack.enter_context(store.claimed())
        pool = stack.enter_context(AnalyzerPool(config))
        _prepare_analyzers(config, pool)
        router = Router(settings.ae_title, config.routes, pool.listings, lambda: pool.burn_analyzer)
        scheduler = Scheduler(config, store, pool)
        intake = Intake(store, router, settings.quiet_seconds, scheduler.wake)
        stack.enter_context(scheduler.running())
        try:
            port = stack.enter_context(listening(settings, config.senders, store.files.spool, intake))
        except OSError as error:
            raise ConfigError(
                f"cannot listen on {settings.host}:{settings.port}: {error.strerror}; "
                "choose another node.host or node.port"
            ) from None
        yield Node(port, store)


def _prepare_analyzers(config: Config, pool: AnalyzerPool) -> None:
    """Load what the config names: a mistake shows at the start, and the first photo waits for nothing."""
    for name in sorted({*config.analyzers, *(name for rule in config.routes for name in rule.analyzers)}):
        if problem := pool.problem(name):
            log.warning("%s is unavailable: %s", name, problem)
    if pool.burn_analyzer:
        pool.warm(pool.burn_analyzer)
        log.info("photos go to %s", pool.burn_analyzer)
