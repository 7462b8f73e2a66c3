"""The chart in Chromium: by touch and by keyboard, with totals that equal the signed ones."""

from playwright.sync_api import expect

from tests.support.charts import shade
from tests.support.console import PASSWORD, analyzed, calibrated
from tests.support.moody import picture

PHONE = {"width": 360, "height": 740}


def test_child_is_charted_on_a_phone(site, page):
    attributes = {"PatientBirthDate": "20190102", "BodyPartExamined": "FOREARM", "Laterality": "L"}
    case = analyzed(site, picture(), **attributes | calibrated(2))
    page.set_viewport_size(PHONE)
    page.goto(f"{site.home}/studies/{case.study}")
    page.get_by_label("Username").fill("reviewer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Patient page").click()
    page.get_by_role("link", name="Chart the burn").click()
    total, photo = page.locator("#total"), page.get_by_role("link", name="7.68 cm²")

    shade(page, "Depth not yet known", "100%", "Head, front", "Trunk, back", "Left forearm, front")
    expect(photo).to_be_visible()
    expect(total).to_have_text("No total: give the date of injury")
    page.get_by_label("Date of injury").fill("2024-01-02")  # the fifth birthday
    expect(total).to_contain_text("21% TBSA")
    page.get_by_label("Date of injury").fill("2024-01-01")
    expect(total).to_contain_text("23% TBSA")
    shade(page, "Superficial", "50%", "Head, front", "Trunk, back")
    page.get_by_role("button", name="Undo").click()
    expect(total).to_contain_text("18.75% TBSA")

    page.get_by_role("radio", name="Select only").check()
    page.get_by_role("button", name="Right forearm, front").press("Enter")
    expect(photo).to_be_hidden()
    typed = page.get_by_label("Right forearm, front: Full thickness")
    typed.fill("101")
    page.get_by_role("button", name="Head, back").tap()
    page.get_by_role("button", name="Sign the assessment").click()
    expect(typed).to_be_focused()
    typed.fill("25")
    typed.press("Enter")
    page.reload()
    expect(total).to_contain_text("19.13% TBSA")
    expect(page.get_by_role("checkbox", name="Left forearm")).to_be_checked()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_role("button", name="Sign the assessment").dblclick()
    expect(page.locator("#assessment")).to_contain_text("19.13% TBSA")
    expect(page.get_by_text("Earlier")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.get_by_role("link", name="Update the chart").click()
    expect(total).to_contain_text("19.13% TBSA")
    expect(page.get_by_text("Your unsigned entries")).to_be_hidden()
