"""A real viewer for tests: OHIF in headless Chromium, reading from a test's Orthanc."""

import http.client
import json
import re
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from tests.support.browser import new_page
from tests.support.requirements import ROOT, lacking
from tests.support.zones import iou, own_colour_iou

DIST = ROOT / ".cache" / "ohif" / "dist"

APP_CONFIG = {
    "routerBasename": "/",
    "extensions": [],
    "modes": [],
    "showStudyList": True,
    "maxNumberOfWebWorkers": 1,
    "investigationalUseDialog": {"option": "never"},
    "defaultDataSourceName": "orthanc",
    "dataSources": [
        {
            "namespace": "@ohif/extension-default.dataSourcesModule.dicomweb",
            "sourceName": "orthanc",
            "configuration": {
                "name": "orthanc",
                "qidoRoot": "/dicom-web",
                "wadoRoot": "/dicom-web",
                "imageRendering": "wadors",
                "thumbnailRendering": "wadors",
                "enableStudyLazyLoad": True,
                "omitQuotationForMultipartRequest": True,
                "bulkDataURI": {"enabled": True},
            },
        }
    ],
}
VIEWPORT = """window.services?.cornerstoneViewportService?.getCornerstoneViewport(
    document.querySelector('[data-viewportid]')?.dataset.viewportid)"""
# OHIF's controls lie over the photo and change by themselves: the scroll bar narrows as a series loads.
WITHOUT_CONTROLS = """
    :not(canvas) { visibility: hidden !important; transition: none !important }
    canvas { visibility: visible }"""


@contextmanager
def viewer(orthanc):
    if not (DIST / "index.html").exists():
        lacking("needs OHIF 3.14.1 in .cache/ohif/dist, where .ci/run puts it")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Site, orthanc.http_port)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            with new_page(
                webgl=True, viewport={"width": 1000, "height": 700}, service_workers="block"
            ) as page:
                page.add_init_script("""localStorage.shownTours = '["basicViewerTour"]'""")
                yield Viewer(page, f"http://127.0.0.1:{site.server_port}")
        finally:
            site.shutdown()


