import pytest
from pydicom import dcmread
from typer.testing import CliRunner

from burnnode.cli import app
from tests.support import dciodvfy
from tests.support.encodings import dated_photo
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.storescp import storescp
from tests.support.videos import encode
from tests.support.waiting import wait_until


def send(path, to, *options):
    return CliRunner().invoke(app, ["send", str(path), "--to", to, *options])


@pytest.fixture
def sent(tmp_path):
    """Sends the folder `in`, and gives what arrives."""
    (tmp_path / "in").mkdir()

    def run(*options):
        with storescp(tmp_path / "out", "+xa") as peer:
            result = send(tmp_path / "in", f"{peer.ae_title}@{peer.host}:{peer.port}", *options)
        assert result.exit_code == 0, result.output
        return sorted(map(dcmread, (tmp_path / "out").iterdir()), key=lambda it: it.InstanceNumber)

    return run


def test_photos_become_a_study_for_each_day(tmp_path, sent):
    times = ["2024:05:06 10:00:00", "2024:05:09 08:00:00", "2024:05:06 09:00:00", ""]
    for number, time in enumerate(times):
        dated_photo(picture(), tmp_path / f"in/{number}.jpg", time)
    photos = sent("--patient-id", "P", "--site", "forearm", "--side", "left", "--accession", "A1")
    assert [it.StudyDate + it.StudyTime for it in photos] == [
        *("20240506090000", "20240509080000", "20240506090000", "")
    ]
    studies = [it.StudyInstanceUID for it in photos]
    assert [studies.index(it) for it in studies] == [0, 1, 0, 3]
    for photo in photos:
        assert (photo.BodyPartExamined, photo.ImageLaterality, photo.AccessionNumber) == (
            "FOREARM",
            "L",
            "A1",
        )
        assert dciodvfy.errors(photo.filename) == []


def test_given_date_makes_one_study(tmp_path, sent):
    dated_photo(picture(), tmp_path / "in/a.jpg", "2001:01:01 00:00:00")
    encode([picture()] * 2, tmp_path / "in/b.mp4")
    born = ["--birth-date", "1980-03-02", "--sex", "f"]
    photo, video = sent("--patient-id", "P", "--date", "2024-05-06", "--site", "chest", *born)
    assert {(it.PatientBirthDate, it.PatientSex) for it in (photo, video)} == {("19800302", "F")}
    assert (photo.StudyDate, photo.StudyInstanceUID) == (video.StudyDate, video.StudyInstanceUID)
    assert photo.StudyDate == "20240506"
    assert dciodvfy.errors(photo.filename) + dciodvfy.errors(video.filename) == []


@pytest.mark.parametrize("implicit", [True, False])
def test_data_set_without_a_preamble_is_sent(tmp_path, sent, implicit):
    source = photo_object(picture())
    del source.file_meta
    source.save_as(tmp_path / "in/bare", implicit_vr=implicit)
    assert [it.PixelData for it in sent()] == [source.PixelData]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--date", "2999-01-01"], "today, or an earlier one"),
        (["--birth-date", "2999-01-01"], "not in the future"),
        (["--sex", "x"], "F, M or O"),
        (["--side", "up"], "left, right or both"),
        (["--site", "left arm", "--side", "right"], "different sides"),
        (["--accession", "1" * 17], "up to 16 characters"),
    ],
)
def test_value_that_cannot_be_right_is_refused(tmp_path, options, words):
    path = dated_photo(picture(), tmp_path / "a.jpg", "")
    with storescp(tmp_path / "out") as peer:
        result = send(path, f"PACS@{peer.host}:{peer.port}", "--patient-id", "P", *options)
    assert result.exit_code == 1
    assert words in " ".join(result.output.split())


def test_video_of_skin_is_analyzed(node, pacs, tmp_path):
    path = encode(
        [picture()] * 2, tmp_path / "skin.mp4", "H.264", "-metadata", "creation_time=2024-05-06T12:00:00Z"
    )
    assert send(path, f"BURNNODE@127.0.0.1:{node.port}", "--patient-id", "SKIN-VIDEO").exit_code == 0
    seg = wait_until(
        lambda: [it for it in pacs.received if (it.PatientID, it.Modality) == ("SKIN-VIDEO", "SEG")]
    )
    assert seg[0].StudyDate.startswith("202405")
