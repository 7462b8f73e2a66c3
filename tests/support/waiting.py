import time


def wait_until(condition, timeout=60, explain=lambda: ""):
    """Give the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain. {explain()}"
        time.sleep(0.03)
    return value
