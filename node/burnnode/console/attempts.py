"""Limits on guessing passwords, and on the memory that checking them takes."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

WINDOW_SECONDS = 300
PER_USERNAME = 5
PER_ADDRESS = 30  # a ward's computers may share one
AT_ONCE = 2  # hashing a password takes 64 MiB


class _Attempt(NamedTuple):
    at: float
    username: str
    address: str


class Attempts:
    """An attempt counts from its start, so that guesses sent all at once gain nothing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: deque[_Attempt] = deque()
        self._lock = threading.Lock()
        self.turns = asyncio.Semaphore(AT_ONCE)

    def allow(self, username: str, address: str) -> bool:
        with self._lock:
            now = self._clock()
            while self._recent and self._recent[0].at <= now - WINDOW_SECONDS:
                self._recent.popleft()
            if (
                sum(it.username == username for it in self._recent) >= PER_USERNAME
                or sum(it.address == address for it in self._recent) >= PER_ADDRESS
            ):
                return False
            self._recent.append(_Attempt(now, username, address))
            return True

    def forgive(self, username: str) -> None:
        with self._lock:
            self._recent = deque(it for it in self._recent if it.username != username)
