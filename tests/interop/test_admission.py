"""An admission as a burn surgeon takes it: from Add photos to a signed assessment in Orthanc and OHIF."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect
from pydicom import uid

from burnnode.dicom.provenance import Series
from burnnode.dicom.seg import read_masks
from tests.support import ohif
from tests.support.airway import still
from tests.support.browser import PHONE, choose, console_page, share_sign_in
from tests.support.charts import shade
from tests.support.console import REVIEWER, console_node, png, signed_in
from tests.support.editor import drag
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.ports import free_port

ADULT = {"PatientID": "A-1", "PatientName": "Testadult^Ada", "PatientBirthDate": "19780507"}
SITES = [("Forearm", "L"), ("Hand", "L"), ("Chest", ""), ("Face", ""), ("Thigh", "R"), ("Back", "")]
INJURED = "2024-05-06"  # the eve of the adult's 46th birthday, and the child's third
SIZE = 240, 320  # the burn is the 60 rows and 80 columns from (8, 8)


@pytest.fixture(scope="module")
def ward(tmp_path_factory, orthanc):
    orthanc.add_modality("burnnode", "BURNNODE", free_port())
    tables = {"destinations": [orthanc.peer | {"name": "pacs"}], "worklist": orthanc.peer}
    with console_node(tmp_path_factory.mktemp("ward"), **tables) as node, signed_in(node) as client:
        yield SimpleNamespace(pacs=orthanc, node=node, client=client)


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def send_photos(page, sites):
    pictures = [png(picture(rows=SIZE[0], columns=SIZE[1], seed=seed)) for seed in range(len(sites))]
    files = [{"name": "photo.png", "mimeType": "image/png", "buffer": it} for it in pictures]
    page.get_by_label("Choose photos").set_input_files(files)
    for index, (part, side) in enumerate(sites):
        row = page.locator(".photo").nth(index)
        row.get_by_label("Body site").fill(part)
        row.get_by_label("Side").select_option(side)
        row.get_by_label("Taken on").fill(INJURED)
    page.get_by_label("The name and birth date are").check()
    press(page, f"Send {len(sites)} photo")
    expect(page.locator("#heading")).to_contain_text("Delivered")


def sign_assessment(page):
    """Gives the patient page's figures by name."""
    press(page, "Sign the assessment")
    expect(page.locator("#assessment")).to_contain_text(f"Signed by {REVIEWER}")
    rows = page.locator("#assessment dl > div").all_inner_texts()
    return dict(it.strip().split("\n") for it in rows)


def held(ward, patient_id, series, count=1):
    """The newest."""
    found = ward.pacs.wait_for(count, PatientID=patient_id, SeriesNumber=str(int(series)))
    return max(found, key=lambda it: (it.ContentDate, it.ContentTime))


def numbers(report):
    """By name, without those of single regions."""
    items = [it for section in report.ContentSequence for it in section.get("ContentSequence", [])]
    return {
        it.ConceptNameCodeSequence[0].CodeMeaning: it.MeasuredValueSequence[0].NumericValue
        for it in items
        if it.ValueType == "NUM"
    }


