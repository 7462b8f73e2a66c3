import time

import pytest

from burnnode.jobs.backoff import Setbacks


def test_job_that_keeps_ending_undone_rests_ever_longer():
    setbacks, pauses = Setbacks(), []
    for _ in range(9):
        setbacks.update(ended={"job"}, due={"job"})
        setbacks.update(ended=set(), due={"job"})  # a look in between is no setback
        pauses.append(max(0, setbacks.next_try("job") - time.time()))
    assert pauses == pytest.approx([0, 1, 2, 4, 8, 16, 32, 60, 60], abs=0.4)


def test_job_that_got_done_is_forgotten():
    setbacks = Setbacks()
    for due in [{"mended", "broken"}] * 3 + [{"broken", "new"}]:
        setbacks.update(ended={"mended", "broken"}, due=due)
    assert (len(setbacks), setbacks.next_try("mended"), setbacks.next_try("new")) == (1, 0, 0)
    assert setbacks.next_try("broken") > time.time()
