import numpy as np
import pydicom
import pytest

import burnnode as bn
from burnnode.measure.shapes import SAME_PLANE
from burnnode.results.overlay import SCALE_COLOUR
from tests.support import dciodvfy
from tests.support.objects import photo_object
from tests.support.results import Scripted, burn, report_lines, report_on, run
from tests.support.scenes import Marker, Scene


class Outlining(Scripted):
    def analyze(self, image):
        self.scale = image.scale
        return super().analyze(image)


@pytest.fixture
def analyze(tmp_path):
    def analyze(scene, **attributes):
        analyzer = Outlining(burn(scene.mask(), findings=[bn.Finding("Burn depth", "partial-thickness")]))
        entry = run(analyzer, tmp_path / "out", photo_object(scene.photo(), **attributes))
        report_on([entry], tmp_path / "report.dcm")
        return analyzer.scale, entry[1], " ".join(report_lines(tmp_path / "report.dcm"))

    return analyze


def traced(folder):
    """Where the overlay's photo has the scale's colour, as (column, row) in the scene."""
    picture = pydicom.dcmread(folder / "out" / "overlay.dcm").pixel_array[:768]
    return np.argwhere((picture == SCALE_COLOUR).all(axis=2))[:, ::-1] * 1200 / 1024


def test_marker_gives_any_analyzer_a_scale_and_its_result_a_real_size(analyze, tmp_path):
    scene = Scene(tilt=30)
    scale, outcome, report = analyze(scene, PatientSize=1.1, PatientWeight=20)

    assert scale.source == outcome.scale_source == outcome.frames[0].scale_source == "30 mm marker"
    assert [(it.name, it.value, it.unit) for it in outcome.measurements] == [
        ("Burn area", pytest.approx(scene.area_cm2, 0.03), "cm2"),
        ("Burn length", pytest.approx(6, 0.03), "cm"),
        ("Burn width", pytest.approx(3.6, 0.03), "cm"),
        ("Share of body surface in this view", 0.22, "%"),
    ]
    for words in ("Scale: 30 mm marker", SAME_PLANE, "Haycock", "not a total %TBSA", "erythema"):
        assert words in report
    assert traced(tmp_path).mean(axis=0) == pytest.approx((900, 450), abs=10)
    assert dciodvfy.errors(tmp_path / "report.dcm") == []


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        (Scene(tilt=50), "No scale: the marker is too oblique"),
        (Scene((Marker(20, x=140),), pixels_per_mm=3.2, tilt=20, noise=3), "an outline so far from it"),
    ],
)
def test_report_says_why_a_marker_gave_no_scale(analyze, tmp_path, scene, reason):
    _, outcome, report = analyze(scene, PatientSize=1.1, PatientWeight=20)

    assert ([it.unit for it in outcome.measurements], outcome.scale_source) == (["px"], None)
    assert reason in report
    assert not traced(tmp_path).size


@pytest.mark.parametrize(
    ("size", "reason"), [(110, "PatientSize is in metres"), (0, "it needs"), ("", "it needs")]
)
def test_report_says_why_the_header_gave_no_share(analyze, size, reason):
    _, outcome, report = analyze(Scene(), PatientSize=size, PatientWeight=20)

    assert "%" not in [it.unit for it in outcome.measurements]
    assert reason in report
