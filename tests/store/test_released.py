"""What each release stored: a killed node with accounts, reviews and pending jobs, and what it exported."""

import csv
import json
import re
import sqlite3
import tarfile
from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

import alembic.command
import alembic.config
import numpy as np
import PIL.Image
import pytest
from pydicom import dcmread
from sqlalchemy import MetaData, create_engine, select, text

from burnnode.config import NodeSettings
from burnnode.demo.synthetic import draw_burn
from burnnode.records.current import refresh
from burnnode.records.publication import planned_reports
from burnnode.results.report import write_outline_report
from burnnode.store.database import Store
from burnnode.store.tables import Image, Revision, Study
from tests.support.archive import Archive, text_reports, words_of
from tests.support.console import Case, Client, console_node
from tests.support.postgres import postgres
from tests.support.rejection import rejected_uids
from tests.support.results import lines_of
from tests.support.waiting import wait_until

SAMPLES = sorted(Path(__file__).with_name("released").iterdir())
MENDED, ERASED, CLIP = 1, 2, 3  # the numbers of studies, and of their images
# Objects that waited for the PACS. From format 2 on, a report that was replaced meanwhile is not sent.
HELD_UP = {"format-1.tar.xz": 8, "format-2.tar.xz": 7, "format-3.tar.xz": 6}


