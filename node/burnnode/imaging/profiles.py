"""ICC profiles for the colour spaces that files state by name or number."""

import struct
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset

from burnnode.dicom.attributes import items, text

Primaries = tuple[float, ...]  # x and y of white, red, green and blue
Curve = tuple[float, ...]  # g, a, b, c and d of ICC.1's parametric curve of type 3

D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
BT_709 = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
DISPLAY_P3 = (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def gamma(exponent: float) -> Curve:
    return exponent, 1, 0, 0, 0


# The code points of ITU-T H.273. Any other counts as sRGB's, which is also how viewers show BT.709's curve.
CODED_PRIMARIES = {
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *DISPLAY_P3[2:]),
    12: DISPLAY_P3,
}
CODED_CURVES = {4: gamma(2.2), 5: gamma(2.8), 8: gamma(1)}
NAMED_SPACES = {  # PS3.3 C.11.15.1.2
    "ADOBERGB": ((*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), gamma(563 / 256)),
    "DISPLAYP3": (DISPLAY_P3, SRGB_CURVE),
    "ROMMRGB": ((*D50, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), (1.8, 1, 0, 1 / 16, 1 / 32)),
}


def named_profile(name: str) -> bytes | None:
    return make_profile(*NAMED_SPACES[name]) if name in NAMED_SPACES else None


def stated_profile(header: Dataset) -> bytes | None:
    """What a DICOM header says of its colours. Microscopy's classes say it in their optical path."""
    for place in (header, *items(header, "OpticalPathSequence")[:1]):
        if isinstance(profile := place.get("ICCProfile"), bytes) and profile:
            return profile
        if profile := named_profile(text(place, "ColorSpace").upper()):
            return profile
    return None


def to_xyz(primaries: Primaries) -> NDArray[np.float64]:
    """The matrix from linear RGB to XYZ, adapted to D50 as in every ICC profile."""
    points = np.reshape([*D50, *primaries], (5, 2))
    target, white, *colours = np.column_stack([points, 1 - points.sum(axis=1)]) / points[:, 1:]
    unscaled = np.transpose(colours)
    adaptation = np.linalg.solve(BRADFORD, np.diag(BRADFORD @ target / (BRADFORD @ white)) @ BRADFORD)
    return adaptation @ (unscaled * np.linalg.solve(unscaled, white))


@lru_cache(maxsize=8)
def make_profile(primaries: Primaries, curve: Curve) -> bytes:
    """A matrix profile (ICC.1 8.3.3) of the input class, as PS3.3 C.11.15.1.1 asks."""
    tags = {}
    for channel, colour in zip((b"r", b"g", b"b"), to_xyz(primaries).T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed_point(colour)
        tags[channel + b"TRC"] = b"para\0\0\0\0\0\3\0\0" + _fixed_point(curve)
    return _assembled(tags)


def without_words(profile: bytes) -> bytes | None:
    """A matrix profile made anew from its primaries and curves alone. None for any other kind."""
    try:
        count = int.from_bytes(profile[128:132])
        table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
        tags = {name: profile[start : start + size] for name, start, size in table}
        if profile[16:24] != b"RGB XYZ " or any(name[:3] in (b"A2B", b"D2B") for name in tags):
            return None
        names = [channel + kind for channel in (b"r", b"g", b"b") for kind in (b"XYZ", b"TRC")]
        return _assembled({name: _numbers_only(tags[name]) for name in names})
    except struct.error, LookupError:
        return None


def _numbers_only(tag: bytes) -> bytes:
    """Its stated size may leave room for anything else. ICC.1 10.6, 10.18 and 10.31 give the true one."""
    sizes = {b"XYZ ": 12, b"curv": 4 + 2 * int.from_bytes(tag[8:12])}
    size = 4 + 4 * (1, 3, 4, 5, 7)[int.from_bytes(tag[8:10])] if tag[:4] == b"para" else sizes[tag[:4]]
    [numbers] = struct.unpack_from(f"{size}s", tag, 8)
    return bytes(tag[:4] + bytes(4) + numbers + bytes(-size % 4))


def _assembled(colours: dict[bytes, bytes]) -> bytes:
    white = _fixed_point([0.9642, 1, 0.8249])
    words = b"mluc" + struct.pack(">4xII4sII", 1, 12, b"enUS", 16, 28) + "burnnode".encode("utf-16-be")
    tags = {b"desc": words, b"cprt": words, b"wtpt": b"XYZ \0\0\0\0" + white} | colours
    table, end = [], 132 + 12 * len(tags)
    for name, content in tags.items():
        table.append(struct.pack(">4sII", name, end, len(content)))
        end += len(content)
    header = struct.pack(">I4xB3x12s12x4s28x12s48xI", end, 4, b"scnrRGB XYZ ", b"acsp", white, len(tags))
    return b"".join([header, *table, *tags.values()])


def _fixed_point(numbers: Sequence[float]) -> bytes:
    return np.rint(np.multiply(numbers, 0x10000)).astype(">i4").tobytes()
