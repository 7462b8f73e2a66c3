"""A child's share of the cores. With more threads than cores, photos take an eighth more CPU."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import cv2
from threadpoolctl import ThreadpoolController


@contextmanager
def shared_by(jobs: int) -> Iterator[None]:
    """Divide the threads of OpenMP, BLAS and OpenCV by the number of jobs that run at once."""
    libraries, opencv_threads = _libraries(len(sys.modules)), cv2.getNumThreads()
    limits = {it["prefix"]: max(1, it["num_threads"] // jobs) for it in libraries.info()}
    cv2.setNumThreads(max(1, opencv_threads // jobs))
    try:
        with libraries.limit(limits=limits):
            yield
    finally:
        cv2.setNumThreads(opencv_threads)


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is only done again after an import."""
    return ThreadpoolController()
