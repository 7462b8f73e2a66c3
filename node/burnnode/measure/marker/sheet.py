"""The sheet of markers to print and cut out."""

import textwrap
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from burnnode.measure.marker.tags import CELLS, SIDES_MM, pattern
from burnnode.measure.shapes import SAME_PLANE

# Within what printers can reach on both A4 and Letter, so that neither has a reason to shrink the page.
WIDTH_MM, HEIGHT_MM = 190, 255
DOTS_PER_MM = 24  # every cell is a whole number of dots
MARGIN_MM, LABEL_MM = 5, 4
CHECK_LINE_MM = 150

INSTRUCTIONS = [
    f"1. Print at 100% (actual size) on matt paper. If the line below is not {CHECK_LINE_MM} mm long, "
    "do not use the sheet.",
    "2. Cut along the frame, and stick the marker on card so that it stays flat. Use each one once.",
    f"3. Hold the largest marker that fits right beside the wound. {SAME_PLANE}",
    "4. Face the wound squarely, with the whole marker sharp and free of glare.",
]


def write_sheet(path: Path) -> None:
    draw_sheet().save(path, "PDF", resolution=DOTS_PER_MM * 25.4, title="burnnode scale markers")


def draw_sheet() -> Image.Image:
    page = Image.new("1", (WIDTH_MM * DOTS_PER_MM, HEIGHT_MM * DOTS_PER_MM), "white")
    _write(page, MARGIN_MM, MARGIN_MM, "burnnode scale markers. Research use only.", 6)
    lines = [line for step in INSTRUCTIONS for line in textwrap.wrap(step, 112, subsequent_indent="     ")]
    _write(page, MARGIN_MM, 15, "\n".join(lines), 3.4)
    _draw_check_line(page, top=48)
    top = 64.0
    for side in reversed(SIDES_MM):
        tile = _tile(side)
        width = tile.width / DOTS_PER_MM
        for column in range(int((WIDTH_MM - 2 * MARGIN_MM) // width)):
            page.paste(tile, _dots(MARGIN_MM + column * width, top))
        top += tile.height / DOTS_PER_MM + MARGIN_MM
    return page


def _tile(side_mm: int) -> Image.Image:
    """The marker with its white margin and its label, in a frame to cut along."""
    outer = side_mm * (CELLS + 2) / CELLS
    tile = Image.new("1", _dots(outer + 6, outer + 6 + LABEL_MM), "white")
    tile.paste(Image.fromarray(pattern(side_mm)).resize(_dots(outer, outer)), _dots(3, 3))
    _write(tile, 3 + side_mm / CELLS, outer + 4, f"{side_mm} mm", 3)
    ImageDraw.Draw(tile).rectangle((0, 0, tile.width - 1, tile.height - 1), outline="black", width=2)
    return tile


def _draw_check_line(page: Image.Image, top: float) -> None:
    pen = ImageDraw.Draw(page)
    pen.line([_dots(MARGIN_MM, top), _dots(MARGIN_MM + CHECK_LINE_MM, top)], "black", 5)
    for mm in range(0, CHECK_LINE_MM + 1, 10):
        pen.line([_dots(MARGIN_MM + mm, top), _dots(MARGIN_MM + mm, top + 3)], "black", 5)
        _write(page, MARGIN_MM + mm - 0.8, top + 4, f"{mm} mm" if mm == CHECK_LINE_MM else str(mm), 3)


def _write(page: Image.Image, left: float, top: float, words: str, size: float) -> None:
    font = ImageFont.load_default(size * DOTS_PER_MM)
    ImageDraw.Draw(page).text(_dots(left, top), words, "black", font, spacing=1.5 * DOTS_PER_MM)


def _dots(across_mm: float, down_mm: float) -> tuple[int, int]:
    return round(across_mm * DOTS_PER_MM), round(down_mm * DOTS_PER_MM)
