"""How long work that keeps failing is left alone."""

import time

LONGEST_PAUSE_SECONDS = 60


def after_pause(attempts: int) -> float:
    """The time of the next attempt: in 1, 2, 4 and up to `LONGEST_PAUSE_SECONDS` seconds."""
    return time.time() + min(2 ** min(attempts - 1, 10), LONGEST_PAUSE_SECONDS)
