"""A signed assessment, from the chart's form to the PACS, and through every later change."""

import copy
import re

import pytest
from sqlalchemy import select

from burnnode.config import Retention
from burnnode.records.changes import restore
from burnnode.records.erasure import Request, erase
from burnnode.records.pseudonyms import pseudonyms
from burnnode.records.retention import remove_expired
from burnnode.records.retry import requeue, send_missing
from burnnode.research.export.tables import assessment_rows
from burnnode.store.account_tables import Account
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.tables import AirwayGrade, AuditEvent, Delivery, Patient, ResultFile, Study
from tests.support.archive import words_of
from tests.support.charts import form_of, open_chart, sign_chart
from tests.support.console import DAB, Case, calibrated, png
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.rejection import unrejected
from tests.support.stepped_node import SteppedNode

# At 4 years: half of 8.5, all of 13 and a quarter of 2.5, which is 17.875. The neck does not count.
CHILD = {
    "injured_on": "2024-01-01",
    "head-front.deep-partial": "50",
    "trunk-front.full-thickness": "60",
    "trunk-front.unknown": "40",
    "left-buttock-back.superficial-partial": "25",
    "neck-front.superficial": "100",
}
FIRST = Case(None, study=1, image=1, revision=1)


@pytest.fixture
def node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children) as stepped:
        stepped.first = photo(stepped, PatientSize="1.04", PatientWeight="17")
        yield stepped


def photo(node, **attributes):
    usual = {"PatientBirthDate": "20190102", "BodyPartExamined": "HAND"} | calibrated(2)
    node.receive(source := photo_object(picture(), **usual | attributes))
    node.work()
    return source


def signed(node, typed=CHILD):
    response = sign_chart(node.client, typed)
    assert response.ok, re.findall(r'role="alert">(.+?)<', response.text)
    node.work()
    return response.text


def documents(datasets):
    return [it for it in datasets if re.search("assessment|summary", it.get("SeriesDescription", ""))]


def rows(node, table):
    with node.store.reading() as session:
        return session.scalars(select(table)).all()


def patient_page(node):
    return node.client.get("/patients/1").text


def test_signed_chart_is_delivered_beside_the_newest_photo(node):
    newest = photo(node, StudyDate="20240105")
    assert "TBSA" not in patient_page(node)
    form = open_chart(node.client)
    assert form["cited"] == ["2"]
    for _ in range(2):  # a double tap
        assert "17.88% TBSA" in sign_chart(node.client, CHILD | {"age": "40"}, form=form).text
    node.work()

    report, *summaries = sent = documents(node.pacs.received)
    assert {it.StudyInstanceUID for it in sent} == {newest.StudyInstanceUID}
    assert (report.VerificationFlag, len(summaries)) == ("VERIFIED", 2)
    assert "17.88" in words_of(report)
    assert node.client.get("/assessments/1.pdf").content.startswith(b"%PDF")
    actions = [it.action for it in rows(node, AuditEvent) if it.detail == "assessment 1"]
    assert actions == ["assessment signed", "downloaded"]

    with node.store.writing() as session:
        session.query(Delivery).delete()
    send_missing(node.store, node.config.destinations[0], ["pacs"], None)
    node.work()
    assert len(documents(node.pacs.received)) == 6


def test_refused_chart_keeps_what_was_typed(node):
    refusals = {
        "cannot exceed 100%": {"trunk-front.superficial": "1"},
        "from 0 to 100": {"neck-back.unknown": "nan"},
        "must be a number": {"neck-back.unknown": "<half>"},
        "Give the date of injury": {"injured_on": "", "age": "30"},
        "between the patient&#39;s birth and today": {"injured_on": "2018-01-01"},
        "height in cm": {"height": "1.04"},
    }
    for words, slip in refusals.items():
        response = sign_chart(node.client, CHILD | slip)
        assert (response.status_code, words in response.text) == (422, True)
        assert (CHILD | slip | {"cited": ["1"]}).items() <= form_of(response.text).items()
    assert not rows(node, SignedAssessment)


def test_age_is_typed_only_without_a_real_birth_date(node):
    photo(node, PatientID="TEST-2", PatientBirthDate="19000101")
    adult = {"right-thigh-front.full-thickness": "100", "inhalation": "yes"}
    assert "no age there is no total" in sign_chart(node.client, adult, patient=2).text
    page = sign_chart(node.client, adult | {"age": "40"}, patient=2).text
    assert "4.75% TBSA" in page
    assert "<dd>61.75</dd>" in page


