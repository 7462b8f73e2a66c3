"""A clinician's grade for a whole bronchoscopy, on a node with no model."""

import csv
import re
import uuid

import pytest
from pydicom import dcmread, uid

from burnnode.records.pseudonyms import keyed_hash, pseudonyms
from burnnode.research.deidentified.pseudonymizer import Pseudonymizer
from burnnode.research.deidentified.study import StudyWriter
from burnnode.store.tables import Study
from tests.support import dciodvfy
from tests.support.airway import still
from tests.support.charts import open_chart, sign_chart
from tests.support.console import REVIEWER, case_of
from tests.support.results import lines_of
from tests.support.studies import study_of

AIRWAY = {"sop_class": uid.VLEndoscopicImageStorage, "BodyPartExamined": "BRONCHUS"}


@pytest.fixture
def exam(site):
    stills = study_of(still(1), still(2), PatientID=f"TEST-{uuid.uuid4().hex[:8]}", **AIRWAY)
    assert site.push(*stills) == [0, 0]
    return case_of(site, stills[0])


def form(client, exam):
    page = client.get(f"/studies/{exam.study}/airway").text
    return dict(re.findall(r'type="hidden" name="(seen|after)" value="(.*?)"', page))


def grade(client, exam, value, **fields):
    return client.submit(f"/studies/{exam.study}/airway", grade=value, **(fields or form(client, exam)))


def exported(site, folder, exam):
    assert site.command("export", "--out", folder).returncode == 0
    with (folder / "airway.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["image"] == f"images/{exam.image}.png"]


def test_grade_signs_the_examination_off_and_exports_with_its_scale(site, reviewer, exam, tmp_path):
    assert "friable mucosa" in reviewer.get(f"/studies/{exam.study}/airway").text
    assert grade(reviewer, exam, 3).ok
    assert grade(reviewer, exam, 0).ok

    page = reviewer.settled_page(exam.study)
    assert "Inhalation injury: AIS 0 (none)" in page
    assert "To review" not in page
    assert page.partition('id="results"')[2].count("Not graded automatically") == 1
    assert [(row["label"], row["scale"]) for row in exported(site, tmp_path, exam)] == [("0", "ais")]


def test_graded_frames_are_exported_as_dicom_with_the_grade(site, reviewer, exam, tmp_path):
    assert grade(reviewer, exam, 2).ok
    with site.store() as store, store.reading() as session:
        pseudonymizer = Pseudonymizer(keyed_hash(store), pseudonyms(store)[exam.study])
        StudyWriter(session.get(Study, exam.study), pseudonymizer, store.files, tmp_path).write()

    [report] = map(dcmread, tmp_path.rglob("report.dcm"))
    assert lines_of(report)[1] == "Bronchoscopy: inhalation injury AIS 2 (moderate); signed off by a reviewer"
    assert [dciodvfy.errors(it) for it in tmp_path.rglob("*.dcm")] == [[]] * 3


def test_double_tap_grades_once_and_a_stale_page_overwrites_nothing(site, reviewer, exam):
    shown = form(reviewer, exam)
    assert [grade(reviewer, exam, value, **shown).status_code for value in (5, 2, 2, 4)] == [
        422,
        200,
        200,
        409,
    ]
    with site.store() as store, store.reading() as session:
        assert [it.grade for it in session.get(Study, exam.study).airway_grades] == [2]


@pytest.mark.parametrize(
    ("change", "fields"),
    [("withdraw", {"reason": "Blurred"}), ("move", {"patient_id": "TEST-moved"})],
)
def test_grade_lapses_with_an_image_that_it_was_given_on(reviewer, exam, change, fields):
    grade(reviewer, exam, 2)
    shown = form(reviewer, exam)
    assert reviewer.submit(reviewer.form_action(exam.study, change, image=exam.image), **fields).ok

    page = reviewer.settled_page(exam.study)
    assert "not graded by a clinician" in page
    assert "Signed off" not in page
    assert "no longer stands" in reviewer.get(f"/studies/{exam.study}/airway").text
    assert grade(reviewer, exam, 1, **shown).status_code == 409
    assert "AIS 1 (mild)" in grade(reviewer, exam, 1).text


def test_report_opens_with_the_grade_until_that_is_withdrawn(reviewer, exam):
    def report():
        [newest] = reviewer.downloads(exam, "report.dcm")
        return newest.VerificationFlag, lines_of(newest)[1]

    grade(reviewer, exam, 2)
    said = f"Bronchoscopy: inhalation injury AIS 2 (moderate); signed off by {REVIEWER}"
    assert report() == ("VERIFIED", said)
    page = grade(reviewer, exam, 2, withdraw=True, **form(reviewer, exam)).text
    assert "not graded by a clinician" in page
    assert report() == ("UNVERIFIED", "Bronchoscopy: not graded")


def test_assessment_takes_the_signed_grade_and_is_outdated_by_another(site, reviewer, exam):
    patient = re.search(r'href="/patients/(\d+)"', reviewer.get(f"/studies/{exam.study}").text)[1]
    assert f"/studies/{exam.study}/airway" in reviewer.get(f"/patients/{patient}/chart").text
    ungraded, typed = open_chart(reviewer, patient), {"age": "30", "head-front.unknown": "100"}
    assert grade(reviewer, exam, 2).ok
    assert sign_chart(reviewer, typed, patient, ungraded).status_code == 409
    page = sign_chart(reviewer, typed, patient).text
    assert "<dd>AIS 2 (moderate)</dd>" in page
    assert "Baux" not in page
    assert grade(reviewer, exam, 3).ok
    assert "the airway grade has changed" in reviewer.get(f"/patients/{patient}").text
