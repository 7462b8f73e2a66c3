"""The review editor in a browser. Places are (column, row) in the photo."""

import base64
import io
import json

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from tests.support.browser import share_sign_in
from tests.support.console import PASSWORD


def sign_in(page):
    page.get_by_label("Username").fill("reviewer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def open_editor(page, client, case):
    """Under the client's sign-in."""
    share_sign_in(page, client)
    page.goto(f"{client.home}/revisions/{case.revision}/review")
    expect(page.get_by_role("button", name="Sign off")).to_be_enabled()


def _size(page):
    setup = json.loads(page.locator("#review").get_attribute("data-setup"))
    return setup["columns"], setup["rows"]


def _on_screen(page, places):
    page.locator("#viewport").scroll_into_view_if_needed()
    box = page.locator(".stage").bounding_box()
    return (np.divide(places, _size(page)) * (box["width"], box["height"]) + (box["x"], box["y"])).tolist()


def on_screen(page, column, row):
    return _on_screen(page, (column, row))


def drag(page, *places):
    start, *others = _on_screen(page, places)
    page.mouse.move(*start)
    page.mouse.down()
    for place in others:
        page.mouse.move(*place, steps=2)
    page.mouse.up()


def touch(page, *moments):
    """Each moment has a place for each finger."""
    devtools = page.context.new_cdp_session(page)
    places = [[{"x": x, "y": y} for x, y in fingers] for fingers in _on_screen(page, moments)]
    for kind, points in zip(["Start", *["Move"] * (len(places) - 1), "End"], [*places, []], strict=True):
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def areas_shown(page):
    return dict(it.split("\n") for it in page.locator("#areas > div:visible").all_inner_texts())


def layer_held(page):
    """The burn's values at full size, from which the editor draws and measures."""
    rows = page.evaluate(
        """async () => {
            const { history } = await import("/static/review.js");
            return JSON.stringify(history.state.layers.get("Burn").rows.map((row) => [...row]));
        }"""
    )
    ends = _size(page)[0]
    return np.array([np.repeat(np.uint8(it[1::2]), np.diff([*it[::2], ends])) for it in json.loads(rows)])


def drawn(page, canvas):
    """A canvas's RGBA pixels, with the photo's column and row at the centre of each of its own."""
    picture, box = page.locator(canvas).evaluate(
        """async (canvas) => {
            await new Promise(requestAnimationFrame);
            return [canvas.toDataURL(), canvas.getBoundingClientRect().toJSON()];
        }"""
    )
    pixels = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))
    stage = page.locator(".stage").evaluate("it => it.getBoundingClientRect().toJSON()")
    columns, rows = (
        (box[start] + (np.arange(count) + 0.5) * box[side] / count - stage[start]) * size / stage[side]
        for start, side, count, size in zip(
            "xy", ("width", "height"), pixels.shape[1::-1], _size(page), strict=True
        )
    )
    return pixels, columns, rows
