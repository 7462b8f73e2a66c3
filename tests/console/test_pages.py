import copy
import io
import re

import numpy as np
import PIL.Image
from pydicom import uid
from sqlalchemy import text

from burnnode.console.pages.studies import PAGE_SIZE
from burnnode.store.tables import Report
from tests.support.console import PASSWORD, analyzed, bare_console, png
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.records import arrive
from tests.support.waiting import wait_until


def test_search_takes_words_as_people_type_them(site, reviewer):
    case = analyzed(site, picture(), PatientName="TESTMÜLLER^Probe", StudyDate="20190304")
    for typed in ("testmüller", "Probe, Testmüller", "2019-03-04", case.source.StudyInstanceUID):
        assert reviewer.listed(q=typed) == {case.study}
    assert reviewer.listed(q=case.source.PatientID.lower()) == {case.study}
    assert reviewer.listed(q="%") == reviewer.listed(q="probe nobody") == set()


def test_search_finds_what_the_list_shows_with_or_without_accents(site, reviewer):
    stated = {"PatientName": "Testnguyễn^Đức", "StudyDescription": "Brûlure, Fuß", "StudyDate": "20190304"}
    case = analyzed(site, picture(), SpecificCharacterSet="ISO_IR 192", **stated)
    received = re.search(r'"wide-only">(\d.*?)<', reviewer.get("/?q=testnguyen").text)[1]
    found = ("ĐỨC", "duc", "brulure FUSS", "4 Mar 2019", "march 2019", "4 mar", received, "1 image")
    for typed in (*found, "moody Delivered"):
        assert reviewer.listed(q=f"testnguyen {typed}") == {case.study}, typed
    for typed in ("3 Mar 2019", "4 Mar 2018", "31 Feb", "2 images", "withdrawn", "no date"):
        assert reviewer.listed(q=f"testnguyễn {typed}") == set(), typed


def test_older_studies_follow_on_the_next_page(tmp_path):
    with bare_console(tmp_path) as (client, token, store):
        client.submit("/first-run", token=token, username="first", full_name="First", password=PASSWORD)
        assert "Nothing has arrived yet" in client.get("/").text
        for _ in range(PAGE_SIZE + 2):
            arrive(store)
        before = re.search(r'before=(\d+)">Older', client.get("/").text)[1]
        assert client.listed() == set(range(3, PAGE_SIZE + 3))
        assert client.listed(before=before) == {1, 2}


def test_signing_off_moves_a_study_between_the_lists(site, reviewer):
    case = analyzed(site, picture())
    assert case.study in reviewer.listed(show="unreviewed") - reviewer.listed(show="reviewed")
    reviewer.sign_off(case)
    assert case.study in reviewer.listed(show="reviewed") - reviewer.listed(show="unreviewed")


def test_failure_shows_its_cause_and_can_go_to_another_analyzer(site, reviewer):
    case = analyzed(site, picture("raise"), states=["failed"])
    study = f"/studies/{case.study}"
    assert case.study in reviewer.listed(show="problems")
    assert "no skin to divide by" in reviewer.get(study).text
    assert reviewer.sign_off(case).status_code == 409

    failures = site.log.count("moody failed")
    assert reviewer.submit(f"{study}/retry").ok
    wait_until(lambda: site.log.count("moody failed") > failures)

    assert reviewer.submit(f"/images/{case.image}/analyze", analyzer="unknown").status_code == 422
    assert reviewer.submit(f"/images/{case.image}/analyze", analyzer="patchwork").ok
    wait_until(lambda: "768 px" in reviewer.get(study).text)
    assert reviewer.get(study).text.count("<photo-viewer>") == 1


def test_study_whose_report_could_not_be_written_is_among_the_problems(site, reviewer):
    case = analyzed(site, picture())
    assert case.study not in reviewer.listed(show="problems")
    with site.store() as store, store.writing() as session:
        columns = {"covers_study": True, "is_verified": False, "contents_key": "", "summaries": {}}
        session.add(Report(study_id=case.study, problem="the report could not be written", **columns))
    assert case.study in reviewer.listed(show="problems")
    assert reviewer.submit(f"/studies/{case.study}/retry").ok
    site.wait_for(case.source, "delivered")
    assert case.study not in reviewer.listed(show="problems")


def test_unrouted_image_says_why(site, reviewer):
    site.push(source := photo_object(picture()), called="ELSEWHERE")
    page = reviewer.get(f"/studies/{site.wait_for(source, 'kept').id}").text
    assert "neither BURNNODE nor an analyzer" in page


def test_own_results_that_come_back_leave_a_study_of_one_photo(site, reviewer, pacs):
    case = analyzed(site, picture(), called="patchwork")
    assert set(site.push(*pacs.of(case.source))) == {0}
    page = reviewer.get(f"/studies/{case.study}").text
    assert f"Image {case.image} came from" in page
    assert "thumbnail.jpg" not in page
    assert "on the whole study" not in page


def test_study_of_nothing_but_own_results_says_so(site, reviewer, pacs):
    [seg] = pacs.of(analyzed(site, picture()).source, "SEG")
    stray = copy.deepcopy(seg)
    stray.StudyInstanceUID = uid.generate_uid()
    site.push(stray)
    assert "own results" in reviewer.get(f"/studies/{site.wait_for(stray, 'kept').id}").text


