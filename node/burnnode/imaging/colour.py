"""Bringing colours to sRGB, which is what analyzers are trained on."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import ImageCms

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.profiles import BT_709, CODED_CURVES, CODED_PRIMARIES, SRGB_CURVE, make_profile, to_xyz

PQ, HLG = 16, 18  # ITU-T H.273
TOLERANCE = 2  # levels of 255
BAND_PIXELS = 1 << 16  # converting in bands keeps the copies in cache, and small
MAX_HEADROOM = 4  # times white; more would cost the shadows their precision

_LEVELS = np.linspace(0, 1, 256)
SRGB_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)

Converter = Callable[[Pixels], Pixels]


def grey_refusal() -> UnreadableImage:
    return UnreadableImage("the image is grey, and the analyzers need colour; use the colour original")


def to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Convert in place from an ICC profile. With none, or one that is unusable, sRGB is assumed."""
    if convert := _converter(profile) if profile else None:
        for band in _bands(pixels):
            band[:] = convert(band)
    return pixels


def is_srgb(profile: bytes | None) -> bool:
    """Whether `to_srgb` would change nothing."""
    return not (profile and _converter(profile))


def coded_to_srgb(pixels: Pixels, primaries_code: int, transfer_code: int) -> Pixels:
    """Convert in place from H.273's code points. HDR's reference white becomes white (ITU-R BT.2408)."""
    primaries = CODED_PRIMARIES.get(primaries_code, BT_709)
    if transfer_code not in (PQ, HLG):
        return to_srgb(pixels, make_profile(primaries, CODED_CURVES.get(transfer_code, SRGB_CURVE)))
    light, white = (_pq_to_nits, 203) if transfer_code == PQ else (_hlg_to_scene, _hlg_to_scene(0.75))
    convert = _by_matrix(light(_LEVELS) / white, np.linalg.solve(to_xyz(BT_709), to_xyz(primaries)))
    for band in _bands(pixels):
        band[:] = convert(band)
    return pixels


def _pq_to_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """ITU-R BT.2100 table 4."""
    root = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)


def _hlg_to_scene(signal: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """ITU-R BT.2100 table 5."""
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.559911) / 0.178833) + 0.284669) / 12)


def ybr_to_rgb(pixels: Pixels) -> Pixels:
    """Convert in place from full-range YCbCr (PS3.3 C.7.6.3.1.2)."""
    for band in _bands(pixels):
        band[:] = np.asarray(PIL.Image.fromarray(band, "YCbCr").convert("RGB"))
    return pixels


def cmyk_to_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    transform = _open_transform(profile, "CMYK") if profile else None
    return transform.apply(picture) if transform else picture.convert("RGB")


def _bands(pixels: Pixels) -> list[Pixels]:
    rows = max(1, BAND_PIXELS // pixels.shape[1])
    return [pixels[top : top + rows] for top in range(0, len(pixels), rows)]


@lru_cache(maxsize=4)
def _converter(profile: bytes) -> Converter | None:
    """The quickest conversion that agrees with Little CMS. None for a profile that is sRGB anyway."""
    if not (transform := _open_transform(profile, "RGB")):
        return None

    def exact(pixels: Pixels) -> Pixels:
        return np.asarray(transform.apply(PIL.Image.fromarray(pixels)))

    probe = (np.indices((16, 16, 16)).T.reshape(64, 64, 3) * 17).astype(np.uint8)
    expected = exact(probe).astype(int)
    if np.abs(expected - probe).max() <= TOLERANCE:
        return None
    quick = _by_primaries(profile)
    return quick if quick and np.abs(expected - quick(probe)).max() <= TOLERANCE else exact


def _by_primaries(profile: bytes) -> Converter | None:
    """Right for a profile that has sRGB's tone curve and other primaries, as phones' Display P3 does."""
    source, target = ImageCms.ImageCmsProfile(BytesIO(profile)).profile, ImageCms.createProfile("sRGB")
    colorants = [[each.red_colorant, each.green_colorant, each.blue_colorant] for each in (target, source)]
    if not all(colorants[1]):
        return None
    matrix = np.linalg.solve(*np.array(colorants)[:, :, 0].transpose(0, 2, 1))
    return _by_matrix(SRGB_LINEAR, matrix)


def _by_matrix(linear: NDArray[np.float64], matrix: NDArray[np.floating]) -> Converter:
    """`linear` is each level's light, with 1 for white. What lies outside sRGB is clipped."""
    import cv2

    headroom = min(linear.max(), MAX_HEADROOM)
    decoding = (np.minimum(linear / headroom, 1) * 0xFFFF).round().astype(np.uint16)
    encoding = np.interp(np.linspace(0, 1, 0x10000), SRGB_LINEAR, np.arange(256)).round().astype(np.uint8)
    matrix = matrix * headroom
    return lambda pixels: encoding.take(
        np.asarray(cv2.transform(cv2.LUT(pixels, decoding), matrix), np.uint16)
    )


def _open_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
