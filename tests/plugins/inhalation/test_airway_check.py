from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

import burnnode as bn
from burnnode_plugins import documents
from burnnode_plugins.inhalation import Inhalation, airway_check, grading
from tests.support.airway import injured, on_screen, real_frames
from tests.support.objects import photo_object, real_photo, save
from tests.support.outlines import loaded
from tests.support.requirements import real_data
from tests.support.results import report_lines


@pytest.fixture(scope="module", params=["as trained", "as 0.2.0 saved it"])
def analyze(request, model, tmp_path_factory):
    if request.param != "as trained":
        new, model = bn.Model.open(model, "inhalation"), tmp_path_factory.mktemp("older")
        settings = {key: value for key, value in new.settings.items() if key != "airway_limit"}
        arrays = {key: value for key, value in new.arrays.items() if key != airway_check.REFERENCES}
        replace(new, settings=settings, arrays=arrays).save(model)
    analyzer = loaded(Inhalation, model=model)
    return lambda pixels: analyzer.analyze(bn.Image(pixels, "bronchoscopy"))


def test_skin_a_face_a_room_and_a_document_get_no_grade(analyze):
    files = real_data("healthy-faces") / "001-smiling.jpg", real_data("scenes") / "000000000009.jpg"
    pictures = [np.array(PIL.Image.open(path).convert("RGB")) for path in files]
    pictures += [real_photo(index)[0] for index in range(3)]
    pictures += [on_screen(real_photo(3)[0])[0], documents.screenshot(np.random.default_rng(5))]
    assert [(it.findings, it.notes) for it in map(analyze, pictures)] == [((), (grading.SET_ASIDE,))] * 7


def test_the_worst_airways_are_still_graded(analyze):
    frame = real_frames()[53]
    grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    for pixels in injured(frame, 9), injured(frame, 6) // 4, grey, on_screen(injured(grey, 7))[0]:
        assert analyze(pixels).findings


def test_the_check_can_be_turned_off(model):
    assert (
        loaded(Inhalation, model=model, check_airway=False)
        .analyze(bn.Image(real_photo(0)[0], "bronchoscopy"))
        .findings
    )


def test_report_counts_a_frame_that_was_set_aside_and_its_picture_is_kept(model, command, tmp_path):
    frames = [injured(real_frames()[index], 6, index) for index in range(50, 56)]
    frames[2] = real_photo(0, (512, 512))[0]
    loop, out = save(photo_object(np.array(frames)), tmp_path / "loop.dcm"), tmp_path / "out"
    command("analyze", loop, "--analyzer", "inhalation", "--option", f"model={model}", "--out", out)

    lines = report_lines(out / "loop/report.dcm")
    assert lines[1] == f"Bronchoscopy: {grading.GRADE.lower()} 6; not reviewed"
    assert any("Not graded: 1 of 6 frames" in line for line in lines)
    assert [path.name for path in out.glob("loop/frame-0003*.dcm")] == ["frame-0003-overlay.dcm"]
