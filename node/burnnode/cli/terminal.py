"""What every command shows in the same way: errors, progress and results."""

import logging
import os
import select
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer
from rich.console import Console

if TYPE_CHECKING:
    from burnnode.batch.analyzed import Analyzed
    from burnnode.outcome import Conclusion

STOP_SECONDS = 6


# Markup is off because file names and reasons are users' text.
stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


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


class StopRequest:
    """From now on, Ctrl-C and SIGTERM end `wait` instead of the process."""

    def __init__(self) -> None:
        # Any thread may get the signal. A handler runs only in the main one, and not while that sleeps.
        self._signals, written = os.pipe()
        os.set_blocking(written, False)
        signal.set_wakeup_fd(written)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        threading.Thread(target=self._end_if_stuck, daemon=True).start()

    def wait(self, seconds: float | None = None) -> bool:
        return bool(select.select([self._signals], [], [], seconds)[0])

    def _end_if_stuck(self) -> None:
        """A silent peer or database can hold up any step of stopping. All work resumes after a kill too."""
        self.wait()
        time.sleep(STOP_SECONDS)
        os._exit(0)


class TerminalProgress:
    """Progress bars on standard error, which leaves standard output to results."""

    def __init__(self, names_stages: bool = False) -> None:
        """A log file gets no bars, so a command that runs for minutes `names_stages` there."""
        self._names_stages = names_stages

    def track[T](self, items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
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


def describe(conclusion: Conclusion | Analyzed, subject: str = "", burn_stated: bool = False) -> str:
    """A result in one line."""
    from burnnode.api import BURN
    from burnnode.burn.cautions import NOTHING_OUTLINED
    from burnnode.burn.depths import in_prose

    parts = [f"{finding.name}: {in_prose(finding, burn_stated)}" for finding in conclusion.findings]
    parts += [f"{it.name}: {round(it.value, 2):,.10g} {it.unit}" for it in conclusion.measurements]
    if conclusion.reason:
        return f"{conclusion.status}: {conclusion.reason}"
    return (
        "; ".join(parts)
        or " ".join(conclusion.notes)
        or (NOTHING_OUTLINED if subject == BURN else "Nothing outlined.")
    )
