"""One batch of deliveries, to a PACS that goes down or is slow."""

import pytest
from sqlalchemy import select, update

from burnnode.config import Config, NodeSettings
from burnnode.jobs import deliver
from burnnode.store.database import Store
from burnnode.store.tables import Delivery, ResultFile, Version
from tests.support.archive import ABORT, Archive
from tests.support.records import arrive


@pytest.fixture
def store(tmp_path):
    """Three objects wait for `pacs`, of the patients A, B and C."""
    with Store(NodeSettings(data_dir=tmp_path)) as opened:
        for patient in "ABC":
            arrive(opened, PatientID=patient)
        with opened.writing() as session:
            for it in session.scalars(select(Version).order_by(Version.id)).all():
                file = ResultFile(study_id=it.study_id, role="capture", name="a.dcm", digest=it.digest)
                session.add(Delivery(study_id=it.study_id, file=file, destination="pacs"))
        yield opened


def deliver_all(store, pacs):
    with store.writing() as session:
        session.execute(update(Delivery).values(not_before=0))
    [destination] = Config(destinations=[pacs.destination]).destinations
    deliver.deliver_waiting(store, destination, "BURNNODE")


def test_object_that_brings_the_pacs_down_holds_up_no_other(store):
    def crash_on_the_first(dataset):
        if dataset.PatientID != "A":
            return 0
        pacs.stop_listening()
        return ABORT

    pacs = Archive(answer=crash_on_the_first)
    for _ in range(2):
        with pacs:
            deliver_all(store, pacs)
    assert [it.PatientID for it in pacs.received] == ["B", "C"]


def test_slow_batch_shows_what_has_gone_and_leaves_out_what_was_cancelled(store, monkeypatch):
    def cancel_the_last(_):
        with store.writing() as session:
            seen.append(session.get(Delivery, 1).status)
            session.get(Delivery, 3).status = "cancelled"
        return 0

    seen = []
    monkeypatch.setattr(deliver, "BATCH_SECONDS", 0)
    with Archive(answer=cancel_the_last) as pacs:
        deliver_all(store, pacs)
    assert seen == ["waiting", "delivered"]
