"""`burnnode analyze` and `burnnode.analyze`, each from a cold start."""

import json
import statistics
import subprocess
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import burnnode
from tests.benchmarks.measuring import SIZES, STUDY_SIZES, Watch, camera_jpeg, judge, show, study_of_jpegs
from tests.support.node import BURNNODE


def by_command(what, source, *arguments):
    with TemporaryDirectory() as out, Watch() as watch:
        lines = subprocess.check_output([BURNNODE, "analyze", source, "--out", out, "--json", *arguments])
    each = statistics.median(json.loads(line)["seconds"] for line in lines.splitlines())
    show(what, f"{watch}; {each:.2f} s a photo once loaded")


def from_python(what, source):
    with TemporaryDirectory() as out, Watch() as watch:
        lines = burnnode.analyze(source, out)
    assert {line.status for line in lines} == {"ok"}
    show(what, watch)


def main(folder):
    runs = timeit.repeat(lambda: subprocess.check_output([BURNNODE, "--help"]), number=1, repeat=7)
    show("burnnode --help", f"{statistics.median(runs):7.2f} s")
    judge("0.3 s", statistics.median(runs) <= 0.3)
    for megapixels in SIZES:
        jpeg = camera_jpeg(folder, megapixels)
        for count in STUDY_SIZES:
            copies = folder / f"{count} x {megapixels} MP"
            copies.mkdir()
            for number in range(count):
                (copies / f"{number}.jpg").hardlink_to(jpeg)
            by_command(f"analyze, {copies.name}, JPEG", copies)
            from_python(f"Python API, {copies.name}, DICOM", study_of_jpegs([jpeg] * count).folder)
        for name in ("bam", "tensor"):
            by_command(f"analyze --analyzer {name}, 1 x {megapixels} MP", jpeg, "--analyzer", name)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
