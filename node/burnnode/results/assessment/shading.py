"""The shaded figures on the summary, and the swatches of their legend."""

from typing import Any

import numpy as np
from matplotlib.patches import Polygon, Rectangle

from burnnode.burn import figure
from burnnode.burn.assessment import Assessment
from burnnode.burn.chart import REGIONS
from burnnode.burn.depths import Depth
from burnnode.results.assessment.sheet import GREY, Sheet
from burnnode.results.overlay import HATCHING

_STROKES = {(0, 1): "-", (1, 0): "|", (1, 1): "/", (1, -1): "\\"}


def draw_figures(sheet: Sheet, assessment: Assessment, left: float, top: float, height: float) -> None:
    zoom = height / figure.HEIGHT
    width = zoom * figure.WIDTH
    corners = {"front": np.array([left, top]), "back": np.array([left + width, top])}
    for key, shape in figure.shapes(assessment.age_years).items():
        points = corners[REGIONS[key].view] + zoom * np.array(shape.points)
        outline = sheet.add(Polygon(points, fill=False, linewidth=0.5, joinstyle="round", zorder=2))
        for depth, start, end in shape.bands(assessment.chart.burnt.get(key, {})):
            band = Rectangle(
                (left, top + zoom * start), 2 * width, zoom * (end - start), linewidth=0, **_fill(depth)
            )
            sheet.add(band).set_clip_path(outline)
    for view, marks in figure.SIDE_MARKS.items():
        for side, point in marks.items():
            x, y = corners[view] + zoom * np.array(point)
            sheet.text(x, y, side, 11, bold=True, align="center")
        x, y = corners[view] + (width / 2, height + 2.5)
        sheet.text(x, y, view.capitalize(), 8, colour=GREY, align="center")


def draw_swatch(sheet: Sheet, depth: Depth, x: float, baseline: float) -> None:
    sheet.add(Rectangle((x, baseline - 3.1), 7, 4.2, linewidth=0.4, **_fill(depth)))


def _fill(depth: Depth) -> dict[str, Any]:
    """Hatched like the zones in the photos, so that one legend serves both, and printed in grey too."""
    hatch = _STROKES[HATCHING[depth]] if depth in HATCHING else "."
    return {"facecolor": np.divide(depth.colour, 255), "edgecolor": "black", "hatch": 4 * hatch}