def test_chart_points_out_a_study_with_another_birth_date(node):
    photo(node, PatientBirthDate="20090102")
    assert "another birth date: 2 Jan 2009" in node.client.get("/patients/1/chart").text


def test_later_chart_starts_from_the_last_and_overwrites_nobody(node):
    stale = open_chart(node.client)
    assert (stale["height"], stale["weight"], stale["weight_on"]) == ("104", "17", "2024-01-02")
    signed(node, CHILD | {"weight": "18", "weight_on": "2024-01-04"})
    photo(node, StudyDate="20240103", PatientWeight="16")
    assert node.client.sign_off(Case(None, 2, 2, 2), height_cm=105).ok
    carried = {"weight": "18", "weight_on": "2024-01-04", "height": "105", "height_on": "2024-01-03"}
    assert (CHILD | carried).items() <= open_chart(node.client).items()

    refused = sign_chart(node.client, CHILD | {"trunk-back.unknown": "100"}, form=stale)
    assert (refused.status_code, len(rows(node, SignedAssessment))) == (409, 1)
    page = sign_chart(node.client, {}, form=form_of(refused.text)).text
    assert page.index("30.88% TBSA") < page.index("17.88% TBSA")


def test_review_takes_the_charts_height_and_weight_and_gives_them_no_new_date(node):
    def offered(revision):
        page = node.client.get(f"/revisions/{revision}/review").text
        return re.findall(r'name="(\w+)" [^>]* value="([\d.]+)" data-source="(.*?)"', page)

    signed(node, CHILD | {"weight": "18", "height_on": "2024-01-01"})
    assert offered(1) == [("weight_kg", "18", "From the chart, 2 Jan 2024")]  # the header says 17 that day
    photo(node, StudyDate="20240109", PatientWeight="16")
    assert offered(2) == [("height_cm", "104", "From the chart, 1 Jan 2024")]
    assert node.client.sign_off(Case(None, 2, 2, 2), height_cm=104).ok
    assert offered(2) == [("height_cm", "104", "From the last review")]
    assert open_chart(node.client)["height_on"] != "2024-01-09"


def test_chart_ticks_every_view_of_a_sites_last_day_and_tells_of_more_to_come(node):
    photo(node, StudyDate="20240103")
    photo(node, StudyDate="20240103")
    photo(node, BodyPartExamined="")
    assert sorted(open_chart(node.client)["cited"]) == ["2", "3", "4"]
    assert "being analyzed" not in node.client.get("/patients/1/chart").text
    node.receive(photo_object(picture()))
    assert "being analyzed" in node.client.get("/patients/1/chart").text


def test_review_or_birth_date_puts_it_out_of_date(node):
    assert "Out of date" not in signed(node)
    stale = open_chart(node.client)
    assert node.client.sign_off(FIRST, steps=[DAB]).ok
    assert "the result of image 1 has changed" in patient_page(node)
    assert "out-of-date.pdf" in node.client.get("/assessments/1.pdf").headers["Content-Disposition"]
    assert "A photo has changed meanwhile" in sign_chart(node.client, {}, form=stale).text
    assert "Out of date" not in signed(node).partition("Earlier")[0]

    stale = open_chart(node.client)
    (corrected := copy.deepcopy(node.first)).PatientBirthDate = "20180102"
    node.receive(corrected)
    node.work()
    assert "the birth date has been corrected" in patient_page(node)
    assert sign_chart(node.client, {"cited": []}, form=stale).status_code == 409
    assert "16.88% TBSA" in signed(node)


def test_photo_of_another_patient_is_taken_back_with_the_summary_that_shows_it(node):
    photo(node, StudyDate="20240105", BodyPartExamined="FOOT")
    signed(node)
    assert node.client.submit("/studies/1/images/1/move", patient_id="TEST-2", family_name="Other").ok
    node.work()
    assert "image 1 has been moved to another patient" in patient_page(node)
    assert len(documents(node.pacs.received)) == 3
    assert not documents(unrejected(node.pacs.received))
    assert node.client.get("/assessments/1.pdf").status_code == 410

    erase(node.store, Request("TEST-2"), "test", dry_run=False)
    node.store.purge()
    assert not [it for it in rows(node, ResultFile) if it.role.startswith(("summary", "assessment"))]
    assert "17.88% TBSA" in patient_page(node)
    assert "a photo has been removed" in patient_page(node)


