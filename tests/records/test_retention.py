import sqlite3
import uuid

import pytest
from sqlalchemy import event, select

from burnnode.config import NodeSettings, Retention
from burnnode.outcome import Algorithm, Outcome
from burnnode.records.current import refresh
from burnnode.records.removal import Selection, remove
from burnnode.records.retention import remove_expired
from burnnode.records.revisions import add_revision
from burnnode.store.database import Store
from burnnode.store.states import AnalysisStatus
from burnnode.store.tables import Delivery, Image, Report, ResultFile, Study
from tests.support.records import arrive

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
    recorded = arrive(store, ("a",) if analysis else (), quiet_at)
    if not analysis:
        return
    file = ResultFile(
        study_id=recorded.study_id, role="report", name="report.dcm", digest=kept_file(store, result)
    )
    with store.writing() as session:
        image = session.get(Image, recorded.image_id)
        [job] = image.analyses
        job.status = AnalysisStatus(analysis)
        add_revision(
            session, image, Outcome(status=analysis, algorithm=Algorithm(name="a")), [], analysis=job
        )
        refresh(image)
        image.study.unpublished_change = None
        image.study.reports.append(
            Report(covers_study=True, is_verified=False, contents_key="", summaries={}, file=file)
        )
        session.add_all(
            Delivery(study_id=recorded.study_id, file=file, destination="d", status=it) for it in deliveries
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
        {"analysis": "refused"},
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


def test_no_id_of_a_removed_study_is_used_again(store):
    removed = arrive(store)
    remove_expired(store, EVERYTHING)
    new = arrive(store)
    assert (new.study_id, new.image_id) == (removed.study_id + 1, removed.image_id + 1)


def test_removed_patient_leaves_no_trace_in_the_folder(store):
    arrive(store, quiet_at=1e11)
    arrive(store, PatientName="Testgone^Probe", PatientID="TEST-GONE")
    remove_expired(store, EVERYTHING)
    files = [path for path in store.folder.rglob("*") if path.is_file()]
    assert not [
        path for path in files if b"Testgone" in path.read_bytes() or b"TEST-GONE" in path.read_bytes()
    ]


def test_study_of_more_images_than_a_statement_takes_parameters_is_removed(store):
    for _ in range(50):
        arrive(store, StudyInstanceUID="2.25.1")
    store.engine.dispose()
    event.listen(store.engine, "connect", lambda it, _: it.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 45))
    with store.writing() as session:
        remove(session, Selection(session, [1]), "removed", "retention")
    assert remains(store)[0] == 0
