"""Masks and outline reports on the screen of dwv."""

import pytest
from playwright.sync_api import Error

from burnnode.results.contents import Contents, Entry
from burnnode.results.report import write_outline_report
from tests.support import dcmqi, dwv
from tests.support.objects import save
from tests.support.results import Scripted, burn, plain_photo, run
from tests.support.zones import TILTED, segs_of, zoned_masks

SIZE = (240, 320)
BURN = zoned_masks(SIZE)["Burn"]
SPACINGS = [
    {},
    {"PixelSpacing": [0.3, 0.4]},
    {"ImagerPixelSpacing": [0.2, 0.2]},
    {"PixelAspectRatio": [4, 3]},
]


@pytest.fixture(scope="module")
def viewer():
    with dwv.viewer() as opened:
        yield opened


@pytest.mark.parametrize("spacing", SPACINGS, ids=str)
def test_mask_lies_on_a_photo_whose_scale_is_not_in_its_header(viewer, tmp_path, spacing):
    photo = save(plain_photo(SIZE, **spacing), tmp_path / "photo.dcm")
    viewer.open_photo(photo)
    viewer.load(*segs_of({"Burn": BURN}, photo, TILTED))

    assert viewer.mask_iou(BURN) > 0.99


def test_mask_with_another_spacing_than_its_photo_is_refused_and_not_misplaced(viewer, tmp_path):
    photo = save(plain_photo(SIZE), tmp_path / "photo.dcm")
    viewer.open_photo(photo)

    with pytest.raises(Error, match="Incomplete spacing"):
        viewer.load(*segs_of({"Burn": BURN}, photo, TILTED, "measured"))


@pytest.mark.parametrize("size", [SIZE, (241, 321)])
def test_depth_zones_show_over_their_burn(viewer, tmp_path, size):
    masks, photo = zoned_masks(size), save(plain_photo(size), tmp_path / "photo.dcm")
    viewer.open_photo(photo)
    for seg in segs_of(masks, photo):
        viewer.load(seg)

    assert viewer.mask_iou(masks.pop("Burn")) > 0.99
    assert min(viewer.zone_ious(masks.values())) > 0.99


@pytest.mark.parametrize("series", ["1", "112"], ids=["one photo", "three photos in two series"])
def test_outline_report_of_a_study_draws_each_photos_own(viewer, tmp_path, series):
    masks, report = [BURN, BURN[::-1], BURN[:, ::-1]][: len(series)], tmp_path / "outlines.dcm"
    entries = []
    for number, mask in enumerate(masks):
        out = tmp_path / str(number)
        photo = plain_photo(SIZE, StudyInstanceUID="1.2.3", SeriesInstanceUID=f"1.2.3.{series[number]}")
        source, outcome = run(Scripted(burn(mask.copy())), out, photo)
        entries.append(Entry(source=source, outcome=outcome, outlines=[out / "outline.dcm"]))
    write_outline_report(Contents(entries=entries), report, "key")

    for entry, mask in zip(entries, masks, strict=True):
        viewer.open_photo(entry.source)
        viewer.load(report)
        assert viewer.outline_iou(mask) > 0.95
    assert [value for value, _ in dcmqi.areas(report)] == [mask.sum() for mask in masks]
