"""What the PACS gets for a study as a whole: one outline report, one text report, one series of overlays."""

import re

import pytest
from sqlalchemy import select

from burnnode.config import Retention
from burnnode.outcome import Role
from burnnode.records.progress import latest_studies
from burnnode.records.retention import remove_expired
from burnnode.records.reviews import SignOff, sign_off
from burnnode.results.edits import Edits
from burnnode.runner import tasks
from burnnode.runner.process import ChildProcess, WorkFailed
from burnnode.store.tables import ResultFile
from tests.support.archive import words_of
from tests.support.moody import picture
from tests.support.readings import outlines, references
from tests.support.stepped_node import SteppedNode
from tests.support.studies import study_of

TEXT, OVERLAYS, OUTLINES, NOTES = 9001, 9002, 9004, 9005


@pytest.fixture
def node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children) as stepped:
        yield stepped


def send(node, *photos):
    for photo in photos:
        node.receive(photo)
    node.work()


def series(node, number):
    return [it for it in node.pacs.received if it.SeriesNumber == number]


def progress(node):
    with node.store.reading() as session:
        return latest_studies(session, 1)[0]


def test_each_change_gives_one_more_of_each_report_and_no_more_series_of_overlays(node):
    photos = study_of(*(picture(seed=n) for n in range(3)), BodyPartExamined="HAND", Laterality="L")
    uids = [it.SOPInstanceUID for it in photos]
    send(node, *photos[:2])
    sign_off(node.store, node.pool, SignOff(1, None, Edits(), "Test Reviewer"), "test")
    node.work()
    send(node, photos[2])

    assert [[(uid, signed) for uid, _, signed in outlines(it)] for it in series(node, OUTLINES)] == [
        [(uids[0], False), (uids[1], False)],
        [(uids[0], True), (uids[1], False)],
        [(uids[0], True), (uids[1], False), (uids[2], False)],
    ]
    for first, second, third in (series(node, OUTLINES), series(node, TEXT)):
        assert len({it.SeriesInstanceUID for it in (first, second, third)}) == 3
        assert second.SOPInstanceUID in words_of(third.PredecessorDocumentsSequence[0])
        assert second.VerificationFlag == "UNVERIFIED"
    overlays = series(node, OVERLAYS)
    assert [it.InstanceNumber for it in overlays] == [10001, 20001, 10101, 30001]
    assert len({(it.SeriesInstanceUID, it.SeriesDescription) for it in overlays}) == 1
    assert all("Left hand" in it.ImageComments for it in overlays)

    assert node.client.submit("/images/2/site", part="Hand", side="R", taken="2024-01-02").ok
    node.work()
    assert references(*series(node, NOTES)) == {overlays[1].SOPInstanceUID}


def test_photo_without_an_outline_brings_no_new_outline_report(node):
    outlined, declined = study_of(picture(), picture("decline"))
    send(node, outlined)
    send(node, declined)
    assert (len(series(node, OUTLINES)), len(series(node, TEXT))) == (1, 2)


def test_damaged_outline_is_a_problem_that_retry_mends(node):
    first, late = study_of(picture(), picture(seed=1))
    send(node, first)
    with node.store.reading() as session:
        stored = session.scalar(select(ResultFile).filter_by(role=Role.OUTLINE, image_id=1))
    node.store.files.path(stored.digest).unlink()
    send(node, late)
    assert progress(node).state == "failed"
    assert len(series(node, TEXT)) == 2

    assert node.client.submit("/studies/1/retry").ok
    node.work()
    assert progress(node).state == "delivered"
    assert len(outlines(series(node, OUTLINES)[-1])) == 2


def test_rejection_note_that_cannot_be_written_holds_nothing_up_and_is_not_forgotten(node, monkeypatch):
    def call(child, seconds, task, *arguments, call=ChildProcess.call):
        if task is tasks.rejection_note:
            raise WorkFailed("no room")
        return call(child, seconds, task, *arguments)

    send(node, *study_of(picture()))
    made = {it.SOPInstanceUID for it in node.pacs.received}
    with monkeypatch.context() as patch:
        patch.setattr(ChildProcess, "call", call)
        assert node.client.submit("/images/1/withdraw", reason="Out of focus").ok
        node.work()
    remove_expired(node.store, Retention(delivered_days=0))
    study = progress(node)
    assert (study.state, study.is_problem) == ("failed", True)
    assert "the rejection note could not be written: no room" in study.remarks
    assert re.search("withdrawn .* Out of focus", words_of(series(node, TEXT)[-1]))

    assert node.client.submit("/studies/1/retry").ok
    node.work()
    assert references(*series(node, NOTES)) == made
    assert (progress(node).state, progress(node).is_problem) == ("withdrawn", False)
