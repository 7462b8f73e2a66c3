"""dcmqi, through which 3D Slicer and research scripts read a SEG or an outline report."""

import json
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.support.requirements import lacking


@dataclass
class Segment:
    mask: np.ndarray
    spacing: tuple[float, float]  # down and across, in mm
    description: str

    @property
    def square_cm(self):
        return self.mask.sum() * np.prod(self.spacing) / 100


def segments(seg):
    """By label."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        _run("segimage2itkimage", "--inputDICOM", seg, "--outputDirectory", folder, "--outputType", "mhd")
        images = json.loads((folder / "meta.json").read_text())["segmentAttributes"]
        return {
            segment["SegmentLabel"]: _segment(folder / f"{number}.mhd", segment)
            for number, image in enumerate(images, 1)
            for segment in image
        }


def areas(outline_report):
    """Each region's (value, unit)."""
    with TemporaryDirectory() as name:
        path = Path(name) / "report.json"
        _run("tid1500reader", "--inputDICOM", outline_report, "--outputMetadata", path)
        return [
            (float(item["value"]), item["units"]["CodeValue"])
            for group in json.loads(path.read_text())["Measurements"]
            for item in group["measurementItems"]
        ]


def _segment(path, attributes):
    header = dict(line.split(" = ") for line in path.read_text().splitlines())
    columns, rows, _ = map(int, header["DimSize"].split())
    across, down, _ = map(float, header["ElementSpacing"].split())
    labels = np.frombuffer(zlib.decompress(path.with_suffix(".zraw").read_bytes()), np.int16)
    mask = labels.reshape(rows, columns) == attributes["labelID"]
    return Segment(mask, (down, across), attributes["SegmentDescription"])


def _run(name, *arguments):
    program = Path(sys.executable).with_name(name)
    if not program.exists():
        lacking("needs dcmqi, which the test extra installs")
    subprocess.run([program, *arguments], check=True)
