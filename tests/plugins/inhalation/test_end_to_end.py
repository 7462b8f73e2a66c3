"""From files and from the network to the report, with a model trained on the stand-in task and with none."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid

from tests.support import dciodvfy, ohif
from tests.support.airway import injured, on_screen, real_frames
from tests.support.archive import text_reports, words_of
from tests.support.node import Node
from tests.support.objects import photo_object, save
from tests.support.results import report_lines
from tests.support.studies import study_of
from tests.support.videos import encode, video_object
from tests.support.waiting import wait_until

AIRWAY = {"sop_class": uid.VLEndoscopicImageStorage, "BodyPartExamined": "BRONCHUS"}
GRADE = "Inhalation injury grade"


def screens(degree, indices):
    return [on_screen(injured(real_frames()[index], degree, index))[0] for index in indices]


def recording(degree):
    """Its first frame is dark, and its third is blurred."""
    frames = screens(degree, range(50, 56))
    frames[0], frames[2] = frames[0] // 30, cv2.GaussianBlur(frames[2], (0, 0), 8)
    return np.array(frames)


@pytest.fixture(scope="module")
def studies(model, orthanc, tmp_path_factory):
    """By degree: the study's UID, and the files of its results as the PACS holds them."""
    folder = tmp_path_factory.mktemp("node")
    stills, frames = study_of(*screens(3, [44, 48, 57]), **AIRWAY), recording(6)
    video = video_object(encode(frames, folder / "video.mp4"), frames.shape, BodyPartExamined="BRONCHUS")
    orthanc.upload(*(save(it, folder / it.SOPInstanceUID) for it in [*stills, video]))
    destination = {"name": "pacs", "ae_title": orthanc.aet, "host": "127.0.0.1", "port": orthanc.dicom_port}
    with Node(folder, destinations=[destination], analyzers={"inhalation": {"model": str(model)}}) as node:
        assert node.push(*stills, video) == [0] * 4
        wait_until(lambda: orthanc.count(Manufacturer="burnnode") >= 20, 300, lambda: node.log)
    return {
        degree: (study, orthanc.download(folder / study, StudyInstanceUID=study, Manufacturer="burnnode"))
        for degree, study in [(3, stills[0].StudyInstanceUID), (6, video.StudyInstanceUID)]
    }


def report_among(files):
    [report] = text_reports(map(pydicom.dcmread, files))
    return report


@pytest.mark.parametrize(("degree", "period"), [(3, "3-7 days"), (6, "over 30 days")])
def test_pushed_study_comes_back_with_the_right_grade_in_valid_objects(studies, degree, period):
    _, files = studies[degree]
    lines = report_lines(report_among(files).filename)
    assert lines[1] == f"Bronchoscopy: {GRADE.lower()} {degree}; not reviewed"
    assert lines[lines.index("Conclusions") + 1] == f"{GRADE}: {degree}"
    assert sum(period in line for line in lines) == 1
    assert [error for path in files for error in dciodvfy.errors(path)] == []


def test_report_on_a_video_refers_to_each_frame_and_names_the_skipped_ones(studies):
    lines = report_lines(report_among(studies[6][1]).filename)
    references = [line.split()[2:] for line in lines if line.startswith("Image:")]
    assert references == [[], ["2"], ["4"], ["5"], ["6"]]
    assert lines.count(f"Scores: {GRADE}") == 2 + 4  # the study, the video, and its frames
    assert [line[-1] for line in lines if "skipped" in line] == ["1", "3"]


def test_report_and_key_frame_show_in_ohif(studies, orthanc):
    with ohif.viewer(orthanc) as viewer:
        for degree, (study, files) in studies.items():
            pictures = [it for it in map(pydicom.dcmread, files) if it.Modality != "SR"]
            first = min(pictures, key=lambda picture: picture.InstanceNumber)
            viewer.open_study(f"{study}&initialSeriesInstanceUID={first.SeriesInstanceUID}")
            viewer.wait_for_image(first.SOPInstanceUID)
            assert viewer.picture_error(first.pixel_array) < 5
            assert f"{GRADE}: {degree}" in viewer.report_text(report_among(files).SeriesInstanceUID)


def test_each_file_has_its_own_grade_and_their_study_has_one(model, command, tmp_path):
    for still in study_of(*screens(6, [44, 48, 52]), *screens(1, [57]), **AIRWAY):
        save(still, tmp_path / "in" / f"{still.InstanceNumber}.dcm")
    save(photo_object(np.array(screens(1, [45, 46]))), tmp_path / "in" / "loop.dcm")
    encode(screens(3, [47, 49]), tmp_path / "in" / "video.mov")
    options = ["--analyzer", "inhalation", "--option", f"model={model}", "--json"]
    run = command("analyze", tmp_path / "in", "--out", tmp_path / "out", *options)

    assert run.exit_code == 0, run.output
    assert [json.loads(line)["findings"][0]["value"] for line in run.stdout.splitlines()] == list("666113")
    [report] = tmp_path.glob("out/study-report*/report.dcm")
    assert report_lines(report)[1] == f"Bronchoscopy: {GRADE.lower()} 6; not reviewed"
    assert dciodvfy.errors(report) == []


def test_without_a_model_a_sent_video_gets_key_frames_and_no_grade(node, pacs, command, tmp_path):
    video = encode(recording(6), tmp_path / "video.mpg", "MPEG-2")
    to = f"BURNNODE@127.0.0.1:{node.port}"
    assert command("send", video, "--to", to, "--patient-id", "SCOPE-1", "--bronchoscopy").exit_code == 0

    def returned():
        results = [dataset for dataset in pacs.received if dataset.PatientID == "SCOPE-1"]
        return len(results) == 7 and results

    results = wait_until(returned, explain=lambda: node.log)
    words = words_of(text_reports(results)[0])
    assert "Not graded" in words
    assert "burnnode train" not in words
    assert GRADE not in words
    assert sum(it.get("ImageComments", "").startswith("Enhanced") for it in results) == 3
    assert [error for it in results for error in dciodvfy.errors(save(it, tmp_path / "result"))] == []


def test_video_file_is_not_taken_for_a_bronchoscopy_unasked(command, tmp_path):
    run = command("analyze", encode(screens(1, [0]), tmp_path / "video.mp4"), "--out", tmp_path / "out")
    assert (run.exit_code, "give --analyzer inhalation" in run.output) == (1, True)


def test_without_a_model_torch_is_not_imported():
    script = (
        "import sys, burnnode_plugins.inhalation as it; it.Inhalation().load(); exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
