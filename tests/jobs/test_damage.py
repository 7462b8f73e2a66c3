"""Stored files and databases that are emptied, cut or gone."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from burnnode.config import NodeSettings
from burnnode.store.database import Store, StoreError
from burnnode.store.tables import ResultFile, Version
from tests.support.archive import Archive, text_reports, words_of
from tests.support.console import DAB, Client, analyzed, case_of, console_node, signed_in
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.records import arrive
from tests.support.rejection import rejected_uids
from tests.support.studies import study_of
from tests.support.waiting import wait_until

HARM = {
    "emptied": lambda path: path.write_bytes(b""),
    "changed": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\x01"),
    "missing": lambda path: path.unlink(),
}


def stored(node, table=Version, **columns):
    with node.store() as store, store.reading() as session:
        return store.files.path(session.scalars(select(table.digest).filter_by(**columns)).first())


@pytest.fixture(scope="module")
def ward(tmp_path_factory, pacs):
    folder = tmp_path_factory.mktemp("damage")
    with console_node(
        folder, destinations=[pacs.destination], analyzers={"moody": {"gate": str(folder / "gate")}}
    ) as node:
        yield node, signed_in(node)


@pytest.mark.parametrize("harm", HARM)
def test_damaged_image_is_shown_holds_up_no_other_and_heals_when_it_is_sent_again(ward, pacs, harm):
    node, reviewer = ward
    blocker, damaged = study_of(picture("gated"), picture(seed=1), PatientID=f"TEST-{harm}")
    (node.folder / "gate").unlink(missing_ok=True)
    earlier = len(pacs.received)
    node.push(blocker, photo_object(picture("gated")), damaged)  # the first two fill the worker's line
    HARM[harm](stored(node, sop_instance_uid=damaged.SOPInstanceUID))
    (node.folder / "gate").touch()
    study = node.wait_for(damaged, "failed")

    assert (study.is_problem, "its stored file is" in study.remarks[0]) == (True, True)
    assert (
        "its stored file is"
        in reviewer.get(f"/studies/{study.id}?image={case_of(node, blocker, 'failed').image + 2}").text
    )
    assert {it.PatientID for it in pacs.of(damaged)} == {damaged.PatientID}
    assert not [it for it in pacs.received[earlier:] if not it.PatientID]
    [report] = text_reports(pacs.of(damaged))
    assert "copy is damaged: 1" in words_of(report)

    node.push(damaged)
    assert not node.wait_for(damaged, "delivered").is_problem
    assert len(pacs.of(damaged, "SEG")) == 2


def test_image_that_is_lost_later_is_not_passed_on_and_can_be_withdrawn(ward, pacs):
    node, reviewer = ward
    case = analyzed(node, picture())
    assert reviewer.sign_off(case).ok
    node.wait_for(case.source, "delivered")
    path = stored(node, image_id=case.image)
    path.unlink()
    assert (
        f"damaged or missing: {case.image}" in node.command("export", "--out", node.folder / "export").stderr
    )
    assert reviewer.get(f"/images/{case.image}/source.dcm").status_code == 409
    assert reviewer.get(f"/revisions/{case.revision}/review").status_code == 409
    node.wait_for(case.source, "failed")
    assert str(path) in node.command("doctor").stdout.replace("\n", "")

    reviewer.submit(f"/images/{case.image}/withdraw", reason="Lost")
    assert not node.wait_for(case.source, "withdrawn").is_problem
    assert len(rejected_uids(pacs.of(case.source))) == 8
    assert "are withdrawn" in words_of(text_reports(pacs.of(case.source))[-1])


@pytest.mark.parametrize("role", ["seg", "report"])
def test_result_that_is_cut_in_half_is_not_delivered_and_retry_makes_it_again(tmp_path, role):
    pacs, source = Archive(), photo_object(picture())
    with Node(tmp_path, destinations=[pacs.destination]) as node:
        node.push(source)
        node.wait_for(source, "delivering")
        path = stored(node, ResultFile, role=role)
        path.write_bytes(path.read_bytes()[:-100])
        with pacs:
            wait_until(lambda: "is damaged" in node.command("status", "--problems").stdout)
            assert len(pacs.received) == 3
            node.command("retry")
            assert not node.wait_for(source, "delivered").is_problem
    assert pacs.of(source, "SEG")[-1].pixel_array.sum() == 192
    assert text_reports(pacs.received)


def test_empty_database_beside_stored_files_is_refused(tmp_path):
    settings = NodeSettings(data_dir=tmp_path)
    with Store(settings) as store:
        arrive(store)
    for harm in ("emptied", "missing"):
        HARM[harm](tmp_path / "burnnode.sqlite")
        with pytest.raises(StoreError, match="its database is empty or gone"):
            Store(settings)


def test_backup_of_a_busy_node_is_served_as_it_is(tmp_path, pacs):
    (restored := tmp_path / "restored").mkdir()
    with console_node(tmp_path, destinations=[pacs.destination]) as node, ThreadPoolExecutor(1) as sender:
        case = analyzed(node, picture())
        assert signed_in(node).sign_off(case, steps=[DAB]).ok
        stray = node.data_dir / "files/00" / ("0" * 64)
        stray.parent.mkdir(exist_ok=True)
        stray.write_bytes(b"no row, and not what its name says")
        pushed = sender.submit(lambda: [node.push(photo_object(picture(seed=n))) for n in range(12)])
        assert node.command("backup", restored / "data").returncode == 0
        assert "not empty" in node.command("backup", restored / "data").stderr
        assert pushed.result() == [[0]] * 12
        assert str(stray) in node.command("doctor").stdout.replace("\n", "")
        node.stop(signal.SIGKILL)
    (restored / "data/jobs.sqlite").write_bytes(b"damaged" * 1000)

    with console_node(restored, destinations=[pacs.destination]) as node:
        reviewer = Client(re.search(r"console: (\S+)", node.log)[1])
        assert reviewer.sign_in().ok
        for study in reviewer.listed():
            assert 'pill delivered">Delivered' in reviewer.settled_page(study)
        assert reviewer.downloads(case, "report.dcm")[0].VerificationFlag == "VERIFIED"
        with node.store() as store:
            assert not [digest for digest in store.digests() if store.files.damage_of(digest)]
