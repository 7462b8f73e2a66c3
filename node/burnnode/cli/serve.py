import gc
import logging

from burnnode.cli import arguments, terminal

log = logging.getLogger(__name__)


def serve(config: arguments.ConfigFile = None) -> None:
    """Run the node until Ctrl-C or SIGTERM."""
    from burnnode.config import ConfigError
    from burnnode.node import running_node
    from burnnode.store.database import StoreError

    settings = arguments.load_config(config)
    terminal.log_to_terminal()
    with terminal.failing_on(ConfigError, StoreError), running_node(settings) as node:
        gc.freeze()  # or each full collection searches the libraries again, while senders wait
        stop = terminal.StopRequest()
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
