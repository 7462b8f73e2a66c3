"""Every kind of result, from every kind of source, passes dciodvfy and DCMTK's SR parser."""

import subprocess

import numpy as np
import pydicom
import pytest

import burnnode as bn
from tests.support import dciodvfy
from tests.support.requirements import program
from tests.support.results import Scripted, box, plain_photo, report_on, run

LONG_NAME = "é" * 32
TYPE_2 = "PatientID PatientName PatientBirthDate PatientSex AccessionNumber StudyID StudyDate StudyTime"


def everything(shape):
    return bn.Result(
        segments=[bn.Segment("Burn", box(shape)), bn.Segment(LONG_NAME, box(shape, slice(9, 30)))],
        findings=[bn.Finding(LONG_NAME, LONG_NAME, {LONG_NAME: 1 / 3})],
        measurements=[bn.Measurement("Tiny", -1e-100 / 3), bn.Measurement("Share", 100 / 3, "%")],
        heat_map=np.eye(4),
        pictures=[bn.Picture(LONG_NAME, np.zeros((3, 3, 3), np.uint8))],
        notes=["熱傷 <b>\\ \x00\x1b\n" * 200],
    )


def bare_photo():
    photo = plain_photo()
    for keyword in [*TYPE_2.split(), "Modality", "Laterality", "SeriesNumber", "InstanceNumber"]:
        delattr(photo, keyword)
    return photo


SOURCES = {
    "plain": plain_photo,
    "missing attributes": bare_photo,
    "invalid values": lambda: plain_photo(PatientSex="U", PatientBirthDate="00000000", StudyTime="12:00:00"),
    "paired body part": lambda: plain_photo(BodyPartExamined="HAND", Laterality="L"),
    "paired body part, no side": lambda: plain_photo(BodyPartExamined="HAND"),
    "unpaired body part": lambda: plain_photo(BodyPartExamined="CHEST"),
    "odd size": lambda: plain_photo((41, 51), LossyImageCompression="01"),
    "calibrated": lambda: plain_photo(PixelSpacing=[0.1, 0.2], PixelSpacingCalibrationType="FIDUCIAL"),
    "multi-frame": lambda: plain_photo((2, 40, 50)),
}


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
@pytest.mark.parametrize("source", SOURCES)
def test_results_are_valid(tmp_path, source):
    photo, out = SOURCES[source](), tmp_path / "out"
    result = everything((photo.Rows, photo.Columns))
    entry = run(Scripted(result, result), out, photo)
    report_on([entry], out / "report.dcm")
    refused = run(Scripted(*[bn.CannotAnalyze("")] * 2), tmp_path / "refused", photo)
    report_on([refused], out / "revised-report.dcm", key="later", predecessors=[out / "report.dcm"])

    assert entry[1].status == "ok"
    assert {path.name: found for path in out.glob("*.dcm") if (found := dciodvfy.errors(path))} == {}
    for path in [*out.glob("*report.dcm"), *out.glob("*outline.dcm")]:
        subprocess.run([program("dsrdump"), path], check=True, capture_output=True)


def test_seg_can_leave_out_its_position(tmp_path):
    run(Scripted(everything((40, 50))), tmp_path / "out", seg_geometry="orientation")

    keywords = {element.keyword for element in pydicom.dcmread(tmp_path / "out" / "seg.dcm").iterall()}
    assert {"ImageOrientationPatient", "PixelSpacing"} <= keywords
    assert "ImagePositionPatient" not in keywords
    assert dciodvfy.errors(tmp_path / "out" / "seg.dcm") == []
