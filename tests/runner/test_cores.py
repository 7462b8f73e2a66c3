import cv2
import psutil
from threadpoolctl import threadpool_info, threadpool_limits

from burnnode.runner.cores import shared_by
from burnnode.runner.spawning import head_start, spawn


def threads():
    return {cv2.getNumThreads(), *(it["num_threads"] for it in threadpool_info())}


def test_jobs_at_once_divide_the_threads_and_give_them_back():
    usual = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2):
        before = threads()
        for jobs, expected in (1, before), (2, {1}), (3, {1}):
            with shared_by(jobs):
                assert threads() == expected
            assert threads() == before
    cv2.setNumThreads(usual)
    assert 2 in before


def test_a_head_start_ends_only_the_children_that_nobody_took():
    earlier = set(psutil.Process().children())
    with head_start(2):
        started = set(psutil.Process().children()) - earlier
        taken = spawn()
    with taken:
        assert len(started) == 2
        assert [it.pid for it in started if it.is_running()] == [taken.pid]
        taken.kill()
