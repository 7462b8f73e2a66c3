import time

import pytest

from burnnode.jobs.backoff import Backoff


def test_job_that_keeps_ending_undone_rests_ever_longer():
    backoff, pauses = Backoff(), []
    for _ in range(9):
        backoff.update(ended={"job"}, due={"job"})
        backoff.update(ended=set(), due={"job"})  # a look in between does not count
        pauses.append(max(0, backoff.next_try("job") - time.time()))
    assert pauses == pytest.approx([0, 1, 2, 4, 8, 16, 32, 60, 60], abs=0.4)


def test_job_that_got_done_is_forgotten():
    backoff = Backoff()
    for due in [{"mended", "broken"}] * 3 + [{"broken", "new"}]:
        backoff.update(ended={"mended", "broken"}, due=due)
    assert (len(backoff), backoff.next_try("mended"), backoff.next_try("new")) == (1, 0, 0)
    assert backoff.next_try("broken") > time.time()