def test_grade_is_set_against_the_statement_and_takes_the_documents_along_when_it_lapses(node):
    photo(node, StudyDate="20240101")
    with node.store.writing() as session:
        session.add(AirwayGrade(study_id=2, grade=2, reviewer="Test Reviewer", image_ids=[2]))
    assert "No, despite AIS 2" in signed(node, CHILD | {"inhalation": "no"})
    assert "No, despite AIS 2" in words_of(documents(node.pacs.received)[0])

    assert node.client.submit("/images/2/withdraw", reason="Another patient's").ok
    node.work()
    assert not documents(unrejected(node.pacs.received))
    restore(node.store, [2], "test")
    assert "Out of date" in patient_page(node)


def test_assessment_does_not_stay_in_a_study_that_goes_to_another_patient(node):
    signed(node, CHILD | {"cited": []})
    (corrected := copy.deepcopy(node.first)).PatientID = "TEST-2"
    node.receive(corrected)
    node.work()
    assert len(documents(node.pacs.received)) == 3
    assert not documents(unrejected(node.pacs.received))
    named = pseudonyms(node.store)
    with node.store.reading() as session:
        assert assessment_rows(session, node.store.files, named, None) == []


def test_uploader_neither_downloads_it_nor_corrects_the_birth_date(node):
    def birth_date_after_adding_a_photo(role, key):
        with node.store.writing() as session:
            session.scalar(select(Account)).role = role
        who = {"patient_id": "TEST-1", "name": str(node.first.PatientName), "birth_date": "1990-01-02"}
        what = {"part": "HAND", "side": "L", "taken": "2024-01-03", "form_key": key * 32}
        photos = [("photos", ("a.png", png(picture())))]
        assert node.client.submit("/add-photos", photos, confirmed=1, despite_warning=1, **who | what).ok
        return [it.birth_date for it in rows(node, Patient)]

    assert sign_chart(node.client, CHILD).ok
    assert birth_date_after_adding_a_photo("uploader", "a") == ["20190102"]
    served = {it.role for it in rows(node, ResultFile) if node.client.get(f"/files/{it.id}").ok}
    assert served == {"preview"}
    assert birth_date_after_adding_a_photo("reviewer", "b") == ["19900102"]


def test_withdrawn_assessment_is_rejected_and_gives_no_total(node):
    signed(node)
    assert node.client.submit("/assessments/1/withdraw", reason=" ").status_code == 422
    for _ in range(2):
        page = node.client.submit("/assessments/1/withdraw", reason="Wrong patient").text
        node.work()
    assert "TBSA" not in page
    assert not open_chart(node.client)["trunk-front.unknown"]
    assert len([it for it in node.pacs.received if it.Modality == "KO"]) == 1
    assert not documents(unrejected(node.pacs.received))
    assert [it for it in unrejected(node.pacs.received) if it.Modality == "SEG"]


def test_retention_keeps_it_and_erasure_leaves_nothing(node):
    photo(node, StudyDate="20240105", BodyPartExamined="FOOT")
    photo(node, StudyDate="20240103", BodyPartExamined="FOOT")
    photo(node, StudyDate="20240101")
    with node.store.writing() as session:
        session.add(AirwayGrade(study_id=4, grade=2, reviewer="Test Reviewer", image_ids=[4]))
    signed(node)
    remove_expired(node.store, Retention(delivered_days=1e-9))
    assert sorted(it.id for it in rows(node, Study)) == [1, 2, 4]
    erase(node.store, Request("TEST-1"), "test", dry_run=False)
    node.store.purge()
    assert node.store.files.is_empty()
    assert node.files_with("trunk-front") == []


def test_damaged_document_asks_for_a_new_signature_and_blocks_nothing(node):
    assert sign_chart(node.client, CHILD).ok
    [report] = [it for it in rows(node, ResultFile) if it.role == "assessment"]
    node.store.files.path(report.digest).unlink()
    node.work()
    assert "its stored files are damaged" in patient_page(node)
    requeue(node.store)
    node.work()
    assert {it.status for it in rows(node, Delivery)} == {"delivered"}


def test_assessment_of_a_test_upload_is_never_delivered(node):
    assert node.client.submit("/upload", [("photos", ("a.png", png(picture())))]).ok
    node.work()
    assert "13% TBSA" in sign_chart(node.client, {"age": "30", "trunk-back.unknown": "100"}, patient=2).text
    node.work()
    assert not documents(node.pacs.received)
    named = pseudonyms(node.store)
    with node.store.reading() as session:
        assert [it["trial"] for it in assessment_rows(session, node.store.files, named, None)] == [1]
