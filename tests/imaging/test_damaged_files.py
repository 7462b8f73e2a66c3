"""Seeded mutations: a damaged file ends in a refusal or an image, and in nothing else."""

import random
from collections import Counter
from pathlib import Path

import PIL.Image
import pytest

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom.attributes import text
from burnnode.dicom.header import is_own_result, read_whole_header
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.imaging.photo import read_photo
from burnnode.imaging.pixels import read_frames
from burnnode.imaging.wrapping import wrap_photo
from tests.support.encodings import as_display_p3, convert, exif_with
from tests.support.objects import photo_object, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # pytest undoes the filter that header.py sets

PHOTO, PROFILE = as_display_p3(draw_burn(24, 30, 0)[0])
ROUNDS = 250


def mutations(data):
    chance = random.Random(0)
    for _ in range(ROUNDS):
        mutated = bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 8])):
            at = chance.randrange(len(mutated))
            patch = chance.choice([chance.randbytes(1), chance.randbytes(4), b"\xff" * 4, b"\0\0", b""])
            mutated[at : at + (len(patch) or chance.randint(1, 40))] = patch
        yield mutated


def outcomes(path, read):
    counts = Counter()
    for mutated in mutations(path.read_bytes()):
        path.write_bytes(mutated)
        try:
            read(path)
            counts["read"] += 1
        except UnreadableImage:
            counts["refused"] += 1
    return counts


def read_object(path):
    header = read_whole_header(path)
    is_own_result(header)
    for frame in read_frames(path):
        assert frame.image.pixels.shape == (int(text(header, "Rows")), int(text(header, "Columns")), 3)


@pytest.mark.parametrize(
    "command",
    [
        "dcmconv +te -e",
        "dcmconv +ti",
        "dcmconv +tb",
        "dcmconv +td",
        "dcmcjpeg +eb",
        "dcmcjpeg +e1",
        "dcmcjpls",
        "dcmcrle",
        "gdcmconv --j2k",
    ],
)
def test_damaged_object_is_refused_or_read(tmp_path, command):
    path = convert(save(photo_object(PHOTO, ICCProfile=PROFILE), tmp_path / "image.dcm"), command)
    assert outcomes(path, read_object)["refused"] > 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic", ".tiff", ".bmp", ".webp"])
def test_damaged_photo_is_refused_or_read(tmp_path, suffix):
    path = tmp_path / f"photo{suffix}"
    if suffix == ".heic":
        path.write_bytes((Path(__file__).parent / "fixtures" / "synthetic-turned-p3.heic").read_bytes())
    else:
        PIL.Image.fromarray(PHOTO).save(path, exif=exif_with(1), icc_profile=PROFILE)

    def read(path):
        wrapped = wrap_photo(path, Visit.for_test())
        assert read_photo(path).shape == (wrapped.Rows, wrapped.Columns, 3)

    assert outcomes(path, read)["refused"] > 0
