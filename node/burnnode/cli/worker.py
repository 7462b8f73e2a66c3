import logging

from burnnode.cli import arguments, terminal


def worker(config: arguments.ConfigFile = None) -> None:
    """Analyze images for a node on another machine, through its PostgreSQL database and shared folder."""
    from burnnode.config import ConfigError
    from burnnode.jobs.workers import BEATS_PER_SILENCE, working
    from burnnode.store.database import StoreError

    terminal.log_to_terminal()
    settings = arguments.load_config(config)
    with terminal.failing_on(ConfigError, StoreError), working(settings) as beat:
        stop = terminal.StopRequest()
        logging.getLogger(__name__).info("working as one of the node's workers")
        while not stop.wait(settings.node.worker_silence_seconds / BEATS_PER_SILENCE):
            beat()
