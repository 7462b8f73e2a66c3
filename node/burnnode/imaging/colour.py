"""Bringing colours to sRGB, which is what analyzers are trained on."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO

import numpy as np
import PIL.Image
from PIL import ImageCms

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage

TOLERANCE = 2  # levels of 255
BAND_PIXELS = 1 << 16  # converting in bands keeps the copies in cache, and small

Converter = Callable[[Pixels], Pixels]


def grey_refusal() -> UnreadableImage:
    return UnreadableImage("the image is grey, and the analyzers need colour; use the colour original")


def to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Convert in place from an ICC profile. With none, or one that is unusable, sRGB is assumed."""
    if convert := _converter(profile) if profile else None:
        for band in _bands(pixels):
            band[:] = convert(band)
    return pixels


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
    import cv2

    source, target = ImageCms.ImageCmsProfile(BytesIO(profile)).profile, ImageCms.createProfile("sRGB")
    colorants = [[each.red_colorant, each.green_colorant, each.blue_colorant] for each in (target, source)]
    if not all(colorants[1]):
        return None
    matrix = np.linalg.solve(*np.array(colorants)[:, :, 0].transpose(0, 2, 1))
    levels = np.linspace(0, 1, 256)
    linear = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) * 0xFFFF
    decoding = linear.round().astype(np.uint16)
    encoding = np.interp(np.arange(0x10000), linear, np.arange(256)).round().astype(np.uint8)
    return lambda pixels: encoding.take(
        np.asarray(cv2.transform(cv2.LUT(pixels, decoding), matrix), np.uint16)
    )


def _open_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
