"""What every command shows and takes in the same way: errors, progress and `--option`."""

import logging
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TypeVar

import typer
from rich.console import Console

if TYPE_CHECKING:
    from burnnode.batch.run import Analyzed
    from burnnode.config import Config, Peer
    from burnnode.outcome import Conclusion

T = TypeVar("T")

# Markup is off because file names and reasons are users' text.
stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

OptionPairs = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An analyzer's setting; may be repeated."),
]
Manifests = Annotated[
    list[Path],
    typer.Option(metavar="MANIFEST", help="A CSV manifest, or a folder per class; may be repeated."),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="BURNNODE_CONFIG", help="The node's TOML file."),
]


def fail(message: str) -> NoReturn:
    stderr.print(f"error: {message}", style="red")
    raise typer.Exit(1)


@contextmanager
def failing_on(*errors: type[Exception]) -> Iterator[None]:
    """End the command with the error's own message instead of a traceback."""
    try:
        yield
    except errors as error:
        fail(str(error))


def load_config(path: Path | None) -> "Config":
    from burnnode.config import ConfigError, read_config

    with failing_on(ConfigError):
        return read_config(path)


def peer_named(address: str, config: "Config") -> "Peer":
    """AET@HOST:PORT, or the name of a DICOM destination in the config, which may have TLS."""
    from pydantic import ValidationError

    from burnnode.config import Destination, Peer, describe

    for destination in config.destinations:
        if isinstance(destination, Destination) and destination.name == address:
            return destination
    if not (parts := re.fullmatch(r"(?P<ae_title>.+)@\[?(?P<host>[^@\[\]]+)\]?:(?P<port>\d+)", address)):
        fail(f"{address!r} is neither AET@HOST:PORT, such as PACS@127.0.0.1:104, nor a destination's name")
    try:
        return Peer.model_validate(parts.groupdict())
    except ValidationError as error:
        fail(f"{address}: {describe(error)}")


def as_field(text: str | None) -> str:
    """Quoted if need be, so that a sender's text cannot pass for another field or line."""
    if not text:
        return "-"
    return text if text.isprintable() and " " not in text else repr(text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def log_to_terminal() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("burnnode").setLevel(logging.INFO)


def stop_request() -> threading.Event:
    """From now on, Ctrl-C and SIGTERM set this event instead of ending the process."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            fail(f"--option takes KEY=VALUE, not {pair!r}")
        options[key.strip()] = value.strip()
    return options


class TerminalProgress:
    """Progress bars on standard error, which leaves standard output to results."""

    def __init__(self, names_stages: bool = False) -> None:
        """A log file gets no bars, so a command that runs for minutes `names_stages` there."""
        self._names_stages = names_stages

    def track(self, items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
        from rich import progress

        if total is None and isinstance(items, Sized):
            total = len(items)
        if not stderr.is_terminal and self._names_stages:
            self.say(f"{description}...")
        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=stdout.is_terminal,
            disable=not stderr.is_terminal,
        ) as bar:
            yield from bar.track(items, total=total, description=description)

    def say(self, message: str) -> None:
        stderr.print(message)


def describe(conclusion: "Conclusion | Analyzed") -> str:
    """A result in one line."""
    parts = [f"{finding.name}: {finding.value}" for finding in conclusion.findings]
    parts += [f"{it.name}: {round(it.value, 2):,.10g} {it.unit}" for it in conclusion.measurements]
    if conclusion.reason:
        return f"{conclusion.status}: {conclusion.reason}"
    return "; ".join(parts) or " ".join(conclusion.notes) or "nothing outlined, which does not exclude a burn"
