"""Photos reach the right patient: a phone's browser, a node, and Orthanc as its PACS and worklist."""

import html
import re
import secrets
import socket
from datetime import date
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from pydicom.uid import VLPhotographicImageStorage

from burnnode.config import Config
from burnnode.network import lookup
from tests.support import dciodvfy
from tests.support.browser import PHONE, console_page, share_sign_in
from tests.support.console import console_node, png, signed_in
from tests.support.encodings import dated_photo
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.orthanc import Orthanc
from tests.support.ports import free_port

ANNA = {"PatientID": "4711002", "PatientName": "Testmüller^Anna", "PatientBirthDate": "19800302"}
TARO = {
    "PatientID": "W-100",
    "IssuerOfPatientID": "EAST",
    "PatientName": "Testyamada^Taro=試験^太郎",
    "PatientBirthDate": "20190708",
    "PatientSex": "M",
    "AccessionNumber": "A1001",
}


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    with Orthanc() as pacs:
        pacs.add_modality("burnnode", "BURNNODE", free_port())
        past = photo_object(picture(), SpecificCharacterSet="ISO_IR 192", PatientSex="F", **ANNA)
        past.save_as(folder / "past.dcm", enforce_file_format=True)
        pacs.upload(folder / "past.dcm")
        order = pacs.add_order(RequestedProcedureDescription="Burn photographs", **TARO)
        with (
            console_node(folder, destinations=[pacs.peer | {"name": "pacs"}], worklist=pacs.peer) as node,
            signed_in(node) as client,
        ):
            yield SimpleNamespace(pacs=pacs, node=node, client=client, order=order)


@pytest.fixture
def phone(ward):
    with console_page(viewport=PHONE, is_mobile=True, base_url=ward.client.home) as page:
        share_sign_in(page, ward.client)
        page.expected_errors += ["409", "422", "ERR_FAILED"]
        yield page


def post(ward, path, files=None, **fields):
    return ward.client.post(path, data=fields, files=files, headers={"X-CSRF-Token": ward.client.csrf})


def words_at(ward, part, **fields):
    answer = post(ward, f"/add-photos/{part}", **fields)
    assert answer.ok, answer.text
    return " ".join(html.unescape(re.sub("<.*?>", "", answer.text)).split())


def send(ward, *contents, **fields):
    each = {"part": "Hand", "side": "", "taken": "2024-05-06"}
    usual = {name: [value] * len(contents) for name, value in each.items()}
    usual |= {"confirmed": "on", "form_key": secrets.token_hex(16)}
    return post(ward, "/add-photos", [("photos", ("a", it)) for it in contents], **usual | fields)


def test_phone_files_photos_under_the_order_and_loses_nothing_when_refused(ward, phone, tmp_path):
    times = ["2024:05:06 10:00:00", "2024:05:09 11:00:00", "2024:05:09 11:05:00"]
    paths = [dated_photo(picture(seed=n), tmp_path / f"{n}.jpg", time) for n, time in enumerate(times)]
    phone.goto("/add-photos")
    phone.get_by_role("button", name="Order A1001").tap()
    expect(phone.locator(".identity")).to_contain_text("Born 8 Jul 2019")
    phone.get_by_label("Choose photos").set_input_files(paths)
    expect(phone.get_by_label("Taken on").last).to_have_value("2024-05-09")
    for row, part, side in zip(
        phone.locator(".photo").all(), ["Hand", "Left leg", "Face"], "LRB", strict=True
    ):
        row.get_by_label("Body site").fill(part)
        row.get_by_label("Side").select_option(side)
    phone.get_by_label("The name and birth date are").check()
    button = phone.get_by_role("button", name="Send 3 photos for Testyamada, Taro")
    button.tap()
    expect(phone.get_by_role("alert")).to_contain_text("Photo 2: the body site and the side")
    assert phone.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    phone.get_by_label("Side").nth(1).select_option("L")

    def lose_answer(route):
        route.fetch()
        route.abort()

    phone.route("**/add-photos", lose_answer, times=1)
    button.tap()
    expect(phone.get_by_role("alert")).to_contain_text("does not answer")
    button.tap()
    phone.wait_for_url("**/patients/*")  # the photos make two studies
    expect(phone.locator("#healing")).to_contain_text("Left hand")  # with no reload

    ward.pacs.wait_for(3, PatientID="W-100", Modality="SEG")
    photos = ward.pacs.wait_for(3, PatientID="W-100", SOPClassUID=VLPhotographicImageStorage)
    photos.sort(key=lambda it: it.ContentTime)
    assert [(it.BodyPartExamined, it.ImageLaterality, it.StudyDate + it.StudyTime) for it in photos] == [
        ("HAND", "L", "20240506100000"),
        ("LEG", "L", "20240509110000"),
        ("FACE", "B", "20240509110000"),
    ]
    assert [it.StudyInstanceUID == ward.order.StudyInstanceUID for it in photos] == [False, True, True]
    assert len({it.SeriesInstanceUID for it in photos}) == 3
    assert len(ward.client.listed(q="W-100")) == 2
    for stored in ward.pacs.instances(PatientID="W-100"):
        assert {keyword: str(stored.get(keyword)) for keyword in TARO} == TARO
    for path in ward.pacs.download(
        tmp_path / "out", PatientID="W-100", SOPClassUID=VLPhotographicImageStorage
    ):
        assert dciodvfy.errors(path) == []
    assert not re.search("W-100|yamada|A1001", ward.node.log)

    assert "PACS owns" not in ward.client.get(f"/studies/{min(ward.client.listed(q='W-100'))}").text

    phone.get_by_role("main").get_by_role("link", name="Add photos").tap()
    expect(phone.locator(".identity")).to_contain_text("Testyamada, Taro 試験 太郎")
    phone.get_by_label("Take a photo").set_input_files(paths[0])
    expect(phone.get_by_label("Taken on")).to_have_value(date.today().isoformat())

    phone.get_by_role("button", name="Change").tap()
    phone.get_by_text("Enter a new patient").tap()
    phone.get_by_label("Patient id", exact=True).fill("SECOND")
    phone.get_by_label("Family name").fill("Testyamada")
    phone.get_by_role("button", name="Check this patient").tap()
    phone.locator("#confirmation [name=birth_date]").fill("2019-07-08")
    phone.get_by_label("The name and birth date are").check()
    phone.get_by_role("button", name="Send 1 photo").tap()
    expect(phone.locator("#chosen")).to_contain_text("on record under another id")
    expect(phone.get_by_role("alert")).to_contain_text("Nothing was sent")


