import uuid

import pytest
from sqlalchemy import select

from burnnode.config import NodeSettings, Retention
from burnnode.jobs.retention import remove_expired
from burnnode.store.database import Store
from burnnode.store.tables import Analysis, Delivery, ReceivedImage, Report, ResultFile, Study

EVERYTHING = Retention(delivered_days=30, unrouted_days=30)


@pytest.fixture
def store(tmp_path):
    with Store(NodeSettings(data_dir=tmp_path)) as opened:
        yield opened


def kept_file(store, content=None):
    spooled = store.files.spool / "file"
    spooled.write_bytes(content or uuid.uuid4().bytes)
    return store.files.keep(spooled)


def add_study(store, analysis="ok", deliveries=("delivered",), quiet_at=0, result=None):
    words = dict.fromkeys(["patient_key", "patient_id", "patient_name", "date", "description"], "")
    study = Study(uid=uuid.uuid4().hex, quiet_at=quiet_at, trial=False, **words)
    words = ["sop_instance_uid", "sop_class_uid", "calling_ae", "body_part", "taken", "kind", "route_reason"]
    image = ReceivedImage(study=study, digest=kept_file(store), **dict.fromkeys(words, ""))
    with store.writing() as session:
        session.add(image)
        if analysis:
            file = ResultFile(name="report.dcm", digest=kept_file(store, result))
            report = Report(analyzer="a", conclusion={}, file=file)
            study.reports.append(report)
            image.analyses.append(Analysis(analyzer="a", status=analysis, report=report))
            session.flush()
            session.add_all(
                Delivery(study_id=study.id, file=file, destination="d", status=it) for it in deliveries
            )


def remains(store):
    """How many studies, and how many files."""
    with store.reading() as session:
        return len(session.scalars(select(Study)).all()), len(list((store.folder / "files").glob("*/*")))


def test_old_delivered_study_goes_with_its_files(store):
    add_study(store)
    remove_expired(store, Retention())
    assert remains(store) == (1, 2)
    remove_expired(store, Retention(delivered_days=30))
    assert remains(store) == (0, 0)


@pytest.mark.parametrize(
    "state",
    [
        {"deliveries": ["delivered", "waiting"]},
        {"deliveries": ["refused"]},
        {"deliveries": []},
        {"analysis": "failed"},
        {"quiet_at": 1e11},
    ],
)
def test_undelivered_failed_or_recent_study_stays(store, state):
    add_study(store, **state)
    remove_expired(store, EVERYTHING)
    assert remains(store) == (1, 2)


def test_unrouted_study_goes_only_by_its_own_setting(store):
    add_study(store, analysis=None)
    remove_expired(store, Retention(delivered_days=0))
    assert remains(store) == (1, 1)
    remove_expired(store, EVERYTHING)
    assert remains(store) == (0, 0)


def test_file_that_another_study_shares_stays(store):
    add_study(store, result=b"same")
    add_study(store, result=b"same", deliveries=["waiting"])
    remove_expired(store, EVERYTHING)
    assert remains(store) == (1, 2)
