"""A cohort is kept apart from the ward and from other cohorts, through every change."""

import copy
from datetime import date

import pytest
from pydicom import dcmread
from sqlalchemy import func, select

from burnnode.config import Retention
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site
from burnnode.jobs.analyze import due_analyses
from burnnode.records import candidates, changes
from burnnode.records.cohorts import cohort_counts, remove_cohort
from burnnode.records.erasure import Request, erase
from burnnode.records.moves import Move, move
from burnnode.records.progress import latest_studies
from burnnode.records.retention import remove_expired
from burnnode.records.retry import send_missing
from burnnode.store.states import ReviewState
from burnnode.store.tables import Analysis, AuditEvent, Delivery, Image, Patient, Version
from tests.support.charts import sign_chart
from tests.support.cohorts import image_named, imported, importing, write_photos
from tests.support.console import Case
from tests.support.moody import picture
from tests.support.objects import photo_object, save
from tests.support.rejection import rejection_note
from tests.support.stepped_node import SteppedNode

ROWS = (
    "File;Patient ID;Date;Site;Side;Healed by\na.png;P1;13/04/2021;Hand;left;NA\nb.png;P1;02/05/2021;;;21\n"
)


@pytest.fixture
def node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children, with_photos=True) as stepped:
        yield stepped


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set").mkdir()
    return tmp_path / "set"


def count(node, table):
    with node.store.reading() as session:
        return session.scalar(select(func.count(table.id)))


def facts(node, name):
    with node.store.reading() as session:
        image = image_named(session, name)
        return image.study.patient.identifier, image.taken, image.site, image.review


def sign(node, name):
    with node.store.reading() as session:
        image = image_named(session, name)
        case = Case(None, image.study_id, image.id, image.revisions[-1].id)
    assert node.client.sign_off(case).ok
    return case


def test_bad_files_are_named_and_importing_again_completes_an_interrupted_run(node, folder):
    write_photos(folder, "a.png", "b.png", "c.png")
    (folder / "copy.png").write_bytes((folder / "a.png").read_bytes())
    (folder / "cut.png").write_bytes((folder / "b.png").read_bytes()[:200])
    (folder / "notes.txt").write_text("no picture")
    run = importing(node, folder)
    next(run)
    run.close()

    assert imported(node, folder) == {
        "a.png": "there already",
        "b.png": "added",
        "c.png": "added",
        "copy.png": "skipped",
        "cut.png": "refused",
    }
    assert count(node, Image) == count(node, Patient) == 3
    assert not node.store.files_without_rows()


def test_a_changed_row_corrects_its_photo_and_keeps_the_review_and_corrections_by_hand(node, folder):
    imported(node, write_photos(folder, "a.png", "b.png"), ROWS)
    node.work()
    case = sign(node, "a.png")
    assert facts(node, "a.png") == ("P1", "20210413", Site("HAND", "L"), ReviewState.SIGNED)
    with node.store.writing() as session:
        changes.correct(session, session.get(Image, case.image), Site("FOOT", "L"), None, "tester")

    changed = ROWS.replace("P1;13/04", "P2;14/04")
    assert imported(node, folder, changed) == {"a.png": "changed", "b.png": "there already"}
    assert set(imported(node, folder).values()) == {"there already"}
    node.work()

    assert facts(node, "a.png") == ("P2", "20210414", Site("FOOT", "L"), ReviewState.SIGNED)
    with node.store.reading() as session:
        assert image_named(session, "a.png").imported.columns["Healed by"] == "NA"