def test_conclusion_on_the_whole_study_needs_two_analyzed_images(site, reviewer):
    case = analyzed(site, picture(), called="classifier")
    same = {"StudyInstanceUID": case.source.StudyInstanceUID, "PatientID": case.source.PatientID}
    site.push(photo_object(picture(seed=1), **same), called="ELSEWHERE")
    assert "on the whole study" not in reviewer.get(f"/studies/{case.study}").text
    analyzed(site, picture(seed=2), called="classifier", **same)
    assert re.search("on the whole study.*As analyzed", reviewer.get(f"/studies/{case.study}").text)


def test_document_has_a_plain_thumbnail_under_the_number_that_remarks_give_it(site, reviewer):
    analyzed(site, picture())  # so that the node's numbers are not the study's
    case = analyzed(site, picture())
    same = {"StudyInstanceUID": case.source.StudyInstanceUID, "PatientID": case.source.PatientID}
    document = photo_object(picture(), uid.EncapsulatedPDFStorage, **same)
    del document.Rows, document.PhotometricInterpretation, document.PixelData
    assert site.push(document) == [0]
    number = re.search(r"Image (\d+) is kept", reviewer.get("/", params={"q": case.source.PatientID}).text)[1]
    assert re.search(rf"Image {number}</span>\s+<span.*>Kept<", reviewer.get(f"/studies/{case.study}").text)
    assert "No picture" in reviewer.get(f"/images/{number}/thumbnail.jpg").text


def test_overlay_lies_on_the_outlined_pixels(site, reviewer):
    case = analyzed(site, picture())
    overlay = PIL.Image.open(
        io.BytesIO(reviewer.get(f"/revisions/{case.revision}/mask.png?filled=1").content)
    )
    assert np.array_equal(np.array(overlay.convert("RGBA"))[..., 3] > 0, picture()[..., 0] == 220)


def test_one_bad_file_stops_the_whole_upload(reviewer):
    before = reviewer.listed()
    files = [("photos", ("good.png", png(picture()))), ("photos", ("notes.jpg", b"not a picture"))]
    response = reviewer.submit("/upload", files)
    assert response.status_code == 422
    assert "notes.jpg: this is not a JPEG, PNG, HEIC" in response.text
    assert reviewer.listed() == before


def test_upload_is_delivered_only_once_assigned_and_only_once(reviewer, pacs):
    files = [("photos", (f"{seed}.png", png(picture(seed=seed)))) for seed in (1, 2)]
    trial = reviewer.submit("/upload", files).url.removeprefix(reviewer.home)
    wait_until(lambda: 'pill analyzed"' in reviewer.get(trial).text)
    test_id = re.search(r"TEST-\w+", reviewer.get(trial).text)[0]

    fields = {"patient_id": "TEST-ASSIGNED", "part": "hand", "side": "L", "taken": "2024-05-06"}
    assert reviewer.submit(f"{trial}/assign", **fields | {"patient_id": " "}).status_code == 422
    assert reviewer.submit(f"{trial}/assign", **fields | {"taken": "2999-01-01"}).status_code == 422
    first, second = (reviewer.submit(f"{trial}/assign", **fields).url for _ in range(2))
    assert first == second
    wait_until(
        lambda: re.search(r'<h1>.*pill delivered"', reviewer.get(first.removeprefix(reviewer.home)).text)
    )

    assert not [it for it in pacs.received if it.PatientID == test_id]
    photos = [it for it in pacs.received if it.PatientID == "TEST-ASSIGNED" and it.Modality == "XC"]
    assert [(it.BodyPartExamined, it.ImageLaterality, it.StudyDate) for it in photos] == [
        ("HAND", "L", "20240506")
    ] * 2
    assert np.array_equal(photos[0].pixel_array, picture(seed=1))


def test_upload_is_not_assigned_to_an_id_that_has_another_name(site, reviewer):
    known = analyzed(site, picture(), PatientName="Test^Known")
    trial = reviewer.submit("/upload", [("photos", ("a.png", png(picture())))]).url.removeprefix(
        reviewer.home
    )
    fields = {"patient_id": known.source.PatientID, "family_name": "test", "taken": "2024-05-06"}
    refused = reviewer.submit(f"{trial}/assign", given_name="Other", **fields)
    assert refused.status_code == 409
    assert "belongs to Test, Known" in refused.text
    assert reviewer.listed(q=known.source.PatientID) == {known.study}
    reviewer.settled_page(
        reviewer.submit(f"{trial}/assign", given_name="KNOWN", **fields).url.rpartition("/")[2]
    )
    assert reviewer.get(f"/studies/{known.study}/healing").text.count("thumbnail.jpg") == 2


def test_failing_database_gets_a_page_and_one_line_in_the_log(tmp_path, caplog):
    with bare_console(tmp_path) as (client, _, store):
        with store.writing() as session:
            session.execute(text("DROP TABLE sign_ins"))
        response = client.get("/")
    assert response.status_code == 503
    assert "database or disk failed" in response.text
    assert "no such table" in caplog.text
    assert "Traceback" not in caplog.text
