from burnnode.cli import terminal


def worker(config: terminal.ConfigFile = None) -> None:
    """Analyze images for a node on another machine, through its PostgreSQL database and shared folder."""
    from burnnode.config import ConfigError
    from burnnode.jobs.workers import work_until
    from burnnode.store.database import StoreError

    terminal.log_to_terminal()
    with terminal.failing_on(ConfigError, StoreError):
        work_until(terminal.stop_request(), terminal.load_config(config))
