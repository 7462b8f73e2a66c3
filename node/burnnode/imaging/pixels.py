"""From a DICOM object's pixel data, however it is encoded, to the sRGB frames that analyzers take."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from burnnode.api import Image, Kind, Scale
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.header import UNDEFINED_LENGTH, open_object, require_whole, transfer_syntax
from burnnode.dicom.parser import PIXEL_DATA, Bulk
from burnnode.dicom.spacing import down_and_across, is_calibrated, nominal_spacing
from burnnode.dicom.unreadable import UnreadableImage, refusing
from burnnode.imaging.fragments import Fragments
from burnnode.imaging.limits import MAX_FRAMES, evenly_spread
from burnnode.imaging.stills import Stills

MIN_SHARE_OF_STATED_FRAMES = 0.9  # recorders often estimate the number from the duration


@dataclass(frozen=True, eq=False)
class Frame:
    """`number` counts from 1 as DICOM does, and is None if the object has only this frame.

    `aspect` is a pixel's width over its height, as viewers show it.
    """

    number: int | None
    image: Image
    aspect: float = 1.0


def read_frames(path: Path, kind: Kind = "photo") -> Iterator[Frame]:
    """Decode one frame at a time: all of them, or a sample from all along a long object.

    Raises `UnreadableImage`. EXIF rotation is ignored, because viewers lay masks on the stored grid.
    """
    with open_object(path) as (header, bulk), refusing("the pixel data"):
        require_whole(header, bulk)
        if bulk is None or bulk.tag != PIXEL_DATA:
            raise UnreadableImage("the object is not a picture: it has no pixel data")
        syntax = transfer_syntax(header)
        if syntax in uid.MPEGTransferSyntaxes:
            yield from _video_frames(header, bulk, kind)
            return
        stills = Stills(header, bulk, syntax)
        scale, aspect = _calibrated_scale(header), _aspect(header)
        for index, pixels in stills.decode(_sample(stills.count)):
            yield Frame(index + 1 if stills.count > 1 else None, Image(pixels, kind, scale), aspect)


def read_frame(path: Path, number: int | None, kind: Kind = "photo") -> Frame:
    """One of those that `read_frames` gives; the first if there is no number."""
    for frame in read_frames(path, kind):
        if number in (None, frame.number or 1):
            return frame
    raise UnreadableImage(f"frame {number} is not among those that are analyzed in this object")


def plain_jpeg(path: Path) -> bytes | None:
    """See `Stills.plain_jpeg`. Raises `UnreadableImage`."""
    with open_object(path) as (header, bulk), refusing("the pixel data"):
        require_whole(header, bulk)
        syntax = transfer_syntax(header)
        if bulk is None or syntax in uid.MPEGTransferSyntaxes:
            return None
        return Stills(header, bulk, syntax).plain_jpeg()


def _sample(count: int) -> list[int]:
    if count > MAX_FRAMES:
        raise UnreadableImage(f"the object has {count:,} frames, past the limit of {MAX_FRAMES:,}; split it")
    return evenly_spread(count)


def _video_frames(header: Dataset, bulk: Bulk, kind: Kind) -> Iterator[Frame]:
    from burnnode.imaging.video import Video  # loads OpenCV, which most stills do without

    if bulk.length != UNDEFINED_LENGTH:
        raise UnreadableImage("the pixel data is not encoded as video, as the file states")
    video = Video.open(BufferedReader(Fragments(bulk.stream), 1 << 18))
    for index, pixels in video.sample():
        yield Frame(index + 1 if video.count > 1 else None, Image(pixels, kind), video.aspect)
    stated = whole_number(header, "NumberOfFrames")
    if video.count < MIN_SHARE_OF_STATED_FRAMES * stated:
        raise UnreadableImage(
            f"the video holds {video.count:,} of the {stated:,} frames that its header states"
        )


def _calibrated_scale(header: Dataset) -> Scale | None:
    if not (is_calibrated(header) and (spacing := down_and_across(header, "PixelSpacing"))):
        return None
    return Scale(np.diag([*spacing[::-1], 1.0]), "calibrated pixel spacing")


def _aspect(header: Dataset) -> float:
    down, across = nominal_spacing(header)
    return across / down
