"""Bringing colours to sRGB, which is what analyzers are trained on."""

from functools import lru_cache
from io import BytesIO

import numpy as np
import PIL.Image
from PIL import ImageCms

from burnnode.api import Pixels
from burnnode.dicom.header import UnreadableImage

BAND_PIXELS = 1 << 18  # converting in bands keeps the copies in cache, and small


def grey_refusal() -> UnreadableImage:
    return UnreadableImage("the image is grey, and the analyzers need colour; use the colour original")


def to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Convert in place from an ICC profile. With none, or one that is unusable, sRGB is assumed."""
    if transform := _transform(profile) if profile else None:
        for band in bands(pixels):
            band[:] = np.asarray(transform.apply(PIL.Image.fromarray(band)))
    return pixels


def ybr_to_rgb(pixels: Pixels) -> Pixels:
    """Convert in place from full-range YCbCr (PS3.3 C.7.6.3.1.2)."""
    for band in bands(pixels):
        band[:] = np.asarray(PIL.Image.fromarray(band, "YCbCr").convert("RGB"))
    return pixels


def cmyk_to_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    transform = _open_transform(profile, "CMYK") if profile else None
    return transform.apply(picture) if transform else picture.convert("RGB")


def bands(pixels: Pixels) -> list[Pixels]:
    rows = max(1, BAND_PIXELS // pixels.shape[1])
    return [pixels[top : top + rows] for top in range(0, len(pixels), rows)]


@lru_cache(maxsize=4)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None also for the many profiles that are sRGB by another name, which need no work."""
    if transform := _open_transform(profile, "RGB"):
        probe = (np.indices((16, 16, 16)).T.reshape(64, 64, 3) * 17).astype(np.uint8)
        if np.abs(np.asarray(transform.apply(PIL.Image.fromarray(probe)), dtype=int) - probe).max() > 2:
            return transform
    return None


def _open_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
