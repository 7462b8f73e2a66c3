"""Starting a child process. This imports nothing heavy, so a command can start one before its own imports."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

AHEAD = "--ahead"

_ahead: list[subprocess.Popen[bytes]] = []


def spawn() -> subprocess.Popen[bytes]:
    try:
        return _ahead.pop()
    except IndexError:
        return _new_child()


def _new_child(*arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "burnnode.runner.child", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        # Idle OpenMP threads otherwise spin on the cores that the other workers need.
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
    )


@contextmanager
def head_start(children: int) -> Iterator[None]:
    """Start the next children now, so that they do their imports while the caller does its own."""
    _ahead.extend(_new_child(AHEAD) for _ in range(children))
    try:
        yield
    finally:
        while _ahead:
            with _ahead.pop() as unused:
                unused.kill()
