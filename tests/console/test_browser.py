"""A reviewer's whole way in Chromium, from the first-run link to the verified report in a real PACS."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.archive import words_of
from tests.support.console import DAB, PASSWORD, REVIEWER, analyzed, console_node, first_run_link, png
from tests.support.editor import drag, on_screen, sign_in, touch
from tests.support.moody import picture
from tests.support.orthanc import Orthanc
from tests.support.waiting import wait_until

ROWS, COLUMNS = 600, 800
PHONE = {"width": 360, "height": 740}


def make_account(page, node):
    page.goto(first_run_link(node))
    page.get_by_label("Full name").fill(REVIEWER)
    page.get_by_label("Username").fill("reviewer")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_role("button", name="Make the account").click()
    page.get_by_role("button", name="Sign out").click()
    sign_in(page)


def upload(page):
    page.get_by_role("navigation", name="Main").get_by_text("Try a photo").click()
    photo = {"name": "arm.png", "mimeType": "image/png", "buffer": png(picture(rows=ROWS, columns=COLUMNS))}
    page.get_by_label("Drop photos here").set_input_files(photo)
    page.get_by_label("Analyzer").select_option("patchwork")
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("h1")).to_contain_text("Analyzed")


def assign(page):
    page.get_by_text("Assign to a patient").click()
    page.get_by_label("Patient id").fill("TEST-42")
    page.get_by_label("Body site").fill("Forearm")
    page.locator(".assign [name=taken]").fill("2024-05-06")  # the photo states no date
    page.get_by_role("button", name="Check this patient").click()
    page.get_by_label("The name and birth date are").check()
    page.get_by_role("button", name="Send the photos").click()
    expect(page.locator("h1")).to_contain_text("Delivered")


def wait_for_a_slow_photo(page):
    def notice():
        return page.locator("photo-viewer").evaluate("it => getComputedStyle(it, '::before').content")

    held = []
    page.route("**/photo.jpg*", lambda route: held.append(route), times=1)
    page.reload(wait_until="domcontentloaded")
    wait_until(lambda: "Loading" in notice() and held)
    held[0].continue_()
    wait_until(lambda: notice() == "none")


def check_tint_shows_only_during_a_stroke(page):
    expect(page.locator("#tints")).to_have_css("opacity", "0")
    page.mouse.move(*on_screen(page, 50, 50))
    page.mouse.down()
    expect(page.locator("#tints")).to_have_css("opacity", "0.12")
    page.mouse.up()
    expect(page.locator("#tints")).to_have_css("opacity", "0")


def correct(page):
    page.get_by_role("link", name="Review and sign off").click()
    expect(page.get_by_role("button", name="Sign off")).to_be_enabled()
    check_tint_shows_only_during_a_stroke(page)
    drag(page, (500, 500), (700, 500))
    drag(page, (100, 400), (300, 400))
    page.get_by_role("button", name="Undo").click()
    touch(page, [(100, 550)], [(200, 550)], [(300, 550)])

    fitted = page.locator(".stage").bounding_box()["width"]
    touch(page, [(150, 450), (250, 450)], [(100, 450), (300, 450)])  # a pinch zooms, and paints nothing
    wait_until(lambda: page.locator(".stage").bounding_box()["width"] > 1.5 * fitted)
    page.get_by_label("Eraser").check()
    page.mouse.click(*on_screen(page, 200, 280))
    page.get_by_role("button", name="Fit").click()

    page.get_by_label("Regions").check()
    page.mouse.click(*on_screen(page, 600, 100))
    page.get_by_label("Burn depth").select_option("full-thickness")
    page.context.clear_cookies()  # the sign-in runs out
    page.reload()
    sign_in(page)
    expect(page.get_by_text("Your unsigned edits")).to_be_visible()
    page.get_by_label("Scale line").check()
    drag(page, (200, 350), (600, 350))
    page.get_by_label("Line length").fill("100")
    return page.locator("#areas dd").first.inner_text()


def check_on_a_phone(page):
    """No page scrolls sideways, and no heading is squeezed beside its buttons."""

    def check():
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator(".heading > div, .editor h1").first.bounding_box()["width"] > PHONE["width"] / 2

    page.set_viewport_size(PHONE)
    check()
    page.get_by_role("link", name="Patient page").click()
    expect(page.locator(".curve circle")).to_be_visible()
    check()
    page.go_back()
    page.get_by_role("link", name="Review again").click()
    expect(page.get_by_role("button", name="Sign off")).to_be_enabled()
    page.get_by_label("Regions").check()
    check()


def test_from_sign_in_to_a_verified_report_in_the_pacs(tmp_path, page):
    with Orthanc() as pacs:
        destination = {"name": "pacs", "ae_title": pacs.aet, "host": "127.0.0.1", "port": pacs.dicom_port}
        with console_node(tmp_path, destinations=[destination]) as node:
            make_account(page, node)
            upload(page)
            assert pacs.count() == 0
            assign(page)
            wait_for_a_slow_photo(page)
            area_shown = correct(page)
            page.get_by_role("button", name=f"Sign off as {REVIEWER}").click()
            signed = page.locator(".result", has_text="Signed off")
            expect(signed).to_contain_text("cm²")
            expect(page.locator("h1")).to_contain_text("Delivered")
            area = float(re.search(r"([\d.]+) cm²", signed.inner_text())[1])
            check_on_a_phone(page)
        [photo] = pacs.instances(Modality="XC", PatientID="TEST-42")
        reports, segs = pacs.instances(Modality="SR"), pacs.instances(Modality="SEG")

    original, mended = sorted((seg.pixel_array for seg in segs), key=np.count_nonzero)
    assert np.count_nonzero(original) == ROWS * COLUMNS / 4
    places = {"brushed": (600, 500), "undone": (200, 400), "finger": (200, 550), "pinched": (150, 450)}
    places |= {"erased": (200, 280), "cluster": (600, 100), "untouched": (50, 50)}
    inside = {name for name, (column, row) in places.items() if mended[row, column]}
    assert inside == {"brushed", "finger", "cluster", "untouched"}
    assert area_shown == f"{area:g} cm²"
    assert area == pytest.approx(np.count_nonzero(mended) * 0.025**2, rel=0.01)

    [report] = [
        it for it in reports if it.VerificationFlag == "VERIFIED" and "full-thickness" in words_of(it)
    ]
    assert report.StudyInstanceUID == photo.StudyInstanceUID
    assert report.VerifyingObserverSequence[0].VerifyingObserverName.family_name == REVIEWER
    assert any(it.SOPInstanceUID in words_of(report) for it in reports if it.VerificationFlag == "UNVERIFIED")


def test_draft_is_kept_on_top_of_a_colleagues_sign_off(site, reviewer, page):
    case = analyzed(site, picture(rows=ROWS, columns=COLUMNS), "PATCHWORK")
    page.goto(f"{site.home}/revisions/{case.revision}/review")
    sign_in(page)
    sign = page.get_by_role("button", name="Sign off")
    expect(sign).to_be_enabled()
    drag(page, (500, 500), (700, 500))
    page.get_by_label("Comment").fill("Mine")
    theirs = {"steps": [DAB | {"points": [[700, 100]]}], "findings": {"Burn depth": "full-thickness"}}
    assert reviewer.sign_off(case, **theirs).ok

    page.expected_errors.append("409")
    sign.click()
    expect(page.get_by_role("alert")).to_contain_text("signed this off meanwhile")
    page.reload()
    expect(page.get_by_text("Your unsigned edits")).to_be_visible()
    expect(page.get_by_label("Burn depth")).to_have_value("full-thickness")
    expect(page.get_by_label("Comment")).to_have_value("Mine")
    page.get_by_label("The outline is").select_option("Wound")
    expect(page.get_by_label("Burn depth")).to_be_hidden()
    sign.click()
    expect(page.locator(".result", has_text="Signed off")).to_contain_text("Wound area")
    mask = reviewer.downloads(case, "seg.dcm")[0].pixel_array
    assert [mask[500, 600], mask[100, 700], mask[50, 50], mask[400, 100]] == [1, 1, 1, 0]
