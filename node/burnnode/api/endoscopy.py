"""The scope's field of view, without the border and the text that a recorder puts around it.

Soot can be as black as the border. So what is seen gives only the field's outline, and an outline that no
scope has is taken for a field that is partly dark, and is completed.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api.image import Mask, Pixels

GRID_ROWS = 240  # for finding it
BORDER_NOISE = 5  # in grey levels
MIN_BORDER_SHARE = 0.25  # of the frame's rim
LETTER_HEIGHT = 0.07  # of the frame; nothing narrower is part of a field
ASPECTS = (0.72, 1.85)  # from 3:4 to 16:9
MIN_REGULARITY = 0.96
MIN_LEAN = 0.015  # of a part's width
MIN_PIECE = 0.05  # of the largest piece
LETTERING_SIDE = 512  # of a field whose letters have strokes of under 9 pixels

Bytes = NDArray[np.uint8]


def field_of_view(frame: Pixels) -> Mask:
    """On a coarse grid that covers the frame. A frame without a border is all field."""
    return _outline(_unlike_border(_on_grid(frame))).view(np.bool_)


def solid_parts(frame: Pixels) -> Mask:
    """On the same grid, all that is neither border nor text on it, with whatever it encloses."""
    seen = _unlike_border(_on_grid(frame))
    return cv2.fillPoly(np.zeros_like(seen), _solid_contours(seen), (1,)).view(np.bool_)


def without_lettering(pixels: Pixels, inside: Mask) -> Pixels:
    """Paint over text and glints on a cropped field: both are thin and bright, even in green."""
    zoom = max(1, max(inside.shape) / LETTERING_SIDE)
    stroke, margin, reach = (round(side * zoom) | 1 for side in (9, 5, 21))
    green = cv2.extractChannel(pixels, 1)
    marks = (green > 170) & (cv2.morphologyEx(green, cv2.MORPH_TOPHAT, _square(stroke)) > 60)
    covered = (cv2.dilate(marks.view(np.uint8), _square(margin)) > 0) & inside
    clear = (inside & ~covered).view(np.uint8)
    total, count = (
        cv2.boxFilter(it, cv2.CV_32F, (reach, reach)) for it in (pixels * clear[..., None], clear)
    )
    painted = pixels.copy()
    painted[covered] = cv2.mean(pixels, clear)[:3]  # in dense text, no clear pixel is within reach
    covered &= count > 0
    painted[covered] = total[covered] / count[covered, None]
    return painted


def _on_grid(frame: Pixels) -> Pixels:
    rows, columns = frame.shape[:2]
    zoom = min(GRID_ROWS / min(rows, columns), 4 * GRID_ROWS / max(rows, columns))
    size = max(1, round(columns * zoom)), max(1, round(rows * zoom))
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA))


def _unlike_border(frame: Pixels) -> Bytes:
    """A border has one flat colour, which fills much of the frame's rim and is not reddish as tissue is."""
    rim = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]]).astype(int)
    alike = np.abs(rim[::8, None] - rim).max(axis=2) <= BORDER_NOISE
    commonest = alike[alike.sum(axis=1).argmax()]
    colour, spread = np.median(rim[commonest], axis=0), rim[commonest].std(axis=0).max()
    if commonest.mean() < MIN_BORDER_SHARE or spread > BORDER_NOISE / 3 or colour[0] > colour[2] + 3:
        return np.ones(frame.shape[:2], np.uint8)
    return (np.abs(frame - colour.astype(np.int16)).max(axis=2) > BORDER_NOISE).view(np.uint8)


def _solid_contours(seen: Bytes) -> list[NDArray]:
    solid = cv2.morphologyEx(seen, cv2.MORPH_OPEN, _square(int(LETTER_HEIGHT * min(seen.shape)) | 1))
    return list(cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _outline(seen: Bytes) -> Bytes:
    if not (contours := _solid_contours(seen)):
        return np.ones_like(seen)
    largest, *others = sorted(contours, key=cv2.contourArea, reverse=True)
    if not _is_regular(largest, seen):
        # Soot may cut a field in pieces. An inset picture is regular, and is none of them.
        least = MIN_PIECE * cv2.contourArea(largest)
        pieces = [it for it in others if cv2.contourArea(it) > least and not _is_regular(it, seen)]
        outline = _completed(np.concatenate([largest, *pieces]), seen)
    else:
        outline = _filled(cv2.convexHull(largest), seen)
    # The outermost cells are partly border.
    trimmed = cv2.erode(outline, _square(5))
    return np.asarray(trimmed if trimmed.any() else outline)


def _is_regular(contour: NDArray, like: Bytes) -> bool:
    """Circles, octagons and rectangles are convex, and look the same when turned by half."""
    _, _, width, height = cv2.boundingRect(contour)
    whole = _filled(cv2.convexHull(np.concatenate([contour, _turned(contour)])), like)
    regularity = _filled(contour, like).sum() / whole.sum()
    return bool(ASPECTS[0] <= width / height <= ASPECTS[1] and regularity >= MIN_REGULARITY)


def _completed(points: NDArray, like: Bytes) -> Bytes:
    """The likeliest whole field of which these points are a part."""
    part = _filled(cv2.convexHull(points), like)
    if part[[0, 0, -1, -1], [0, -1, 0, -1]].any():
        return np.ones_like(like)
    corner, size = np.reshape(cv2.boundingRect(points), (2, 2))
    room = np.array(like.shape[::-1])
    grown = np.minimum(size.max(), room)
    # A cut circle or octagon is heavier towards the cut. For a rectangle, guess the middle of the frame.
    lean = (np.argwhere(part).mean(axis=0)[::-1] - corner) / (size - 1) - 0.5
    wanted = np.where(np.abs(lean) > MIN_LEAN, (lean > 0) * room, (room - grown) // 2)
    start = np.clip(wanted, corner + size - grown, corner).clip(0, room - grown)
    opposite = (2 * start + grown - 1 - points).astype(np.int32)
    return _filled(cv2.convexHull(np.concatenate([points, opposite])), like)


def _turned(points: NDArray) -> NDArray:
    return points.min(axis=0) + points.max(axis=0) - points


def _filled(contour: NDArray, like: Bytes) -> Bytes:
    return np.asarray(cv2.fillPoly(np.zeros_like(like), [contour], (1,)))


def _square(side: int) -> Bytes:
    return np.ones((side, side), np.uint8)
