"""How long work that keeps failing is left alone."""

import time
from collections.abc import Hashable, Set

LONGEST_PAUSE_SECONDS = 60


def after_pause(attempts: int) -> float:
    """The time of the next attempt: in 1, 2, 4 and up to `LONGEST_PAUSE_SECONDS` seconds."""
    return time.time() + min(2 ** min(attempts - 1, 10), LONGEST_PAUSE_SECONDS)


class Backoff:
    """Jobs that ended and are still due. That shows a fault even if it happened on another machine."""

    def __init__(self) -> None:
        self._in_a_row: dict[Hashable, tuple[int, float]] = {}  # how many, and when to try again

    def __len__(self) -> int:
        return len(self._in_a_row)

    def update(self, ended: Set[Hashable], due: Set[Hashable]) -> None:
        self._in_a_row = {job: it for job, it in self._in_a_row.items() if job in due}
        for job in ended & due:
            earlier, _ = self._in_a_row.get(job, (0, 0))
            # The first costs no pause: new work may have come just as the job ended.
            self._in_a_row[job] = earlier + 1, after_pause(earlier) if earlier else 0

    def clear(self) -> None:
        self._in_a_row = {}

    def next_try(self, job: Hashable) -> float:
        return self._in_a_row.get(job, (0, 0))[1]
