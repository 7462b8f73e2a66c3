"""Which photos each open review queue has taken, so that two reviewers are not given the same one.

A claim is a courtesy. What keeps a sign-off from overwriting another is in `records.reviews`.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

CLAIM_SECONDS = 90  # a page renews its claims several times within it


class Claims:
    def __init__(self) -> None:
        self._held: dict[str, tuple[float, set[int]]] = {}
        self._turn = threading.Lock()

    @contextmanager
    def choosing(self, holder: str) -> Iterator[tuple[set[int], set[int]]]:
        """Gives the image ids that others hold, and a set to fill with what `holder` holds from now on."""
        with self._turn:
            now = time.monotonic()
            self._held = {key: it for key, it in self._held.items() if it[0] > now and key != holder}
            own: set[int] = set()
            yield {image for _, images in self._held.values() for image in images}, own
            self._held[holder] = now + CLAIM_SECONDS, own

    def release(self, holder: str) -> None:
        with self._turn:
            self._held.pop(holder, None)
