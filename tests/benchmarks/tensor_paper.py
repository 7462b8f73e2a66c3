"""The paper's method at its own 1925x1330: the plain library version against the node's whole path.

    python -m tests.benchmarks.tensor_paper [PHOTO]

The plain version is timed from pixels to mask only; the node from a DICOM file to every result written.
"""

import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode.imaging.photo import read_photo
from burnnode.runner.pipeline import analyze_object
from burnnode_plugins.tensor import Tensor
from tests.benchmarks.measuring import judge
from tests.plugins.tensor import plain
from tests.support.objects import photo_object, save
from tests.support.outlines import burn_in, loaded
from tests.support.results import report_on
from tests.support.timing import timed

ROWS, COLUMNS = 1330, 1925
REPEATS = 7


def file_to_results(source, analyzer):
    with TemporaryDirectory() as folder:
        outcome = analyze_object(source, analyzer, "photo", Path(folder), "benchmark")
        report_on([(source, outcome)], Path(folder, "report.dcm"), analyzer, key="benchmark")
    assert outcome.status == "ok", outcome


def main():
    pixels = read_photo(Path(sys.argv[1])) if sys.argv[1:] else draw_burn(ROWS, COLUMNS)[0]
    pixels = cv2.resize(pixels, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
    paper = loaded(Tensor, variant="paper")
    expected, plain_wall, plain_cpu = timed(plain.segment, pixels, paper.model)
    print(f"{'plain, pixels to mask':26}{plain_wall:7.3f} s {plain_cpu:7.3f} CPU s")

    with TemporaryDirectory() as folder:
        source = save(photo_object(pixels), Path(folder, "photo.dcm"))
        for name, analyzer in [("paper", paper), ("ours", loaded(Tensor))]:
            for span, job in [
                ("pixels to mask", (burn_in, pixels)),
                ("file to results", (file_to_results, source)),
            ]:
                runs = [timed(*job, analyzer)[1:] for _ in range(REPEATS)]
                wall, cpu = map(statistics.median, zip(*runs, strict=True))
                ratios = f"{plain_wall / wall:4.0f}x, by CPU {plain_cpu / cpu:4.0f}x"
                print(f"{f'{name}, {span}':26}{wall:7.3f} s {cpu:7.3f} CPU s  {ratios}")
            if analyzer is paper:
                judge("100 x, file to results", plain_wall >= 100 * wall)

    found = burn_in(pixels, paper)
    print(
        f"paper against plain: {(found == expected).mean():.1%} of pixels, Dice {dice(found, expected):.3f}"
    )


if __name__ == "__main__":
    main()
