"""`pull` from archives that ignore keys: DCMTK's dcmqrscp knows no ModalitiesInStudy."""

import os
import subprocess

import pytest
from pydicom import Dataset, dcmread
from pynetdicom import AE, evt

from burnnode.config import Peer
from burnnode.network.query import FIND, find_studies
from tests.support.moody import picture
from tests.support.node import burnnode
from tests.support.objects import photo_object, save
from tests.support.ports import free_port, is_listening
from tests.support.requirements import program
from tests.support.waiting import wait_until

CONFIG = """
HostTable BEGIN
HostTable END
VendorTable BEGIN
VendorTable END
AETable BEGIN
PACS {folder} R (10, 10mb) ANY
AETable END
"""
ANSWERS = [
    {"StudyInstanceUID": "1.1", "PatientID": "A", "StudyDate": "20240301", "StudyDescription": "Burn [hand]"},
    {
        "StudyInstanceUID": "1.2",
        "PatientID": "A1",
        "StudyDate": "20230301",
        "ModalitiesInStudy": ["SR", "XC"],
    },
    {
        "StudyInstanceUID": "1.3",
        "AccessionNumber": "7",
        "StudyDescription": "Head",
        "ModalitiesInStudy": "CT",
    },
    {"StudyInstanceUID": "", "PatientID": "A", "StudyDate": "20230301", "ModalitiesInStudy": "XC"},
]


@pytest.fixture
def dcmqrscp(tmp_path):
    folder, port = tmp_path / "archive", free_port()
    folder.mkdir()
    photos = [photo_object(picture(), PatientID=f"TEST-{it}", Modality=it) for it in ("XC", "ES", "OT")]
    files = [save(photo, folder / photo.Modality) for photo in photos]
    subprocess.run([program("dcmqridx"), folder, *files], check=True)
    (tmp_path / "archive.cfg").write_text(CONFIG.format(folder=folder))
    command = [program("dcmqrscp"), "--config", tmp_path / "archive.cfg", str(port)]
    with subprocess.Popen(command, env=os.environ | {"TCP_NODELAY": "1"}) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield f"PACS@127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def careless():
    """It gives the same answers to every query, at every level."""

    def answer(_):
        for attributes in ANSWERS:
            (study := Dataset()).update(attributes)
            yield 0xFF00, study

    entity = AE("PACS")
    entity.add_supported_context(FIND)
    server = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=[(evt.EVT_C_FIND, answer)])
    yield Peer(ae_title="PACS", host="127.0.0.1", port=server.server_address[1])
    server.shutdown()


def test_modality_is_asked_of_the_series_where_the_archive_ignores_it(dcmqrscp, tmp_path):
    run = burnnode("pull", "--from", dcmqrscp, "--modality", "xc", "--out", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    assert [dcmread(path).PatientID for path in (tmp_path / "out").rglob("*.dcm")] == ["TEST-XC"]


@pytest.mark.parametrize(
    ("criteria", "matches", "unchecked"),
    [
        ({"PatientID": "A"}, ["1.1"], 2),
        ({"AccessionNumber": "7"}, ["1.3"], 3),
        ({"StudyInstanceUID": "1.2"}, ["1.2"], 1),
        ({"StudyDate": "20240301-"}, ["1.1"], 1),
        ({"StudyDate": "-20240229"}, ["1.2"], 2),
        ({"StudyDescription": "burn [h?n*"}, ["1.1"], 2),
        ({"ModalitiesInStudy": "XC"}, ["1.2"], 2),
        ({"ModalitiesInStudy": "XC", "StudyDate": "20240101-20241231"}, [], 1),
    ],
    ids=str,
)
def test_only_a_study_whose_answer_shows_a_match_is_found(careless, criteria, matches, unchecked):
    found = find_studies(careless, "BURNNODE", criteria)
    assert ([it["StudyInstanceUID"] for it in found.studies], found.unchecked.total()) == (matches, unchecked)


def test_nothing_is_fetched_that_cannot_be_checked(careless, tmp_path):
    address = f"PACS@127.0.0.1:{careless.port}"
    run = burnnode("pull", "--from", address, "--modality", "ES", "--out", tmp_path / "out")
    assert run.returncode == 1
    assert "Left out 1 study whose ModalitiesInStudy the PACS does not give" in run.stderr
    assert not (tmp_path / "out").exists()
