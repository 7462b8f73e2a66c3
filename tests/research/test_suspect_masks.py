"""Masks as labelling tools export them."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from burnnode.api import Tissue
from burnnode.demo.synthetic import draw_burn
from burnnode.research.manifest import ManifestError, read_manifest, suspects
from burnnode.research.manifest.mask_check import MaskCheck
from tests.support.requirements import real_data

EXPORTS = Path(__file__).with_name("fixtures")
PHOTO, BURN = draw_burn(120, 160, 0)
PAINT = BURN * np.uint8(255)


def warnings_of(manifest):
    mask_check = MaskCheck()
    for example in read_manifest(manifest):
        mask_check.add(example, example.read_image().pixels, example.read_mask())
    return mask_check.warnings()


def write(folder, *rows, orientation=1):
    """Each row is a photo's name and one of its masks."""
    (exif := PIL.Image.Exif())[0x0112] = orientation
    lines = ["image,mask"]
    for number, (name, mask) in enumerate(rows):
        PIL.Image.fromarray(np.rot90(PHOTO, 2) if orientation == 3 else PHOTO).save(
            folder / f"{name}.jpg", exif=exif
        )
        PIL.Image.fromarray(mask).save(folder / f"{number}.png")
        lines.append(f"{name}.jpg,{number}.png")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize("name", ["mask-tiff", "mask-in-two-files"])
def test_export_is_read_as_the_whole_burn(name):
    [example] = read_manifest(EXPORTS / name)
    burn = np.asarray(PIL.Image.open(EXPORTS / "mask-inverted/mask.png")) == 0
    assert np.array_equal(example.read_mask(), np.where(burn, Tissue.BURN, Tissue.NOT_BURN))
    assert warnings_of(EXPORTS / name) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mask-all-white", suspects.ALL_PAINTED),
        ("mask-inverted", suspects.INVERTED),
        ("mask-instances", suspects.NUMBERED),
        ("mask-turned", suspects.TURNED),
    ],
    ids=range(4),
)
def test_suspect_row_is_named_with_its_cause(name, cause):
    row = f"{EXPORTS / name / 'manifest.csv'}, line 2 (photo.jpg)"
    assert warnings_of(EXPORTS / name) == [f"Suspect mask: {cause}. In {row}."]


def test_upright_mask_of_a_turned_photo_and_an_empty_mask_are_not_suspect(tmp_path):
    assert warnings_of(write(tmp_path, ("a", PAINT), ("b", PAINT * 0), orientation=3)) == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("a", PAINT), ("a", PAINT | np.roll(PAINT, 9))], suspects.OVERLAPPING),
        ([("a", np.tile(np.arange(160, dtype=np.uint8), (120, 1)))], suspects.SHADED),
    ],
    ids=range(2),
)
def test_files_that_are_no_regions_are_suspect(tmp_path, rows, cause):
    [warning] = warnings_of(write(tmp_path, *rows))
    assert cause in warning


def test_only_burn_of_a_photo_is_not_lost_in_silence_among_numbered_burns(tmp_path):
    first = BURN.astype(np.uint8)
    both = first.copy()
    both[:9, :9] = 2
    numbered, lost = warnings_of(write(tmp_path, ("two", both), ("one", first)))
    assert (suspects.NUMBERED in numbered, suspects.ONLY_FIRST in lost) == (True, True)
    assert lost.endswith("line 3 (one.jpg).")


def test_small_numbered_regions_are_not_dropped(tmp_path):
    numbered = BURN * np.uint8(3)
    numbered[:3, :3], numbered[-3:, -3:] = 1, 2
    with pytest.raises(ManifestError, match="regions of 1, 2, 3"):
        warnings_of(write(tmp_path, ("a", numbered)))


def test_region_file_adds_its_burn_to_a_mask_of_three_classes(tmp_path):
    classes, corner = BURN + np.uint8(1), np.zeros_like(PAINT)
    classes[-9:], corner[:9, :9] = 0, 255
    for order in ([classes, corner], [corner, classes]):
        [example] = read_manifest(write(tmp_path, *(("a", mask) for mask in order)))
        assert np.array_equal(example.read_mask(), np.where(corner, Tissue.BURN, classes))


def test_real_masks_are_hardly_ever_suspect():
    warnings = [it for name in ("burn-masks", "other-wounds") for it in warnings_of(real_data(name))]
    assert " ".join(warnings).count(", line ") <= 2
