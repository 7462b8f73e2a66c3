"""`burnnode analyze` and `burnnode.analyze`, from a cold start, and the default analyzer alone."""

import json
import statistics
import subprocess
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import burnnode
from burnnode.analysis.plugins import find_analyzer, start_analyzer
from burnnode.dicom.photo import read_photo
from tests.benchmarks.measuring import SIZES, Watch, camera_jpeg, show, study_files
from tests.support.node import BURNNODE


def main(folder):
    seconds = timeit.repeat(lambda: subprocess.check_output([BURNNODE, "--help"]), number=1, repeat=7)
    show("burnnode --help", f"{statistics.median(seconds):7.2f} s")
    dense = start_analyzer(find_analyzer("dense"), {})
    for megapixels in SIZES:
        jpeg = camera_jpeg(folder, megapixels)
        image = burnnode.Image(read_photo(jpeg))
        seconds = timeit.repeat("dense.analyze(image)", globals=locals(), number=1, repeat=5)
        show(f"dense alone, pixels to mask, {megapixels} MP", f"{statistics.median(seconds):7.2f} s")

        with Watch() as watch:
            line = subprocess.check_output([BURNNODE, "analyze", jpeg, "--out", folder / "out", "--json"])
        show(f"analyze, 1 x {megapixels} MP", f"{watch}; {json.loads(line)['seconds']:.2f} s once loaded")
        study, _ = study_files(jpeg, 50)
        with Watch() as watch:
            lines = burnnode.analyze(study, folder / "out")
        assert {line.status for line in lines} == {"ok"}
        show(f"Python API, 50 x {megapixels} MP", watch)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
