"""A second real viewer for tests: dwv in headless Chromium, reading files."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from tests.support.browser import new_page
from tests.support.requirements import ROOT, lacking
from tests.support.zones import iou, own_colour_iou

DIST = ROOT / ".cache" / "dwv" / "dist"
ORIGIN = "http://dwv.invalid"  # Playwright answers every request, so nothing listens
SCREEN = {"width": 800, "height": 600}


@contextmanager
def viewer():
    if not (DIST / "dwv.js").exists():
        lacking("needs dwv 0.36.4 in .cache/dwv/dist, where .ci/run puts it")
    with new_page(webgl=True, viewport=SCREEN) as page:
        yield Viewer(page)


class Viewer:
    """What dwv refuses to load raises a Playwright error with dwv's message."""

    def __init__(self, page):
        self.page = page
        page.route("**/*", _answer)

    def open_photo(self, path):
        """Start afresh. dwv cannot stack several photos, as they have no positions."""
        self.page.goto(ORIGIN)
        self.load(path)
        self._bare = self._screenshot()

    def load(self, *paths):
        self.page.evaluate("urls => load(urls)", [f"{ORIGIN}/files{path}" for path in paths])

    def mask_iou(self, mask):
        """How well the pixels that the loaded SEG changes on screen match `mask`, from 0 to 1."""
        return iou(self._changed(), self._placed(mask))

    def zone_ious(self, masks):
        """On a photo of one colour: how well each mask matches an area with a colour of its own."""
        screen = self._screenshot()
        return [own_colour_iou(screen, self._placed(mask)) for mask in masks]

    def outline_iou(self, mask):
        """How well the insides of the outlines on screen match `mask` with its holes filled, from 0 to 1."""
        return iou(binary_fill_holes(self._changed()), self._placed(binary_fill_holes(mask)))

    def _changed(self):
        return cv2.absdiff(self._screenshot(), self._bare).max(axis=2) > 8

    def _placed(self, mask):
        centres = [[0.5, 0.5], [100.5, 0.5], [0.5, 100.5]]
        origin, right, down = np.array(self.page.evaluate("all => photoPointsAt(all)", centres)) - 0.5
        to_photo = np.column_stack([(right - origin) / 100, (down - origin) / 100, origin])
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(mask.astype(np.uint8), to_photo, tuple(SCREEN.values()), flags=flags) > 0

    def _screenshot(self):
        self.page.evaluate("() => new Promise(requestAnimationFrame)")
        return cv2.imdecode(np.frombuffer(self.page.screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)


def _answer(route):
    path = unquote(urlsplit(route.request.url).path)
    if path == "/":
        route.fulfill(path=Path(__file__).with_suffix(".html"))
    elif path.startswith("/files/"):
        route.fulfill(path=path.removeprefix("/files"))
    else:
        route.fulfill(path=DIST / path[1:])
