"""What results take over from their source, and what they leave out."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from pydicom import dcmread, uid

from tests.support import dciodvfy
from tests.support.encodings import jpeg_object, jpeg_of
from tests.support.objects import photo_object
from tests.support.results import Scripted, box, burn, plain_photo, report_on, run

PIXELS = np.full((40, 50, 3), (200, 150, 130), np.uint8)


def results_of(dataset, folder):
    entry = run(Scripted(burn(box((dataset.Rows, dataset.Columns)))), folder / "out", dataset)
    report_on([entry], folder / "out/report.dcm")
    return {path.stem: dcmread(path) for path in (folder / "out").glob("*.dcm")}


@pytest.mark.parametrize("zone", ["+1245", "-0930", "", "nonsense"])
def test_results_state_the_zone_of_their_times(tmp_path, zone):
    for result in results_of(plain_photo(TimezoneOffsetFromUTC=zone), tmp_path).values():
        stated = result.TimezoneOffsetFromUTC
        assert stated == (zone if zone[1:].isdigit() else f"{datetime.now().astimezone():%z}")
        made = datetime.strptime(result.ContentDate + result.ContentTime[:6] + stated, "%Y%m%d%H%M%S%z")
        assert abs(datetime.now().astimezone() - made) < timedelta(minutes=10)
        assert result.StudyTime == "030405"


def test_images_repeat_the_sources_lossy_compression(tmp_path):
    lossy = {"LossyImageCompressionRatio": 12, "LossyImageCompressionMethod": "ISO_10918_1"}
    results = results_of(jpeg_object(jpeg_of(PIXELS), PIXELS, **lossy), tmp_path)
    for result in results["seg"], results["overlay"]:
        assert result.LossyImageCompression == "01"  # as its transfer syntax shows, though it says 00
        assert {keyword: result.get(keyword) for keyword in lossy} == lossy
        assert dciodvfy.errors(result.filename) == []


@pytest.mark.parametrize("sop_class", ["1.2.840.10008.5.1.4.1.1.77.1", "2.25.1234"])
def test_retired_or_private_class_gets_every_result(tmp_path, sop_class):
    results = results_of(photo_object(PIXELS, uid.UID(sop_class)), tmp_path)
    assert set(results) == {"seg", "outline", "overlay", "report"}
    for result in results.values():
        assert {it.value for it in result.iterall() if it.keyword == "ReferencedSOPClassUID"} == {sop_class}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_overlay_of_an_invalid_body_part_is_valid(tmp_path):
    overlay = results_of(plain_photo(BodyPartExamined="MÜLLER"), tmp_path)["overlay"]
    assert "BodyPartExamined" not in overlay
    assert dciodvfy.errors(overlay.filename) == []


@pytest.mark.parametrize("shape", [{"PixelAspectRatio": [3, 4]}, {"PixelSpacing": [0.3, 0.4]}], ids=str)
def test_overlay_has_the_shape_that_viewers_show(tmp_path, shape):
    results = results_of(plain_photo((48, 48), **shape), tmp_path)
    overlay = results["overlay"].pixel_array
    assert ((overlay[:, -1] == PIXELS[0, 0]).all(axis=1).sum(), overlay.shape[1]) == (480, 640)
    assert (results["seg"].Rows, results["seg"].Columns) == (48, 48)
