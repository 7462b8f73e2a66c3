import logging
import signal
import threading

from burnnode.cli import terminal

log = logging.getLogger(__name__)


def serve(config: terminal.ConfigFile = None) -> None:
    """Run the node until Ctrl-C or SIGTERM."""
    from burnnode.config import ConfigError
    from burnnode.node import running_node
    from burnnode.store.database import StoreError

    settings = terminal.load_config(config)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("burnnode").setLevel(logging.INFO)
    stop = threading.Event()
    with terminal.failing_on(ConfigError, StoreError), running_node(settings) as node:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        if not settings.destinations:
            log.warning("no [[destinations]] are configured, so results stay in the data folder")
        log.info("data folder: %s", settings.node.data_dir)
        if node.console:
            log.info("console: %s", node.console.home)
            if node.console.first_run:
                log.info("make the console's first account at %s", node.console.first_run)
        log.info("listening as %s@%s:%d", settings.node.ae_title, settings.node.host, node.port)
        stop.wait()
        log.info("stopping; unfinished work resumes at the next start")