def admit_adult(ward, page):
    order = ward.pacs.add_order(AccessionNumber="B7", PatientSex="F", **ADULT)
    page.goto("/add-photos")
    press(page, "Order B7")
    expect(page.locator(".identity")).to_contain_text("Born 7 May 1978")
    send_photos(page, SITES)

    press(page, "Review and sign off", "link")
    expect(page.get_by_role("button", name="Sign off")).to_be_enabled()
    choose(page, "Lasso", "Full thickness")
    drag(page, (2, 2), (28, 2), (28, 100), (2, 100))
    page.get_by_label("Give the rest a depth").select_option("deep-partial")
    choose(page, "Scale line")
    drag(page, (100, 200), (300, 200))
    page.keyboard.type("200")
    press(page, "Sign off")
    expect(page.locator(".result", has_text="Signed off")).to_be_visible()
    expect(page.locator("#heading")).to_contain_text("Delivered")

    airway = photo_object(
        still(1), uid.VLEndoscopicImageStorage, BodyPartExamined="BRONCHUS", StudyDate="20240506", **ADULT
    )
    assert ward.node.push(airway) == [0]
    ward.node.wait_for(airway, "delivered")
    press(page, "Patient page", "link")
    press(page, "Grade the airway", "link")
    page.get_by_label("AIS 2").check()
    press(page, "Sign the grade")
    press(page, "Patient page", "link")
    press(page, "Chart the burn", "link")

    page.get_by_label("Date of injury").fill(INJURED)
    page.get_by_label("Height, cm").fill("168")
    shade(page, "Superficial", "100%", "Neck, front")
    shade(page, "Superficial partial", "50%", "Head, front", "Right thigh, front")
    shade(page, "Depth not yet known", "25%", "Trunk, back")
    shade(page, "Full thickness", "100%", "Left hand, back")
    shade(page, "Deep partial", "75%", "Trunk, front", "Left forearm, front")
    expect(page.locator("#region-photos")).to_contain_text("Left forearm", use_inner_text=True)
    page.get_by_label("Left forearm, front: Full thickness").fill("25")
    choose(page, "Yes")
    return order.StudyInstanceUID, sign_assessment(page)


def admit_child(page):
    page.set_viewport_size(PHONE)
    press(page, "Add photos", "link")
    page.get_by_text("Enter a new patient").click()
    page.get_by_label("Patient id", exact=True).fill("CHILD-22")
    page.get_by_label("Family name").fill("Тестова")
    page.get_by_label("Birth date").fill("2021-05-06")
    press(page, "Check this patient")
    send_photos(page, [("Scalp", "")])
    press(page, "Patient page", "link")
    press(page, "Chart the burn", "link")
    page.get_by_label("Date of injury").fill(INJURED)
    shade(page, "Superficial partial", "50%", "Head, back", "Left thigh, front")
    shade(page, "Deep partial", "100%", "Right lower leg, back")
    choose(page, "No")
    return sign_assessment(page)


@pytest.fixture(scope="module")
def admitted(ward):
    with console_page(viewport={"width": 1180, "height": 820}, base_url=ward.client.home) as page:
        share_sign_in(page, ward.client)
        study_uid, adult = admit_adult(ward, page)
        with page.expect_download() as download:
            press(page, "Download PDF", "link")
        pdf = download.value.path().read_bytes()
        return SimpleNamespace(study_uid=study_uid, adult=adult, pdf=pdf, child=admit_child(page))


def test_adults_totals_equal_those_worked_out_by_hand(ward, admitted):
    # Superficial: the neck's front, 1, which does not count.
    # Superficial partial: half the head's front (3.5) and half a thigh's (4.75) are 1.75 + 2.375 = 4.125.
    # Deep partial: 3/4 of the trunk's front (13) and of a forearm's (1.5) are 9.75 + 1.125 = 10.875.
    # Full thickness: the back of a hand, and the last quarter of that forearm, are 1.25 + 0.375 = 1.625.
    # Not yet known: a quarter of the back (13) is 3.25.
    # The total is 19.875, and the revised Baux score 45 + 19.875 + 17 = 81.875.
    depths = {
        "Superficial partial thickness": 4.13,
        "Deep partial thickness": 10.88,
        "Full thickness": 1.63,
        "Depth not yet known": 3.25,
    }
    assert admitted.adult == {name: f"{it}%" for name, it in depths.items()} | {
        "Total burn": "19.88% TBSA",
        "Superficial, not counted": "1%",
        "Inhalation injury": "Yes",
        "Bronchoscopy": "AIS 2 (moderate)",
        "Revised Baux score": "81.88",
    }
    report = held(ward, "A-1", Series.ASSESSMENT)
    assert numbers(report) == depths | {
        "TBSA": 19.88,
        "Superficial (not counted)": 1,
        "Revised Baux score": 81.88,
        "Age at the injury, in years": 45,
        "Body height": 168,
    }
    assert (report.VerificationFlag, report.AccessionNumber) == ("VERIFIED", "B7")
    assert report.StudyInstanceUID == admitted.study_uid
    assert held(ward, "A-1", Series.SUMMARY_DOC).EncapsulatedDocument.startswith(admitted.pdf)