@pytest.mark.parametrize("live_first", [True, False])
def test_an_object_that_is_also_live_is_two_images_that_never_touch(node, folder, live_first):
    source = photo_object(picture(), PatientID="4711")
    save(source, folder / "a.dcm")
    if live_first:
        node.receive(source)
    assert imported(node, folder) == imported(node, folder, cohort="other") == {"a.dcm": "added"}
    if not live_first:
        node.receive(source)
    node.work()
    assert len(node.pacs.of(source, "SEG")) == 1
    assert count(node, Patient) == count(node, Image) == 3

    corrected, other_pixels = copy.deepcopy(source), copy.deepcopy(source)
    corrected.PatientID, other_pixels.PixelData = "4712", picture(seed=1).tobytes()
    with node.store.reading() as session:
        files = [it for it in image_named(session, "a.dcm").files if it.role.is_dicom]
    result = dcmread(node.store.files.path(files[0].digest))
    result.PatientID = "4712"
    for dataset in (corrected, other_pixels, result, rejection_note("113037", source)):
        node.receive(dataset)
    with node.store.reading() as session:
        for cohort in ("pilot", "other"):
            image = image_named(session, "a.dcm", cohort)
            assert [(it.patient.identifier, it.conflict) for it in image.versions] == [("4711", None)]
            assert image.withdrawal is None

    for cohort in ("pilot", "other"):
        remove_cohort(node.store, cohort, "tester", dry_run=False)
    node.store.purge()
    with node.store.reading() as session:
        assert not cohort_counts(session)
        assert session.scalar(select(AuditEvent.reason).filter_by(action="withdrawn"))
        assert not any(map(node.store.files.damage_of, session.scalars(select(Version.digest))))
    assert not node.files_with("a.dcm")


def test_nothing_of_a_cohort_is_delivered_offered_or_expired_whatever_is_done_to_it(node, folder):
    imported(node, write_photos(folder, "a.png", "b.png"), ROWS)
    node.receive(photo_object(picture(), PatientID="4711", PatientName="Ward^Patient"))
    with node.store.reading() as session:
        first = session.get(Analysis, next(iter(due_analyses(session, 9))))
        assert first.image.study.is_live
        assert [it.cohort for it in latest_studies(session, 9)] == [None, "pilot", "pilot"]
    node.work()
    live = count(node, Delivery)

    case = sign(node, "a.png")
    assert sign_chart(node.client, {"age": "40", "head-front.deep-partial": "50"}).ok
    node.work()
    with node.store.writing() as session:
        changes.correct(session, session.get(Image, case.image), Site("FOOT"), date(2020, 1, 1), "tester")
        changes.withdraw(session, [session.get(Image, case.image)], "blurred", "tester")
    node.work()
    changes.restore(node.store, [case.image], "tester")
    move(node.store, Move(case.study, Demographics("4711"), [case.image]), "tester")
    node.work()
    send_missing(node.store, node.config.destinations[0], ["pacs"], None)
    node.work()

    assert count(node, Delivery) == live == len(node.pacs.received)
    with node.store.reading() as session:
        assert image_named(session, "a.png").study.patient.demographics == Demographics("4711")
        assert not candidates.known_by_words(session, "P1") + candidates.known_like(
            session, Demographics("P2")
        )
    with node.store.writing() as session:
        changes.withdraw(session, [image_named(session, "b.png")], "blurred", "tester")
    node.work()
    remove_expired(node.store, Retention(delivered_days=0, unrouted_days=0))
    assert count(node, Image) == 2


def test_erasure_reaches_a_patient_in_cohorts_under_any_of_their_ids(node, folder):
    write_photos(folder, "same-id.png", "by-mrn.png", "moved.png", "other.png")
    save(source := photo_object(picture(), PatientID="GONE-4711"), folder / "renamed.dcm")
    rows = "image,patient,MRN\nsame-id.png,GONE-4711,\nby-mrn.png,P2,GONE-4711\nrenamed.dcm,P3,\n"
    imported(node, folder, rows + "moved.png,GONE-4711,\nother.png,P4,\n")
    node.receive(source)
    with node.store.reading() as session:
        moved = image_named(session, "moved.png")
    move(node.store, Move(moved.study_id, Demographics("P4"), [moved.id]), "tester")
    node.work()

    assert erase(node.store, Request("GONE-4711", with_cohorts=False), "tester", dry_run=True).images == 1
    assert erase(node.store, Request("GONE-4711", cohort="pilot"), "tester", dry_run=True).images == 3
    erasure = erase(node.store, Request("GONE-4711"), "tester", dry_run=False)
    node.store.purge()

    assert (erasure.images, erasure.cohorts, count(node, Image)) == (4, {"pilot": 3}, 2)
    assert not node.files_with("GONE-4711")
