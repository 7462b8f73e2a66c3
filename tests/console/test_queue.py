"""The review queue, on one cohort of the shared node. The browser's test signs it off, and so comes last."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from burnnode.records.current import current
from burnnode.records.frames import FrameResult
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.tables import Image
from tests.support.browser import share_sign_in
from tests.support.console import DAB, Case, analyzed, png
from tests.support.editor import drag
from tests.support.moody import picture
from tests.support.waiting import wait_until

DOUBTS = {"e.png": 10, "b.png": 80, "failed.png": 200, "empty.png": 100, "d.png": 20, "c.png": 50}
ORDER = ["empty.png", "b.png", "c.png", "d.png", "e.png"]
DOUBLED_ENTER = """async () => {
    const enter = { key: "Enter", bubbles: true };
    const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", enter));
    const shown = new Promise((resume) => new PerformanceObserver(resume).observe({ type: "mark" }));
    press();
    press();
    await shown;
    press();
}"""


class Queue:
    def __init__(self, site, client):
        self.site, self.client = site, client
        with site.store() as store, store.reading() as session:
            self.id = session.scalar(select(Cohort.id).filter_by(name="Queued"))
            files = session.scalars(select(ImportedFile).filter_by(cohort_id=self.id))
            self.images = {Path(it.name).name: it.image_id for it in files}

    def ask(self, tab, of_ward=False, **place):
        query = {} if of_ward else {"cohort": self.id}
        return self._post("/queue/next", params=query, json={"tab": tab, **place}).json()

    def names(self, tab, **place):
        names = {image: name for name, image in self.images.items()}
        return [names[it["image"]] for it in self.ask(tab, **place)["next"]]

    def leave(self, *tabs):
        assert all(self._post("/queue/leave", json={"tab": tab}).ok for tab in tabs)

    def signed(self, name):
        """The names and values of the findings that are the reviewer's, or None with no sign-off."""
        with self.site.store() as store, store.reading() as session:
            review = current(session.get(Image, self.images[name]))[0].signed.get(None)
            return review and {it.name: it.value for it in FrameResult.of(review).signed_findings}

    def _post(self, path, **arguments):
        return self.client.post(path, headers={"X-CSRF-Token": self.client.csrf}, **arguments)


@pytest.fixture(scope="module")
def queue(site, reviewer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    for name, doubt in DOUBTS.items():
        pixels = picture(rows=300, columns=400)
        pixels[0, 0, 0] = doubt
        (folder / name).write_bytes(png(pixels))
    site.command("import", folder, "--cohort", "Queued", "--analyzer", "hesitant").check_returncode()
    queue = Queue(site, reviewer)
    wait_until(lambda: not queue.ask("waiting")["counts"]["analyzing"])
    queue.leave("waiting")
    return queue


def test_two_reviewers_share_the_photos_out_and_failed_ones_are_listed(queue):
    assert (queue.names("first"), queue.names("second")) == (ORDER[:3], ORDER[3:])
    answer = queue.ask("second")
    assert answer["counts"] == {"due": 5, "signed": 0, "analyzing": 0, "failed": 1, "taken": 3}
    assert [Path(it["name"]).name for it in answer["failed"]] == ["failed.png"]

    assert queue.names("first", open=[queue.images["b.png"]], skipped=[queue.images["empty.png"]]) == [
        "c.png"
    ]
    assert queue.names("second") == ["empty.png", *ORDER[3:]]
    queue.leave("first")
    assert queue.names("second") == ORDER[:3]
    queue.leave("second")


def test_wards_queue_follows_its_own_photos_and_holds_no_cohorts(site, reviewer, queue):
    case = analyzed(site, picture(), "PATCHWORK")

    def due():
        return queue.ask("ward", of_ward=True, skipped=[case.image, *queue.images.values()])["due"]

    assert due() == [case.image]
    assert case.image not in queue.ask("ward", skipped=[case.image])["due"]
    assert reviewer.sign_off(case).ok
    assert due() == []
    queue.leave("ward")

    assert "superficial (the analyzer&#39;s, not confirmed)" in reviewer.settled_page(case.study)
    rows = [it.split(",") for it in reviewer.get("/measurements.csv").text.splitlines()]
    has_review = {it[12]: bool(it[7]) for it in rows if it[4] == str(case.image)}
    assert has_review == {"Burn area": True, "Burn depth": False}


def test_cohort_is_signed_off_by_keys_and_nothing_unseen_or_unsaved_passes(queue, reviewer, page):
    sign = page.get_by_role("button", name="Sign off and next")

    def at(name):
        expect(page.locator("#review h1")).to_contain_text(name)
        expect(sign).to_be_enabled()

    share_sign_in(page, reviewer)
    page.goto(f"{reviewer.home}/queue?cohort={queue.id}")
    at("empty.png")
    expect(page.get_by_text("1 could not be analyzed")).to_be_visible()
    page.keyboard.down("Enter")
    at("b.png")
    page.keyboard.down("Enter")  # still held
    page.keyboard.up("Enter")
    page.keyboard.press("c")
    page.evaluate(DOUBLED_ENTER)
    at("c.png")
    page.keyboard.press("ArrowRight")
    at("d.png")
    page.keyboard.press("ArrowLeft")
    at("c.png")

    drag(page, (300, 250), (350, 250))
    page.keyboard.press("j")
    revision = int(re.search(r'"masksOf": (\d+)', page.locator("#review").get_attribute("data-setup"))[1])
    assert reviewer.sign_off(Case(None, None, None, revision), steps=[DAB]).ok
    page.expected_errors.append("409")
    page.keyboard.press("Enter")
    at("d.png")
    expect(page.get_by_role("alert")).to_contain_text("c.png is not signed off. Test Reviewer has signed")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.get_by_role("button", name="Return to it").click()
    at("c.png")
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    page.keyboard.press("Enter")

    at("d.png")
    page.expected_errors.append("ERR_FAILED")
    page.route(
        "**/review", lambda route: route.abort() if route.request.method == "POST" else route.continue_()
    )
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("d.png is not signed off. The node did not answer")
    page.unroute("**/review")
    page.get_by_role("button", name="Send again").click()
    at("e.png")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#counts")).to_have_text("4 of 5 signed off · 1 left · 1 skipped")
    page.get_by_role("button", name="Show the skipped photos").click()
    at("e.png")
    sign.click()
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()

    depths = [queue.signed(name).get("Burn depth") for name in ORDER]
    assert depths == [None, "superficial", "full-thickness", None, None]
