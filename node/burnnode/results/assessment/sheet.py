"""An A4 sheet to draw on, in millimetres from its top left corner, that becomes both a PDF and pixels."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Literal

import numpy as np
from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.image import BboxImage
from matplotlib.patches import Patch, Polygon
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, BboxTransformFrom, TransformedBbox
from noto_cjk_sans_jp_regular import FONT_PATH

from burnnode.api import Pixels

WIDTH, HEIGHT = 210, 297
LEFT, RIGHT = 12, 198
DPI = 150
MM_PER_INCH = 25.4
MM_PER_POINT = MM_PER_INCH / 72
MIN_POINTS = 6
GREY = "0.33"
UNPRINTABLE = "\N{REPLACEMENT CHARACTER}"

# DejaVu comes with matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew.
_FAMILIES = ["DejaVu Sans", "Noto Sans CJK JP"]
_STYLE = {"text.parse_math": False, "text.hinting": "no_hinting", "hatch.linewidth": 0.4}


@contextmanager
def new_sheet() -> Iterator[Sheet]:
    """Draw and render within this, whatever style a plugin or a matplotlibrc has set."""
    with style.context(["default", _STYLE]):
        yield Sheet()


class Sheet:
    def __init__(self) -> None:
        self._figure = Figure((WIDTH / MM_PER_INCH, HEIGHT / MM_PER_INCH), DPI)
        self.millimetres = BboxTransformFrom(Bbox([[0, HEIGHT], [WIDTH, 0]])) + self._figure.transFigure
        self.lacks_letters = False

    def text(
        self,
        x: float,
        baseline: float,
        words: str,
        points: float,
        width: float = RIGHT - LEFT,
        *,
        bold: bool = False,
        colour: str = "black",
        align: Literal["left", "center", "right"] = "left",
    ) -> None:
        """One line, made smaller and then cut short until it fits `width`."""
        weight, letters = ("bold" if bold else "normal"), _letters(bold)
        words = " ".join(unicodedata.normalize("NFC", words).split())
        words = "".join(it if ord(it) in letters else UNPRINTABLE for it in words)
        self.lacks_letters |= UNPRINTABLE in words
        font = FontProperties(family=_FAMILIES, weight=weight, size=points)
        if (natural := _width(words, font)) > width:
            font.set_size(max(MIN_POINTS, points * width / natural))
            if font.get_size() == MIN_POINTS and _width(words, font) > width:
                fit = bisect_right(range(len(words)), width, key=lambda n: _width(f"{words[:n]}…", font))
                words = f"{words[: fit - 1]}…"
        self._figure.text(x, baseline, words, font=font, color=colour, ha=align, transform=self.millimetres)

    def add(self, patch: Patch) -> Patch:
        patch.set_transform(self.millimetres)
        self._figure.add_artist(patch)
        return patch

    def rule(self, y: float, left: float = LEFT) -> None:
        self.add(Polygon([(left, y), (RIGHT, y)], closed=False, edgecolor="0.6", linewidth=0.5))

    def picture(self, x: float, y: float, width: float, height: float, pixels: Pixels) -> None:
        box = TransformedBbox(Bbox.from_bounds(x, y, width, height), self.millimetres)
        self._figure.add_artist(BboxImage(box, data=pixels))

    def render(self, title: str) -> tuple[bytes, Pixels]:
        pdf = BytesIO()
        self._figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"Title": title, "Creator": "burnnode"})
        canvas = FigureCanvasAgg(self._figure)
        canvas.draw()
        return pdf.getvalue(), np.ascontiguousarray(np.asarray(canvas.buffer_rgba())[..., :3])


@cache
def _letters(bold: bool) -> frozenset[int]:
    """Registers the CJK font, whose one weight serves as both, and gives the characters that can be set."""
    weight = "bold" if bold else "normal"
    font_manager.fontManager.ttflist.append(FontEntry(str(FONT_PATH), name=_FAMILIES[1], weight=weight))
    paths = [font_manager.findfont(FontProperties(family=[family], weight=weight)) for family in _FAMILIES]
    return frozenset(code for path in paths for code in font_manager.get_font(path).get_charmap())


def _width(words: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(words, font, ismath=False)[0] * MM_PER_POINT