class Viewer:
    """Series are picked by their SeriesInstanceUID, and opened as a user would: by a double click."""

    def __init__(self, page, url):
        self.page, self._url = page, url

    def open_study(self, study_uid):
        """Start afresh, with no mask or outline loaded."""
        self.page.goto(f"{self._url}/viewer?StudyInstanceUIDs={study_uid}")
        self.page.wait_for_function(f"{VIEWPORT}?.viewportStatus === 'rendered'")

    def show(self, series_uid):
        display_set = self.page.wait_for_function(
            "uid => services.displaySetService.getDisplaySetsForSeries(uid)[0]?.displaySetInstanceUID",
            arg=series_uid,
        ).json_value()
        self.page.locator(f"#thumbnail-{display_set}").dblclick()

    def load_mask(self, series_uid, photo_uid):
        """Lay a SEG on its photo, which OHIF must find by itself."""
        self.show(series_uid)
        self.page.locator("[data-cy=yes-hydrate-btn]").click()
        self.page.locator("[data-cy=yes-hydrate-btn]").wait_for(state="detached")
        # Until then the viewport is the SEG's preview, which is about to be replaced.
        self.page.wait_for_function("""() => {
            const [shown] = services.viewportGridService.getState().viewports.values();
            return services.displaySetService.getDisplaySetByUID(shown.displaySetInstanceUIDs[0])
                .Modality !== 'SEG';
        }""")
        self.wait_for_image(photo_uid)

    def wait_for_image(self, sop_uid):
        """A frame is "UID/frames/2"."""
        self.page.wait_for_function(
            f"uid => {VIEWPORT}?.viewportStatus === 'rendered' "
            f"&& {VIEWPORT}.getCurrentImageId()?.includes(uid)",
            arg=sop_uid,
        )

    def mask_iou(self, mask):
        """How well the pixels that the loaded SEG changes on screen match `mask`, from 0 to 1."""
        self.page.wait_for_function(f"{VIEWPORT}?.getActors().length > 1")
        shown = self._screenshot()
        self._show_masks(False)
        bare = self._screenshot()
        self._show_masks(True)
        drawn = cv2.absdiff(shown, bare).max(axis=2) > 8
        return iou(drawn, self._placed(mask.astype(np.uint8), drawn.shape) > 0)

    def zone_ious(self, masks):
        """On a photo of one colour: how well each mask matches an area with a colour of its own."""
        screen = self._screenshot()
        return [
            own_colour_iou(screen, self._placed(mask.astype(np.uint8), screen.shape) > 0) for mask in masks
        ]

    def picture_error(self, pixels):
        """The median difference between the screen and the RGB picture that it should show, from 0 to 255."""
        screen = self._screenshot()
        covered = self._placed(np.ones(pixels.shape[:2], np.uint8), screen.shape).astype(bool)
        return np.median(cv2.absdiff(screen, self._placed(pixels, screen.shape))[covered])

    def next_outline(self):
        """Go on to the outline report's next region, which may be on another photo."""
        self.page.locator("[data-cy=viewport-action-arrows-right]").click()

    def load_outlines(self, series_uid):
        """Have OHIF take an outline report over, which it offers if that spans series."""
        self.show(series_uid)
        self.page.locator("[data-cy=yes-hydrate-btn]").click()
        self.page.wait_for_function("services.measurementService.getMeasurements().length")

    def outline_labels(self):
        # On a busy machine OHIF may load an outline and not draw it until something else is drawn.
        self.page.wait_for_function(
            f"document.querySelector('svg.svg-layer text') || void {VIEWPORT}?.render()", polling=500
        )
        labels = self.page.locator("svg.svg-layer text")
        labels.first.wait_for()
        return [" ".join(label.split()) for label in labels.all_text_contents()]

    def outline_iou(self, mask):
        """How well the insides of the outlines on screen match `mask` with its holes filled, from 0 to 1."""
        mask = binary_fill_holes(mask)
        self.outline_labels()
        paths = self.page.locator("svg.svg-layer polyline, svg.svg-layer path")
        inside = np.zeros(mask.shape, np.uint8)
        to_image = cv2.invertAffineTransform(self._image_to_screen())
        for path in paths.evaluate_all(
            "all => all.map(e => e.getAttribute('points') ?? e.getAttribute('d'))"
        ):
            points = np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", path), float).reshape(-1, 1, 2) - 0.5
            cv2.fillPoly(inside, [cv2.transform(points, to_image).round().astype(np.int32)], 1)
        return iou(inside, mask)

    def ruler_label(self):
        """Draw a line with the length tool, as a user would, and read what OHIF makes of it."""
        self.page.locator("[data-cy=Length], [data-cy=MeasurementTools-split-button-primary]").first.click()
        box = self.page.locator("[data-viewportid]").bounding_box()
        for offset in (0, 80):
            self.page.mouse.click(box["x"] + box["width"] / 2 + offset, box["y"] + box["height"] / 2)
        return self.outline_labels()[0]

    def report_text(self, series_uid):
        self.show(series_uid)
        pane = self.page.locator("[data-cy=viewport-pane]").filter(has_text="Limits of use")
        return pane.inner_text()

    def pdf(self, series_uid):
        """What OHIF hands to the browser's own PDF viewer."""
        self.show(series_uid)
        embedded = self.page.locator("object[type='application/pdf'][data]")
        fetched = "async it => [...new Uint8Array(await (await fetch(it.data)).arrayBuffer())]"
        return bytes(embedded.evaluate(fetched))

    def _placed(self, image, screen_shape):
        return cv2.warpAffine(image, self._image_to_screen(), screen_shape[1::-1], flags=cv2.INTER_NEAREST)

    def _image_to_screen(self):
        """The affine map from the photo's (column, row) to a pixel of the viewport."""
        corners = self.page.evaluate(f"""() => {{
            const viewport = {VIEWPORT}, image = viewport.getImageData().imageData;
            return [[0, 0, 0], [100, 0, 0], [0, 100, 0]].map(
                index => viewport.worldToCanvas(image.indexToWorld(index)));
        }}""")
        origin, right, down = np.array(corners) - 0.5
        return np.column_stack([(right - origin) / 100, (down - origin) / 100, origin])

    def _show_masks(self, visible):
        self.page.evaluate(
            f"""visible => {{
                {VIEWPORT}.getActors().slice(1).forEach(entry => entry.actor.setVisibility(visible));
            }}""",
            visible,
        )

    def _screenshot(self):
        self.page.evaluate(f"""async () => {{
            {VIEWPORT}.render();  // in the next animation frame
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
        }}""")
        viewport = self.page.locator("[data-viewportid]").bounding_box()
        png = self.page.screenshot(clip=viewport, style=WITHOUT_CONTROLS)
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB)


class _Site(SimpleHTTPRequestHandler):
    """OHIF's files and Orthanc's DICOMweb on one origin. OHIF's own config names public servers."""

    def __init__(self, orthanc_port, *arguments):
        self._orthanc_port = orthanc_port
        with suppress(ConnectionError):  # the browser drops requests when it leaves a page
            super().__init__(*arguments, directory=DIST)

    def do_GET(self):
        if self.path.startswith("/dicom-web/"):
            self._ask_orthanc()
        elif self.path.startswith("/app-config.js"):
            self._answer(200, "text/javascript", f"window.config = {json.dumps(APP_CONFIG)};".encode())
        else:
            if not Path(self.translate_path(self.path)).is_file():
                self.path = "/index.html"
            super().do_GET()

    def log_message(self, *_):
        pass

    def _ask_orthanc(self):
        orthanc = http.client.HTTPConnection("127.0.0.1", self._orthanc_port, timeout=60)
        # Orthanc builds its bulk data links from Host, so they lead back through here.
        orthanc.request("GET", self.path, headers={name: self.headers[name] for name in ("Host", "Accept")})
        response = orthanc.getresponse()
        self._answer(response.status, response.getheader("Content-Type", "text/plain"), response.read())
        orthanc.close()

    def _answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
