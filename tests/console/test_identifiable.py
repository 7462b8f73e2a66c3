from playwright.sync_api import expect

from tests.support.console import analyzed
from tests.support.moody import picture


def test_mark_is_saved_at_once_and_a_failure_shows(site, reviewer, page):
    case = analyzed(site, picture(), BodyPartExamined="FACE")
    page.context.add_cookies(
        [{"name": it.name, "value": it.value, "url": site.home} for it in reviewer.cookies]
    )
    box = page.get_by_role("checkbox", name="Identifiable")
    page.goto(f"{site.home}/revisions/{case.revision}/review")
    expect(box).to_be_checked()
    with page.expect_response("**/identifiable"):
        box.click()

    page.goto(f"{site.home}/studies/{case.study}")
    expect(box).not_to_be_checked()
    page.expected_errors.append("ERR_FAILED")
    page.route("**/identifiable", lambda route: route.abort())
    box.click()
    expect(page.get_by_text("The mark was not saved")).to_be_visible()
    expect(box).not_to_be_checked()
