"""Fresh inputs, and a stopwatch that also watches a process tree."""

import os
import random
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import PIL.Image
import psutil
from pydicom import Dataset

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo
from tests.support.objects import save

SIZES = {0.3: (480, 640), 12: (3000, 4000), 50: (6120, 8160)}
STUDY_SIZES = (1, 50)


def camera_jpeg(folder, megapixels):
    """A picture that was never drawn before, with a sensor's noise so that it is as large as a real one."""
    rows, columns = SIZES[megapixels]
    photo = PIL.Image.fromarray(draw_burn(rows, columns, random.randrange(2**31))[0])
    noise = PIL.Image.effect_noise(photo.size, 60).convert("RGB")
    path = folder / f"{megapixels}-{random.randrange(2**31)}.jpg"
    PIL.Image.blend(photo, noise, 0.05).save(path, quality=92)
    return path


class Study(NamedTuple):
    folder: Path
    first: Dataset


def study_of_jpegs(jpegs):
    """A new patient's study, in a folder of its own beside the photos."""
    visit = Visit.for_test()
    folder = jpegs[0].parent / visit.patient.patient_id
    for number, jpeg in reversed(list(enumerate(jpegs, 1))):
        save(first := wrap_photo(jpeg, visit, number), folder / f"{number}.dcm")
    return Study(folder, first)


class Watch:
    """Seconds, busy cores and peak resident memory of a process tree."""

    def __init__(self, pid=None):
        self._root = psutil.Process(pid or os.getpid())
        self._own = pid is None  # then only what we start is counted
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self.peak_mb = 0

    def __enter__(self):
        self._cpu = self._cpu_seconds()
        self._sampler.start()
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_):
        self.seconds = time.perf_counter() - self._start
        self.cores = (self._cpu_seconds() - self._cpu) / self.seconds
        self._note_memory()
        self._done.set()
        self._sampler.join()

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.peak_mb:6} MB {self.cores:4.1f} cores"

    def _processes(self):
        return [self._root] * (not self._own) + self._root.children(recursive=True)

    def _cpu_seconds(self):
        ended = self._root.cpu_times()
        return (
            ended.children_user
            + ended.children_system
            + sum(sum(it.cpu_times()[:2]) for it in self._processes())
        )

    def _sample(self):
        while not self._done.wait(0.25):  # looking takes CPU from what is being timed
            self._note_memory()

    def _note_memory(self):
        with suppress(psutil.NoSuchProcess):
            self.peak_mb = max(self.peak_mb, sum(it.memory_info().rss for it in self._processes()) >> 20)


def median(watches):
    return sorted(watches, key=lambda watch: watch.seconds)[len(watches) // 2]


def show(what, figure):
    print(f"{what:58}{figure}")


def judge(target, is_met):
    show(f"  target: {target}", "met" if is_met else "MISSED")
