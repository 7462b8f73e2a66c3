"""A photo or video keeps the time at which it was taken."""

from datetime import UTC, date, datetime

import pytest
from pydicom import dcmread

from burnnode.dicom.days import time_taken
from burnnode.dicom.patient import Demographics
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo, write_wrapped
from tests.support.encodings import dated_photo
from tests.support.moody import picture
from tests.support.videos import encode


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "avif"])
def test_photo_keeps_its_time_and_zone(tmp_path, suffix):
    path = dated_photo(picture(), tmp_path / f"a.{suffix}", "2024:05:06 23:08:09", "+09:00")
    wrapped = wrap_photo(path, Visit.for_test())
    assert (time_taken(wrapped), wrapped.TimezoneOffsetFromUTC) == ("20240506230809", "+0900")
    assert (wrapped.StudyDate, wrapped.StudyTime) == ("20240506", "230809")


@pytest.mark.parametrize("time", ["", "0000:00:00 00:00:00", "1970:01:01 00:00:07", "2999:01:01 00:00:00"])
def test_photo_with_no_believable_time_gets_no_date(tmp_path, time):
    assert time_taken(wrap_photo(dated_photo(picture(), tmp_path / "a.jpg", time), Visit.for_test())) == ""


def test_zone_that_is_left_blank_does_not_cost_the_time(tmp_path):
    path = dated_photo(picture(), tmp_path / "a.jpg", "2024:05:06 23:08:09", "   :  ")
    assert time_taken(wrap_photo(path, Visit.for_test())) == "20240506230809"


@pytest.mark.parametrize(("day", "taken"), [(6, "20240506230809"), (7, "20240507")])
def test_given_day_replaces_the_cameras(tmp_path, day, taken):
    path = dated_photo(picture(), tmp_path / "a.jpg", "2024:05:06 23:08:09")
    assert time_taken(wrap_photo(path, Visit(Demographics("P"), day=date(2024, 5, day)))) == taken


IN_UTC = ["-metadata", "creation_time=2024-05-06T22:08:09Z"]
ON_A_PHONE = ["-metadata", "com.apple.quicktime.creationdate=2024-05-07T07:08:09+0900"]
HERE = f"{datetime(2024, 5, 6, 22, 8, 9, tzinfo=UTC).astimezone():%Y%m%d%H%M%S}"


@pytest.mark.parametrize(
    ("suffix", "options", "taken"),
    [
        ("mp4", IN_UTC, HERE),
        ("mkv", IN_UTC, HERE),
        ("mov", [*IN_UTC, *ON_A_PHONE, "-movflags", "use_metadata_tags"], "20240507070809"),
        ("avi", ["-metadata", "date=2024-05-06 10:11:12"], "20240506101112"),
        ("mp4", [], ""),
    ],
)
def test_video_keeps_its_creation_time(tmp_path, suffix, options, taken):
    path = encode([picture()] * 2, tmp_path / f"a.{suffix}", "H.264", *options)
    write_wrapped(path, tmp_path / "wrapped", Visit.for_test())
    assert time_taken(dcmread(tmp_path / "wrapped")) == taken