@pytest.mark.parametrize("typed", ["4711002", "testmüller", "Anna Testmüller", "TESTM", "testmuller"])
def test_patient_is_found_in_the_pacs(ward, typed):
    found = words_at(ward, "search", words=typed, everywhere="true")
    assert found == "Testmüller, Anna Born 2 Mar 1980 · Id 4711002 · female From pacs"


@pytest.mark.parametrize("typed", ["*", "4711*", "471100?", "%", "T_stm", "4711002\\W-100", "<b>"])
def test_typed_text_is_no_wildcard(ward, typed):
    assert words_at(ward, "search", words=typed, everywhere="true").startswith("No patient was found.")


@pytest.mark.parametrize(
    ("patient_id", "name", "born", "warning"),
    [
        ("4711002", "Testother^Bo", "", "This id is on record with another name"),
        ("4711002", "Testmüller^Anna", "1980-02-03", "This id is on record with another name"),
        ("999", "TESTMULLER^Anna", "1980-03-02", "on record under another id"),
        *((slip, "Testother^Bo", "", "nearly the same") for slip in ("4711003", "4171002", "471002")),
    ],
)
def test_near_match_is_warned_of(ward, patient_id, name, born, warning):
    words = words_at(ward, "check", patient_id=patient_id, name=name, birth_date=born)
    assert re.search(f"This is a new patient.*{warning}.*Testmüller, Anna Born 2 Mar 1980", words)


def test_id_alone_shows_whose_it_is(ward):
    assert words_at(ward, "check", patient_id="4711002").startswith("Testmüller, Anna Born 2 Mar 1980")
    assert post(ward, "/add-photos/check", patient_id="55555").status_code == 422


def test_nothing_is_sent_unconfirmed_in_part_or_to_a_second_patient(ward):
    photo, first = png(picture()), {"patient_id": "K-77001", "name": "Testfirst", "form_key": "a" * 32}
    assert "confirm" in send(ward, photo, **first, confirmed="").json()["problem"].lower()
    assert "photo 2" in send(ward, photo, b"no photo", **first).json()["problem"]
    assert "same file" in send(ward, photo, photo, **first).json()["problem"]
    assert (
        "before the patient was born" in send(ward, photo, **first, birth_date="20250101").json()["problem"]
    )
    assert ward.client.listed(q="K-77001") == set()

    assert send(ward, photo, **first).ok
    assert "sent already" in send(ward, photo, **first | {"patient_id": "Z"}).json()["problem"]
    assert send(ward, photo, patient_id="K-77001", name="Testsecond").status_code == 409
    assert len(ward.client.listed(q="K-77001")) == 1
    assert "nearly the same: Testfirst" in words_at(ward, "search", words="K-70701", everywhere="true")


def test_assigning_a_trial_shows_whose_the_id_is_before_it_sends(ward):
    trial = ward.client.submit("/upload", [("photos", ("a", png(picture())))]).url.removeprefix(
        ward.client.home
    )
    assert 'name="check"' in ward.client.get(trial).text
    page = ward.client.submit(f"{trial}/assign", patient_id="4711002", part="Foot", check="true").text
    assert "Born 2 Mar 1980" in page
    assert ward.client.listed(q="4711002") == set()
    form = page.partition('id="confirmation"')[2]
    assert ward.client.post(f"{trial}/assign", data=re.findall(r'name="(\w+)" value="(.*?)"', form)).ok
    (photo,) = ward.pacs.wait_for(
        1, PatientID="4711002", BodyPartExamined="FOOT", SOPClassUID=VLPhotographicImageStorage
    )
    assert {keyword: str(photo.get(keyword)) for keyword in ANNA} == ANNA


def test_later_photos_join_their_order(ward):
    order = {"patient_id": "LATER", "name": "Testlater", "study_uid": "2.25.77"}
    pages = {send(ward, png(picture(seed=seed)), **order).json()["next"] for seed in range(2)}
    photos = ward.pacs.wait_for(2, StudyInstanceUID="2.25.77", SOPClassUID=VLPhotographicImageStorage)
    assert (len(pages), {it.SeriesNumber for it in photos}) == (1, {1, 2})


def test_silent_or_absent_pacs_is_named_and_hides_no_other(ward, monkeypatch):
    monkeypatch.setattr(lookup, "SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = {"silent": silent.getsockname()[1], "down": free_port(), "up": ward.pacs.dicom_port}
        destinations = [ward.pacs.peer | {"name": name, "port": port} for name, port in ports.items()]
        answers = lookup.ask(Config(destinations=destinations), lookup.by_words("4711002"))
    assert [(it.source, it.patient.name) for it in answers.entries] == [("up", "Testmüller^Anna")]
    assert answers.problems.keys() == {"silent", "down"}
    assert "within 2 seconds" in answers.problems["silent"]