def test_child_is_charted_by_its_own_proportions_and_gets_no_baux_score(ward, admitted):
    # At 3, half the head's back (8.5) and half a thigh's front (3.25) are 4.25 + 1.625 = 5.875.
    # With the back of a lower leg (2.5), the total is 8.375. An adult's would be 7.625.
    assert admitted.child == {
        "Total burn": "8.38% TBSA",
        "Superficial partial thickness": "5.88%",
        "Deep partial thickness": "2.5%",
        "Inhalation injury": "No",
    }
    report = held(ward, "CHILD-22", Series.ASSESSMENT)
    stated = numbers(report)
    assert (stated["TBSA"], stated["Age at the injury, in years"], report.PatientName) == (8.38, 3, "Тестова")
    assert "Revised Baux score" not in stated


def test_six_photos_and_a_bronchoscopy_make_few_series(ward, admitted):
    held(ward, "A-1", Series.SUMMARY_CAPTURE)
    series = {it.SeriesInstanceUID: it.SeriesNumber for it in ward.pacs.instances(PatientID="A-1")}
    counts = Counter(series.values())
    # A mask for each photo and for the review, and each study's overlays together.
    assert (counts[Series.MASK], counts[Series.PICTURES]) == (7, 2)
    # As analyzed and as signed. The bronchoscopy has a text report, and no outlines.
    assert (counts[Series.OUTLINE], counts[Series.REPORT]) == (2, 4)


def test_results_open_in_ohif(ward, admitted, tmp_path):
    report, capture, document = (
        held(ward, "A-1", it) for it in (Series.ASSESSMENT, Series.SUMMARY_CAPTURE, Series.SUMMARY_DOC)
    )
    seg, outlines = held(ward, "A-1", Series.MASK, len(SITES) + 1), held(ward, "A-1", Series.OUTLINE, 2)
    assert "mask Left forearm S1 I1" in seg.SeriesDescription
    photo_uid = seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence[0].ReferencedSOPInstanceUID
    seg.save_as(tmp_path / "seg.dcm")
    masks = read_masks(tmp_path / "seg.dcm")
    areas = {label: np.count_nonzero(mask) for label, mask in masks.items()}
    assert areas == {"Burn": 60 * 80, "Deep partial thickness": 60 * 60, "Full thickness": 60 * 20}

    with ohif.viewer(ward.pacs) as viewer:
        viewer.open_study(admitted.study_uid)
        text = viewer.report_text(report.SeriesInstanceUID)
        assert all(it in text for it in ("TBSA: 19.88", "Baux score: 81.88", "AIS 2", "Burn 48 cm²")), text
        viewer.show(capture.SeriesInstanceUID)
        viewer.wait_for_image(capture.SOPInstanceUID)
        assert viewer.picture_error(capture.pixel_array) < 5
        assert viewer.pdf(document.SeriesInstanceUID).startswith(admitted.pdf)
        viewer.show(outlines.SeriesInstanceUID)
        viewer.wait_for_image(photo_uid)
        assert viewer.outline_iou(masks["Burn"]) > 0.9

        viewer.open_study(admitted.study_uid)
        viewer.load_mask(seg.SeriesInstanceUID, photo_uid)
        assert viewer.mask_iou(masks["Burn"]) > 0.98
        assert min(viewer.zone_ious(masks[it] for it in masks if it != "Burn")) > 0.9
