"""STOW-RS, a folder, `pull` and `doctor`, against Orthanc."""

import json

import pytest
from pydicom import dcmread

from burnnode.config import WebDestination
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network.receipts import Unreachable
from burnnode.network.stow import post_files
from tests.support.console import png
from tests.support.moody import picture
from tests.support.node import Node, burnnode
from tests.support.objects import photo_object, save
from tests.support.orthanc import Orthanc
from tests.support.ports import free_port
from tests.support.requirements import ROOT
from tests.support.studies import study_of


@pytest.fixture(scope="module")
def node(orthanc, tmp_path_factory):
    destinations = [
        {"name": "web", "url": f"{orthanc.url}/dicom-web/"},
        {"name": "share", "folder": "share"},
    ]
    folder = tmp_path_factory.mktemp("node")
    (folder / "share").mkdir()
    with Node(folder, destinations=destinations) as running:
        orthanc.add_modality("node", "BURNNODE", running.port)
        yield running


@pytest.fixture(scope="module")
def past(orthanc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    wanted = study_of(picture(), picture(seed=1), PatientID="PÄST-1", StudyDate="20190304")
    others = [photo_object(picture(), PatientID="PÄST-12", StudyDate=day) for day in ("20190305", "20180101")]
    orthanc.upload(*(save(it, folder / it.SOPInstanceUID) for it in wanted + others))
    return wanted


def address(orthanc):
    return f"{orthanc.aet}@127.0.0.1:{orthanc.dicom_port}"


def uids_in(folder):
    return {dcmread(path).SOPInstanceUID for path in folder.rglob("*") if path.is_file()}


def test_orthanc_forwards_a_photo_by_itself_and_none_of_its_results(tmp_path):
    with (
        Orthanc(LuaScripts=[str(ROOT / "config/orthanc-forward.lua")]) as pacs,
        Node(tmp_path, destinations=[pacs.peer | {"name": "pacs", "with_photos": True}]) as node,
    ):
        pacs.add_modality("burnnode", "BURNNODE", node.port)
        (tmp_path / "photo.png").write_bytes(png(picture()))
        for source in (photo_object(picture()), wrap_photo(tmp_path / "photo.png", Visit.for_test())):
            pacs.upload(save(source, tmp_path / "photo.dcm"))
            pacs.wait_for(5, StudyInstanceUID=source.StudyInstanceUID)
        assert node.log.count(" from PACS") == 2


def test_results_reach_a_web_archive_and_a_folder_and_the_audit_trail(node, orthanc):
    source = photo_object(picture())
    node.push(source)
    node.wait_for(source, "delivered")
    stored = {it.SOPInstanceUID for it in orthanc.instances(StudyInstanceUID=source.StudyInstanceUID)}
    assert len(stored) == 4
    assert uids_in(node.folder / "share" / source.StudyInstanceUID) == stored

    lines = node.command("audit", "--study", source.StudyInstanceUID, "--json").stdout.splitlines()
    events = sorted((event["action"], event["actor"]) for event in map(json.loads, lines))
    assert events == [("delivered", "share")] * 4 + [("delivered", "web")] * 4 + [
        ("received", "WARD@127.0.0.1")
    ]


def test_web_archive_that_wants_a_password_is_tried_again_until_it_gets_one(tmp_path):
    path = save(photo_object(picture()), tmp_path / "a.dcm")
    with Orthanc(AuthenticationEnabled=True, RegisteredUsers={"node": "secret"}) as locked:
        web = {"name": "web", "url": f"{locked.url}/dicom-web", "username": "node"}
        with pytest.raises(Unreachable, match="HTTP 401"):
            list(post_files(WebDestination(**web, password="wrong"), [path]))
        assert next(post_files(WebDestination(**web, password="secret"), [path])).status == "delivered"


def test_pull_lists_by_date(node, orthanc, past):
    run = node.command("pull", "--from", address(orthanc), "--since", "2019-01-01", "--until", "20191231")
    assert sorted(line.split()[2] for line in run.stdout.splitlines()) == ["PÄST-1", "PÄST-12"]


def test_pull_gets_one_patients_studies(node, orthanc, past, tmp_path):
    run = node.command("pull", "--from", address(orthanc), "--patient-id", "PÄST-1", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    assert uids_in(tmp_path) == {it.SOPInstanceUID for it in past}


def test_pull_moves_into_a_folder(orthanc, past, tmp_path):
    port, config = free_port(), tmp_path / "puller.toml"
    config.write_text(f'[node]\nae_title = "PULLER"\nport = {port}')
    orthanc.add_modality("puller", "PULLER", port)
    query = ["--from", address(orthanc), "--study", past[0].StudyInstanceUID, "--config", config]
    run = burnnode("pull", *query, "--move", "--out", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    assert uids_in(tmp_path / "out") == {it.SOPInstanceUID for it in past}


def test_pull_moves_to_the_running_node(node, orthanc, past):
    run = node.command("pull", "--from", address(orthanc), "--study", past[0].StudyInstanceUID, "--move")
    assert run.returncode == 0, run.stderr
    assert node.wait_for(past[0], "delivered").images == 2


@pytest.mark.parametrize(("query", "message"), [(["--patient-id", "*"], "wildcards"), ([], "whole archive")])
def test_pull_never_asks_for_everyone_by_accident(orthanc, query, message):
    assert message in burnnode("pull", "--from", address(orthanc), *query).stderr


def test_doctor_says_what_to_mend(orthanc, tmp_path):
    dicom = {"ae_title": orthanc.aet, "host": "127.0.0.1"}
    destinations = [
        {"name": "up", **dicom, "port": orthanc.dicom_port},
        {"name": "down", **dicom, "port": free_port()},
        {"name": "web", "url": f"{orthanc.url}/dicom-web"},
        {"name": "share", "folder": "not/mounted"},
    ]
    run = Node(tmp_path, destinations=destinations, analyzers={"tensor": {"model": "absent"}}).command(
        "doctor"
    )
    verdicts = {line[6:].partition(":")[0]: line[:4].strip() for line in run.stdout.splitlines()}
    assert run.returncode == 1
    assert [verdicts[f"destination {it['name']}"] for it in destinations] == ["ok", "MEND", "ok", "MEND"]
    assert (verdicts["analyzer moody"], verdicts["analyzer tensor"]) == ("ok", "MEND")
