"""The photos on the summary, each with its outlines and a caption."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil

import cv2
import numpy as np

from burnnode.api import Pixels, Segment
from burnnode.burn.cause import LABELS
from burnnode.dicom.seg import read_all_masks
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.pixels import read_frame
from burnnode.results import overlay
from burnnode.results.assessment import wording
from burnnode.results.assessment.contents import CitedPhoto
from burnnode.results.assessment.sheet import DPI, GREY, LEFT, MM_PER_INCH, RIGHT, Sheet

MAX_PHOTOS = 12  # more would be too small to show a wound
MAX_COLUMNS = 6
CAPTION_HEIGHT, GAP = 9.5, 2.5
DECODERS = 4


def draw_photos(sheet: Sheet, photos: Sequence[CitedPhoto], top: float, bottom: float) -> None:
    shown = _chosen(photos)
    more = len(photos) - len(shown)
    sheet.text(LEFT, top, f"Photos ({more} more not shown)" if more else "Photos", 9, bold=True)
    if not shown:
        sheet.text(LEFT, top + 5, "This assessment cites no photo.", 8, colour=GREY)
        return
    sheet.text(RIGHT, top, wording.PHOTO_AREAS, 7, colour=GREY, align="right")
    top += 2.5
    columns, width, height = _grid(len(shown), bottom - top)
    side = round(max(width, height) * DPI / MM_PER_INCH)
    with ThreadPoolExecutor(DECODERS) as threads:
        pictures = list(threads.map(lambda photo: _picture(photo, side), shown))
    for first in range(0, len(shown), columns):
        row = list(zip(shown, pictures, strict=True))[first : first + columns]
        sizes = [_size(picture, width, height) for _, picture in row]
        top += max(tall for _, tall in sizes)
        for column, ((photo, picture), (wide, tall)) in enumerate(zip(row, sizes, strict=True)):
            x = LEFT + column * (width + GAP)
            if picture is None:
                sheet.text(x, top - 1, "Cannot be shown.", 7, width, colour=GREY)
            else:
                sheet.picture(x, top - tall, wide, tall, picture)
            sheet.text(x, top + 3, wording.site(photo), 7, width, bold=True)
            sheet.text(x, top + 5.9, f"{wording.outlined(photo)}, {wording.taken(photo)}", 7, width)
            sheet.text(x, top + 8.8, wording.reviewed(photo), 7, width, colour=GREY)
        top += CAPTION_HEIGHT + GAP


def _chosen(photos: Sequence[CitedPhoto]) -> list[CitedPhoto]:
    """In their order. Every site gets its newest photo in before any gets a second."""
    seen: Counter[Site] = Counter()
    turns = {}
    for index in sorted(range(len(photos)), key=lambda index: photos[index].taken, reverse=True):
        turns[index] = seen[photos[index].site]
        seen[photos[index].site] += 1
    return [photos[index] for index in sorted(sorted(turns, key=turns.__getitem__)[:MAX_PHOTOS])]


def _grid(count: int, room: float) -> tuple[int, float, float]:
    """The columns, and each picture's greatest width and height, that show a 4:3 photo largest."""
    grids = [
        (n, (RIGHT - LEFT + GAP) / n - GAP, (room + GAP) / ceil(count / n) - GAP - CAPTION_HEIGHT)
        for n in range(1, MAX_COLUMNS + 1)
    ]
    return max(grids, key=lambda grid: min(grid[1] / 4, grid[2] / 3))


def _size(picture: Pixels | None, width: float, height: float) -> tuple[float, float]:
    rows, columns = (3, 4) if picture is None else picture.shape[:2]
    zoom = min(width / columns, height / rows)
    return zoom * columns, zoom * rows


def _picture(photo: CitedPhoto, side: int) -> Pixels | None:
    try:
        frame = read_frame(photo.source, photo.frame)
    except UnreadableImage:
        return None
    segments = [Segment(label, mask) for label, mask in read_all_masks(photo.segs).items()]
    picture = overlay.fitted(frame.image.pixels, side, side, frame.aspect)
    # Printed in grey, an outline is as light as skin, so it gets a dark rim.
    outline = overlay.with_segments(np.zeros_like(picture), [it for it in segments if it.label in LABELS])
    picture[cv2.dilate(outline, np.ones((3, 3), np.uint8)).any(axis=2)] = 0
    return overlay.with_segments(picture, segments)
