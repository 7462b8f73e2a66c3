"""A running node, put together: listen -> store -> route -> analyze -> publish -> deliver."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from burnnode.config import Config, ConfigError
from burnnode.console.context import Console
from burnnode.console.server import ConsoleError, Links, serving
from burnnode.intake.receiver import Intake
from burnnode.jobs.scheduler import Scheduler
from burnnode.network.listener import listening
from burnnode.records.retry import stranded
from burnnode.runner.decoder import Decoder
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Node:
    port: int
    store: Store
    pool: AnalyzerPool
    wake: Callable[[], None]
    console: Links | None
    """None if the console could not start, which does not stop images from being received."""


@contextmanager
def running_node(config: Config) -> Iterator[Node]:
    """Raises `ConfigError` or `StoreError`. Whatever is unfinished at the end resumes at the next start."""
    settings = config.node
    with ExitStack() as stack:
        store = stack.enter_context(Store(settings))
        stack.enter_context(store.claimed())
        pool = stack.enter_context(AnalyzerPool(config))
        pool.warm()
        scheduler = Scheduler(config, store, pool)
        decoder = stack.enter_context(closing(Decoder()))
        intake = Intake(config, store, pool.router, decoder, scheduler.wake)
        with store.reading() as session:
            if problem := stranded(session, config.destination_names):
                log.warning(problem)
        stack.enter_context(scheduler.running())
        try:
            port = stack.enter_context(listening(settings, config.senders, store.files.spool, intake))
        except OSError as error:
            raise ConfigError(
                f"cannot listen on {settings.host}:{settings.port}: {error.strerror}; "
                "choose another node.host or node.port"
            ) from None
        console = Console(config, store, pool, decoder, intake, scheduler.wake, _is_listening)
        yield Node(port, store, pool, scheduler.wake, _open_console(stack, console))


def _is_listening() -> bool:
    # Calling our own port would take up an association, and may not be allowed by [[senders]].
    return any(thread.name == "listener" for thread in threading.enumerate())


def _open_console(stack: ExitStack, console: Console) -> Links | None:
    try:
        return stack.enter_context(serving(console))
    except ConsoleError as error:
        log.error("there is no console, though images are received as usual: %s", error)
        return None
