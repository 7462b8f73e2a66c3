"""The child process: answers one JSON request a line, and ends with its parent."""

import faulthandler
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import validate_call

from burnnode.api import Unavailable
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.runner import tasks
from burnnode.runner.messages import Answer, Request
from burnnode.runner.spawning import AHEAD


@cache
def _task(name: str) -> Callable[..., Any]:
    return validate_call(getattr(tasks, name))


def _answer(request: Request) -> Answer:
    try:
        return Answer(value=_task(request.task)(*request.arguments, **request.keywords))
    except (Unavailable, UnreadableImage) as error:
        return Answer(error=str(error))
    except OSError as error:
        return Answer(error=str(error), cause="storage")
    except Exception as error:  # noqa: BLE001 - a plugin may raise anything
        return Answer(error=f"{type(error).__name__}: {error}")


def main() -> None:
    # A plugin's print() or input() must not touch the two pipes.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # A service manager signals every process. Only the parent stops us, or a stop would look like a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read_until_parent_ends() -> None:
        for line in requests:
            inbox.put(line)
        os._exit(0)

    threading.Thread(target=read_until_parent_ends, daemon=True).start()
    if AHEAD in sys.argv:  # the parent is still importing
        tasks.prepare()
    while True:
        request = Request.from_line(inbox.get())
        # This watchdog needs no GIL, so it also ends an orphan that hangs in native code.
        faulthandler.dump_traceback_later(request.seconds + 5, exit=True)
        answer = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()
        answers.write(answer.to_line())
        answers.flush()


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(1)  # a plugin's sys.exit() would otherwise wait for the reading thread
