"""Changes that meet each other, a running job or a PACS in an awkward order."""

import copy
import re
from datetime import date

import pytest
from sqlalchemy import event

from burnnode.dicom.site import Site
from burnnode.jobs.analyze import analyze_image, due_analyses
from burnnode.outcome import Algorithm, Outcome
from burnnode.records import changes
from burnnode.records.current import current_of
from burnnode.records.erasure import Request, erase
from burnnode.records.reviews import SignOff, sign_off
from burnnode.results.edits import Edits
from burnnode.store.tables import Image
from tests.support.archive import text_reports, words_of
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.readings import cards, references
from tests.support.stepped_node import PUBLISHING, SteppedNode

OTHER = {"patient_id": "TEST-2", "family_name": "Other"}


@pytest.fixture
def node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children) as stepped:
        yield stepped


def delivered(node, **attributes):
    """A photo whose results are out. It is image 1 of study 1."""
    node.receive(source := photo_object(picture(), **attributes))
    node.work()
    return source


def changed(source, **attributes):
    (other := copy.deepcopy(source)).update(attributes)
    return other


def submit(node, path, **fields):
    response = node.client.submit(path, **fields)
    assert response.ok, response.text


def sign(node):
    sign_off(node.store, node.pool, SignOff(1, None, Edits(), "Test Reviewer"), "test")


def newest_report(node):
    return text_reports(node.pacs.received)[-1]


def rejected(node):
    return {uid for it in node.pacs.received if it.Modality == "KO" for uid in references(it)}


def moved_photo(node):
    delivered(node)
    submit(node, "/studies/1/images/1/move", **OTHER)
    node.work()
    return next(it for it in node.pacs.received if "ORIGINAL" in it.get("ImageType", ()))


def test_withdrawal_is_reported_though_it_was_undone_and_made_again_before_publishing(node):
    delivered(node)
    submit(node, "/images/1/withdraw", reason="A slip")
    submit(node, "/images/1/restore")
    submit(node, "/images/1/withdraw", reason="Out of focus")
    node.work()
    assert "must not be used. Reason: Out of focus" in words_of(newest_report(node))


def test_moved_photo_that_follows_the_id_which_the_pacs_gave_it_keeps_no_rejected_uid(node):
    photo = moved_photo(node)
    node.receive(changed(photo, PatientID="TEST-2-MERGED"), calling="PACS")
    submit(node, re.search(r"/versions/\d+/settle", node.client.get("/studies/2").text)[0], accept=True)
    node.work()
    assert newest_report(node).PatientID == "TEST-2-MERGED"
    assert photo.SOPInstanceUID in rejected(node)
    assert not references(newest_report(node)) & rejected(node)


@pytest.mark.parametrize("difference", [{"AccessionNumber": "A1"}, {"StudyInstanceUID": "1.2.3"}])
def test_moved_photo_that_comes_back_altered_under_another_title_corrects_nothing(node, difference):
    photo = moved_photo(node)
    count = len(node.pacs.received)
    node.receive(changed(photo, **difference), calling="PACS_OUT")
    node.work()
    assert len(node.pacs.received) == count


def test_study_that_changes_patient_ends_on_its_results_and_not_on_their_withdrawal(node):
    source = delivered(node)
    node.receive(changed(source, PatientID="TEST-2"))
    node.receive(photo_object(picture(seed=1), StudyInstanceUID=source.StudyInstanceUID, PatientID="TEST-2"))
    with node.store.writing() as session:  # both are quiet at the same time, so either could be first
        session.get(Image, 1).study.quiet_at = 0
    node.work()
    assert [it.PatientID for it in text_reports(node.pacs.received)] == ["TEST-1", "TEST-1", "TEST-2"]


def test_results_are_withdrawn_when_a_correction_shows_that_no_analyzer_takes_the_image(node):
    source = delivered(node, Modality="ES", BodyPartExamined="BRONCHUS")
    made = {it.SOPInstanceUID for it in node.pacs.received}
    node.receive(changed(source, BodyPartExamined="COLON"), called="BURNNODE")
    node.work()
    assert rejected(node) == made
    assert "must not be used" in words_of(newest_report(node))


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_signed_image_that_is_corrected_into_another_kind_is_analyzed_as_that(node, is_withdrawn):
    source = delivered(node, Modality="ES", BodyPartExamined="BRONCHUS")
    sign(node)
    if is_withdrawn:
        submit(node, "/images/1/withdraw", reason="Wrong body part")
    node.receive(changed(source, Modality="XC", BodyPartExamined="HAND"), called="BURNNODE")
    submit(node, "/images/1/restore")
    node.work()
    assert "/studies/1?image=1" in node.client.get("/studies/1/healing").text
    assert "patchwork" in [analyzer for analyzer, *_ in cards(node.client.get("/studies/1").text)]


def test_retry_sends_no_refused_report_after_the_one_that_replaced_it(node):
    node.pacs.answer = lambda dataset: 0xC000
    delivered(node)
    node.pacs.answer = lambda dataset: 0
    sign(node)
    node.work()
    submit(node, "/studies/1/retry")
    node.work()
    assert newest_report(node).VerificationFlag == "VERIFIED"


def test_correction_that_comes_while_a_job_reads_its_image_is_in_the_result(node):
    node.receive(photo_object(picture(), BodyPartExamined="HAND", Laterality="L"))

    def correct(*_):
        with node.store.writing() as session:
            changes.correct(session, session.get(Image, 1), Site("HAND", "R"), date(2024, 1, 2), "test")

    event.listen(Image, "load", correct, once=True)
    node.work()
    node.work()  # as the scheduler would, for a job that is still due
    assert "Right hand" in words_of(newest_report(node))


def test_erasure_leaves_nothing_of_a_rejection_note_that_was_being_written(node):
    delivered(node)
    submit(node, "/images/1/withdraw", reason="Consent was withdrawn")
    node.work(hold_in=PUBLISHING)
    erase(node.store, Request("TEST-1"), "test", dry_run=False)
    node.store.purge()
    node.finish_held_job()
    assert not node.files_with("TEST-1")


def test_review_that_could_not_be_carried_over_is_a_problem_only_until_it_has_been(node, monkeypatch):
    delivered(node)
    sign(node)
    submit(node, "/studies/1/images/1/move", **OTHER)
    with monkeypatch.context() as patch:
        crash = Outcome(status="failed", reason="crashed", algorithm=Algorithm(name="moody"))
        patch.setattr(node.pool, "review", lambda *_: crash)
        node.work()
    assert node.client.listed(show="problems") == {2}
    submit(node, "/studies/2/retry")
    node.work()
    assert not node.client.listed(show="problems")
    assert "could not be carried over" not in words_of(newest_report(node))


@pytest.mark.parametrize("order", [list, reversed])
def test_correction_leaves_the_same_one_of_two_unranked_analyzers_in_the_lead(node, monkeypatch, order):
    unranked = node.pool.config.node.model_copy(update={"burn_analyzers": ()})
    monkeypatch.setattr(node.pool, "config", node.pool.config.model_copy(update={"node": unranked}))
    delivered(node)
    for analyzer in "patchwork", "moody":
        submit(node, "/images/1/analyze", analyzer=analyzer)
        node.work()
    submit(node, "/images/1/site", part="Hand", side="R")
    with node.store.reading() as session:
        for job in order(due_analyses(session, 2)):  # two workers may finish in any order
            analyze_image(node.store, node.pool, job)
        assert current_of(session.get(Image, 1), "Burn").revision.analyzer == "moody"
