"""Child processes, each lent to one caller at a time."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Self

from burnnode.runner.process import ChildProcess


class ChildPool:
    def __init__(self, size: int) -> None:
        self._children = [ChildProcess() for _ in range(size)]
        self._spare, self._spare_turn = ChildProcess(), threading.Lock()  # started when it is first needed
        # Last in, first out: a quiet node keeps using its warmest child.
        self._idle: queue.LifoQueue[ChildProcess] = queue.LifoQueue()
        for child in self._children:
            child.start()
            self._idle.put(child)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for child in (*self._children, self._spare):
            child.close()

    def map[Item, Done](self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """In order, from as many threads as there are children. Ctrl-C waits for none of them."""
        threads = ThreadPoolExecutor(len(self._children))
        try:
            yield from threads.map(work, items)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _child(self) -> Iterator[ChildProcess]:
        child = self._idle.get()
        try:
            yield child
        finally:
            self._idle.put(child)

    @contextmanager
    def _child_at_once(self) -> Iterator[ChildProcess]:
        """For a person, who must not wait behind analyses that may take minutes."""
        with ExitStack() as held:
            try:
                child = self._idle.get_nowait()
                held.callback(self._idle.put, child)
            except queue.Empty:
                held.enter_context(self._spare_turn)
                child = self._spare
            yield child