def copy_to_postgres(folder, url):
    """As if that release had run on PostgreSQL."""
    old = create_engine(f"sqlite:///{folder}/data/burnnode.sqlite")
    new = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    (tables := MetaData()).reflect(old)
    with old.connect() as source, new.begin() as target:
        config = alembic.config.Config(attributes={"connection": target})
        config.set_main_option("script_location", "burnnode.store:migrations")
        alembic.command.upgrade(config, source.scalar(text("SELECT version_num FROM alembic_version")))
        for table in (it for it in tables.sorted_tables if "id" in it.c):
            for row in source.execute(table.select()):
                target.execute(table.insert(), row._asdict())
            target.execute(
                text(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
            )
    old.dispose()
    new.dispose()
    for path in (folder / "data").glob("*.sqlite*"):
        path.unlink()


@pytest.fixture(
    scope="module",
    params=[*((it, False) for it in SAMPLES), (SAMPLES[0], True)],
    ids=lambda it: it[0].name + " on PostgreSQL" * it[1],
)
def opened(request, tmp_path_factory):
    """The node once its pending jobs are done, with what the PACS got from them."""
    (sample, on_postgres), folder = request.param, tmp_path_factory.mktemp("released")
    with tarfile.open(sample) as archive:
        archive.extractall(folder, filter="data")
    (folder / "gate").touch()
    analyzers = {"moody": {"gate": str(folder / "gate")}, "tensor": {"model": "model"}}
    with ExitStack() as stack:
        if url := stack.enter_context(postgres() if on_postgres else nullcontext()):
            copy_to_postgres(folder, url)
        pacs, database = stack.enter_context(Archive()), {"database": url} if url else {}
        node = stack.enter_context(
            console_node(folder, node=database, destinations=[pacs.destination], analyzers=analyzers)
        )
        node.sample = sample.name
        node.owed = {"TEST-calm": HELD_UP[sample.name], "TEST-gated": 4, "TEST-chatter": 4}
        wait_until(lambda: len(pacs.received) >= sum(node.owed.values()), explain=lambda: node.log)
        node.pending = list(pacs.received)
        client = stack.enter_context(Client(re.search(r"console: (\S+)", node.log)[1]))
        assert client.sign_in().ok
        yield node, pacs, client


def test_pending_jobs_finish_and_nothing_else_is_sent(opened):
    node, _, _ = opened
    assert Counter(it.PatientID for it in node.pending) == node.owed


def test_model_works(opened):
    node, _, _ = opened
    PIL.Image.fromarray(draw_burn(300, 400, 0)[0]).save(photo := node.folder / "a.png")
    run = node.command("analyze", photo, "--analyzer", "tensor", "--out", node.folder / "out", "--json")
    assert json.loads(run.stdout)["status"] == "ok"


def test_export_gives_the_same_cases_under_the_same_pseudonyms(opened):
    node, _, _ = opened
    assert node.command("export", "--out", node.folder / "again").returncode == 0
    before, after = (
        sorted(csv.DictReader((node.folder / name / "manifest.csv").read_text().splitlines()), key=str)
        for name in ("export", "again")
    )
    assert (after, len(after)) == (before, 4)
    for name in (row[column] for row in before for column in ("image", "mask")):
        assert np.array_equal(*(PIL.Image.open(node.folder / it / name) for it in ("export", "again")))


def test_lists_curve_and_pages_show_what_stood(opened):
    _, _, client = opened
    assert "61.44 → 0 cm² in 10 days" in client.get(f"/studies/{MENDED}/healing").text
    assert (client.listed(show="reviewed"), client.listed(show="problems")) == (
        {MENDED, ERASED, CLIP, 8},
        {6, 7},
    )
    assert "has been assigned" in client.get("/studies/4").text
    for study in client.listed():
        page = client.get(f"/studies/{study}")
        assert page.ok
        assert all(client.get(path).ok for path in re.findall(r'"(/(?:files|revisions)/[^"]+)"', page.text))


def test_review_queue_offers_the_stored_photos(opened):
    _, _, client = opened
    answer = client.post("/queue/next", json={"tab": "a"}, headers={"X-CSRF-Token": client.csrf}).json()
    assert {client.get(it["editor"]).status_code for it in answer["next"]} == {200}


def test_stored_assessment_and_cohort_are_there(opened):
    node, _, client = opened
    is_stored = node.sample >= "format-3"
    assert ("1% TBSA" in client.get("/patients/2").text) == is_stored
    assert client.get("/assessments/1.pdf").content.startswith(b"%PDF") == is_stored
    assert ("past: 1 patient, 1 image" in node.command("cohorts", "list").stdout) == is_stored


def test_stored_reviews_keep_the_findings_that_they_accepted(opened):
    node, _, _ = opened
    with node.store() as store, store.reading() as session:
        first = session.scalar(select(Revision).where(Revision.reviewer == "Test Colleague")).outcome
    assert [first.is_unconfirmed(finding) for finding in first.findings] == [False]


def test_stored_account_keeps_all_its_rights(opened):
    _, _, client = opened
    assert [client.get(path).status_code for path in ("/measurements.csv", "/accounts")] == [200, 200]


def test_stored_review_is_carried_over_a_correction(opened):
    _, _, client = opened
    case = Case(None, MENDED, MENDED, None)
    before = client.signed_masks(case)
    assert client.submit(f"/images/{MENDED}/site", part="Foot", side="R", taken="2023-12-24").ok
    assert np.array_equal(client.signed_masks(case)["Burn"], before["Burn"])


def test_review_goes_on_from_the_stored_one(opened):
    _, pacs, client = opened
    case = Case(
        None,
        MENDED,
        MENDED,
        int(re.search(r"/revisions/(\d+)/review", client.get(f"/studies/{MENDED}").text)[1]),
    )
    setup = client.editor_setup(case)
    assert client.sign_off(case, after=setup["after"], **setup["edits"]).ok
    client.settled_page(MENDED)
    assert {
        "Burn area: 61.44 cm2",
        "Burn depth: full-thickness",
        "Comment: Comment by Test Colleague: Looks clean",
    } <= set(lines_of(text_reports(pacs.received)[-1]))


def test_stored_results_are_withdrawn_and_their_patient_is_erased(opened):
    node, pacs, client = opened
    assert node.command("withdraw", CLIP, "--reason", "A test").returncode == 0
    client.settled_page(CLIP)
    assert len(rejected_uids(pacs.received)) >= 11

    assert "2 studies" in node.command("erase", "--patient-id", "TEST-assigned", "--yes").stdout
    assert not {4, 5} & client.listed()
    folders = [node.data_dir]
    with node.store() as store, store.reading() as session:
        if store.is_shared:
            session.execute(text("CHECKPOINT"))
            folders.append(Path(session.scalar(text("SHOW data_directory")), "base"))
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    assert not [path for path in files if b"TEST-assigned" in path.read_bytes()]


@pytest.mark.parametrize("sample", SAMPLES[:2], ids=lambda it: it.name)  # later ones have that report
def test_stored_outlines_are_drawn_in_the_studys_outline_report(tmp_path, sample):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path, filter="data")
    with Store(NodeSettings(data_dir=tmp_path / "data")) as store, store.reading() as session:
        plans = [planned_reports(session.get(Study, it), store.files)[0] for it in (MENDED, CLIP)]
    for plan in plans:
        write_outline_report(plan.contents, tmp_path / "outline.dcm", "key")
        stored = [dcmread(path) for entry in plan.contents.entries for path in entry.outlines]
        report = dcmread(tmp_path / "outline.dcm")
        assert drawn_in(report) == [it for each in stored for it in drawn_in(each)] != []
        assert "{" not in words_of(report)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda it: it.name)
def test_stored_photos_take_their_places_in_the_review_queue(tmp_path, sample):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path, filter="data")
    with Store(NodeSettings(data_dir=tmp_path / "data")) as store, store.writing() as session:
        images = session.scalars(select(Image)).all()
        migrated = [(it.queue, it.doubt) for it in images]
        for image in images:
            refresh(image)
        assert migrated == [(it.queue, it.doubt) for it in images]
    assert any(doubt for _, doubt in migrated)


def drawn_in(report):
    return [
        it.value
        for it in report.iterall()
        if it.keyword in ("GraphicData", "ReferencedFrameNumber", "NumericValue")
    ]


def test_stored_study_that_names_a_burn_is_not_told_that_nobody_has(tmp_path):
    with tarfile.open(SAMPLES[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "data/burnnode.sqlite")) as old, old:
        old.execute("UPDATE studies SET description = 'Scald' WHERE id = ?", [MENDED])
    with Store(NodeSettings(data_dir=tmp_path / "data")) as store, store.reading() as session:
        analyzed = session.scalars(select(Revision).filter_by(reviewer=None))
        assert {it.image.study_id for it in analyzed if it.outcome.burn_stated} == {MENDED}
