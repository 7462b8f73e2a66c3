import re

import numpy as np
import pytest
from typer.testing import CliRunner

from burnnode.cli import app
from burnnode.measure.marker.scale import find_scale
from burnnode.measure.marker.sheet import HEIGHT_MM, WIDTH_MM, draw_sheet
from burnnode.measure.shapes import area


def test_page_has_its_true_size_and_fits_a4_and_letter(tmp_path):
    assert CliRunner().invoke(app, ["marker", "--out", str(tmp_path / "sheet.pdf")]).exit_code == 0

    [box] = re.findall(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "sheet.pdf").read_bytes())
    width, height = (float(points) * 25.4 / 72 for points in box)
    assert (width, height) == pytest.approx((WIDTH_MM, HEIGHT_MM))
    assert width < 210
    assert height < 279


def test_sheets_own_markers_measure_the_sheet():
    photo = np.asarray(draw_sheet().convert("L").reduce(4).convert("RGB"))
    scale = find_scale(photo)

    assert len(scale.marks) == 11
    assert area(np.ones(photo.shape[:2], bool), scale).value == pytest.approx(
        WIDTH_MM * HEIGHT_MM / 100, 0.002
    )


def test_sheet_is_not_written_under_another_kind_of_name(tmp_path):
    result = CliRunner().invoke(app, ["marker", "--out", str(tmp_path / "photo.jpg")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
