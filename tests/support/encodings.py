"""One picture in the many forms that senders use, made by DCMTK and GDCM."""

import struct
import subprocess
from io import BytesIO

import numpy as np
import PIL.Image
from pydicom import uid
from pydicom.encaps import encapsulate

from tests.support.objects import photo_object
from tests.support.requirements import program

LOSSLESS = [
    "dcmconv +ti",
    "dcmconv +tb",
    "dcmconv +td",
    "dcmcrle",
    "dcmcjpeg +e1",
    "dcmcjpeg +el +sv 6",
    "dcmcjpeg +e1 +fs 1 -ot",
    "dcmcjpls",
    "dcmcjpls +in",
    "dcmcjpls +il",
    "gdcmconv --jpeg",
    "gdcmconv --jpegls",
    "gdcmconv --j2k",
    "gdcmconv --raw --planar-configuration 1",
]
LOSSY = [
    "dcmcjpeg +eb +q 98",
    "dcmcjpeg +eb +q 98 +cr",
    "dcmcjpeg +eb +q 98 +s4",
    "dcmcjpeg +eb +q 98 +np",
    "dcmcjpeg +eb +q 98 +n1",
    "dcmcjpeg +eb +q 98 +fs 1 -ot",
    "dcmcjpeg +ee +q 98",
    "dcmcjpls +en",
    "gdcmconv --j2k --lossy -q 50 --irreversible",
]

# Each column is a primary in the XYZ of ICC profiles, which is adapted to D50.
DISPLAY_P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])


def convert(path, command):
    name, *arguments = command.split()
    target = path.with_name(f"converted-{path.name}")
    subprocess.run([program(name), *arguments, path, target], check=True, capture_output=True)
    return target


def jpeg_of(pixels, **options):
    stream = BytesIO()
    PIL.Image.fromarray(pixels).save(stream, "JPEG", **{"quality": 98, "subsampling": 0, **options})
    return stream.getvalue()


def jpeg_object(stream, pixels, **attributes):
    """An object that describes `pixels` and holds `stream`, whether or not the two agree."""
    dataset = photo_object(pixels, **{"PhotometricInterpretation": "YBR_FULL_422", **attributes})
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.PixelData = encapsulate([stream])
    return dataset


def exif_with(orientation):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = orientation
    return exif


def dated_photo(pixels, path, time, zone=""):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.IFD.Exif] = {
        PIL.ExifTags.Base.DateTimeOriginal: time,
        PIL.ExifTags.Base.OffsetTimeOriginal: zone,
    }
    PIL.Image.fromarray(pixels).save(path, exif=exif.tobytes())
    return path


def as_display_p3(pixels):
    """The same colours as a phone stores them, and the ICC profile that says so."""
    srgb = pixels / 255
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    linear = (linear @ np.linalg.solve(DISPLAY_P3, SRGB).T).clip(0, 1)
    encoded = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (encoded * 255).round().astype(np.uint8), icc_profile(DISPLAY_P3)


def icc_profile(primaries, gamma=2.4):
    def fixed(*numbers):
        return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)

    white = fixed(0.9642, 1, 0.8249)
    curve = b"para\0\0\0\0\0\3\0\0" + fixed(gamma, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
    for channel, primary in zip([b"r", b"g", b"b"], primaries.T, strict=True):
        tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(*primary), channel + b"TRC": curve}
    table, size = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, size, len(content))
        size += len(content)
    header = struct.pack(">I4x4s12s12x4s28x12s48x", size, b"\4\0\0\0", b"mntrRGB XYZ ", b"acsp", white)
    return header + table + b"".join(tags.values())


def difference(pixels, twin):
    """The mean error in levels, in the worst channel."""
    assert pixels.shape == twin.shape
    return np.abs(pixels.astype(int) - twin).mean(axis=(0, 1)).max()
