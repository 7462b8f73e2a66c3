"""A stopwatch for one call."""

import time


def timed(function, *arguments):
    """What the function returns, its wall-clock seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, time.perf_counter() - wall, time.process_time() - cpu
