"""A burn divided into depths, and how to find one of its segments on a viewer's screen."""

import numpy as np
from scipy.ndimage import binary_dilation

import burnnode as bn
from burnnode.burn.depths import Depth
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.seg import write_segs
from burnnode.dicom.source import Source
from burnnode.measure.shapes import area
from burnnode.outcome import Algorithm

DEPTHS = [Depth.SUPERFICIAL, Depth.SUPERFICIAL_PARTIAL, Depth.DEEP_PARTIAL, Depth.FULL]
TILTED = bn.Scale(np.array([[0.2, 0, 0], [0, 0.2, 0], [0, 4e-4, 1]]), "marker")


def zoned_masks(shape):
    """By label: an L-shaped burn, which no flip or turn leaves in place, then its four zones."""
    rows, columns = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    burn = (rows > 0.1) & (rows < 0.85) & (columns > 0.1) & (columns < np.where(rows > 0.5, 0.9, 0.4))
    zone = np.digitize(rows + columns, [0.65, 0.95, 1.3])
    return {bn.BURN: burn} | {depth.label: burn & (zone == n) for n, depth in enumerate(DEPTHS)}


def segs_of(masks, photo, scale=None, geometry="full"):
    """Write the masks beside the photo's file."""
    segments = [bn.Segment(label, mask) for label, mask in masks.items()]
    palette = {bn.BURN: (0, 229, 255)} | {depth.label: depth.colour for depth in DEPTHS}
    source = Source.read(photo)
    provenance = Provenance(Algorithm(name="scripted", version="1"), source.header.SOPInstanceUID)
    areas = {it.label: area(it.mask, scale) for it in segments}
    return write_segs(segments, palette, areas, source, provenance, photo.with_name("seg"), geometry)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def own_colour_iou(screen, expected):
    """How well `expected` matches all that has its colour on screen, apart from a drawn border."""
    coloured = np.abs(screen - np.median(screen[expected], axis=0)).max(axis=2) < 4
    border = binary_dilation(expected, iterations=6) & binary_dilation(~expected, iterations=6)
    return iou(coloured & ~border, expected & ~border)
