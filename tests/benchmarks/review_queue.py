"""The review queue in Chromium: 40 photos of 12 MP, on a node with default settings."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import Watch, camera_jpeg, judge, show
from tests.benchmarks.pushing import default_node
from tests.support.browser import new_page, share_sign_in
from tests.support.console import signed_in
from tests.support.editor import on_screen
from tests.support.waiting import wait_until

PHOTOS = 40
LOOK_SECONDS = 2  # a reviewer's, at each photo
CLICKS = [(column, row) for column in (800, 1600, 2400, 3200) for row in (700, 1500, 2300)]

# Each wait runs from the event to the frame after the one that shows its effect.
STOPWATCH = """() => {
    Object.assign(window, { presses: [], clicks: [] });
    addEventListener("keydown", (event) => event.key === "Enter" && presses.push(event.timeStamp), true);
    addEventListener("pointerup", async ({ timeStamp }) => {
        for (const _ of "ab") await new Promise(requestAnimationFrame);
        clicks.push(performance.now() - timeStamp);
    });
}"""
NEXT_PHOTO = (
    """() => performance.getEntriesByName("photo shown").slice(1).map((it, n) => it.startTime - presses[n])"""
)


def import_photos(node, folder):
    folder.mkdir()
    for _ in range(PHOTOS):
        camera_jpeg(folder, 12)
    node.command("import", folder, "--cohort", "bench").check_returncode()
    wait_until(lambda: node.log.count(" ok in ") + node.log.count(" no-finding in ") >= PHOTOS, 600)


def wait_for_photo(page, number):
    page.wait_for_function(f"() => performance.getEntriesByName('photo shown').length >= {number}")


def click_regions(page):
    page.keyboard.press("r")
    for count, place in enumerate(CLICKS, 1):
        page.mouse.click(*on_screen(page, *place))
        page.wait_for_function(f"() => clicks.length === {count}")
        assert page.locator("#undo").is_enabled()
        page.keyboard.press("Control+z")
    page.keyboard.press("b")
    return page.evaluate("clicks")


def accept_all(page):
    for number in range(1, PHOTOS + 1):
        wait_for_photo(page, number)
        time.sleep(LOOK_SECONDS)
        page.keyboard.press("Enter")
    page.get_by_text(f"{PHOTOS} of {PHOTOS} signed off").wait_for()
    return page.evaluate(NEXT_PHOTO)


def show_waits(what, milliseconds, target):
    middle, most = statistics.median(milliseconds) / 1000, max(milliseconds) / 1000
    show(what, f"{middle:7.2f} s, at most {most:.2f} s")
    judge(f"{target} s", middle <= target)


def measure(node, client):
    with new_page(viewport={"width": 1440, "height": 900}) as page:
        share_sign_in(page, client)
        page.goto(f"{client.home}/queue?cohort=1")
        page.evaluate(STOPWATCH)
        wait_for_photo(page, 1)
        show_waits("a click on a region, 12 MP", click_regions(page), 0.1)
        with Watch(node.process.pid) as watch:
            waits = accept_all(page)
    show_waits("the next photo, 12 MP", waits, 0.2)
    show(f"{PHOTOS} photos accepted and saved, {LOOK_SECONDS} s to look at each", watch)
    judge("120 s", watch.seconds <= 120)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, default_node(Path(scratch)) as node:
        import_photos(node, Path(scratch, "photos"))
        measure(node, signed_in(node))
