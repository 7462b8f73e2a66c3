"""One supervised child process: it stays warm, is killed at a deadline, and starts again when needed."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from burnnode.escaping import escaped
from burnnode.runner.messages import Answer, Request
from burnnode.runner.spawning import spawn


class WorkFailed(Exception):
    """The child raised, crashed or ran out of time."""


class Crashed(WorkFailed):
    pass


class Stopped(Exception):
    """The node is shutting down. That is not the work's fault."""


class ChildProcess:
    """For one thread at a time, except `close`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def call[**P, T](
        self, seconds: float, task: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Run a function of `burnnode.runner.tasks` there. Raises OSError when storage is at fault."""
        request = Request(task=task.__name__, arguments=list(arguments), keywords=keywords, seconds=seconds)
        process = self.start()
        assert process.stdin
        assert process.stdout
        overdue = threading.Event()

        def end_overdue() -> None:
            overdue.set()
            _kill(process)

        deadline = threading.Timer(seconds, end_overdue)
        deadline.daemon = True
        deadline.start()
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(request.to_line())
                process.stdin.flush()
            line = process.stdout.readline()
        finally:
            deadline.cancel()
        if not line.endswith(b"\n"):
            ending = self._reap(process)
            if self._closed:
                raise Stopped
            if overdue.is_set():
                raise WorkFailed(f"gave no answer within {seconds:g} s and was stopped")
            raise Crashed(f"crashed ({ending})")
        answer = Answer.from_line(line)
        if answer.error is not None:
            raise (OSError if answer.cause == "storage" else WorkFailed)(escaped(answer.error))
        return _answer_type(task).validate_python(answer.value)

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            _kill(process)
            process.wait()

    def start(self) -> subprocess.Popen[bytes]:
        """The running child, which is a new one if need be."""
        if self._closed:
            raise Stopped
        if self._process and self._process.poll() is not None:
            self._reap(self._process)
        if self._process is None:
            self._process = spawn()
        return self._process

    def _reap(self, process: subprocess.Popen[bytes]) -> str:
        self._process = None
        _kill(process)
        with suppress(BrokenPipeError), process:
            pass
        code = process.wait()
        return signal.strsignal(-code) or f"signal {-code}" if code < 0 else f"exit code {code}"


@cache
def _answer_type(task: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(task)["return"])


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the whole group, since a plugin may have started processes of its own."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
