"""What a researcher gets: the pixels and areas of masks and outline reports, as dcmqi reads them."""

import numpy as np
import pydicom
import pytest

from burnnode.dicom.seg import read_masks
from burnnode.measure import shapes
from tests.support import dciodvfy, dcmqi
from tests.support.objects import photo_object, save
from tests.support.results import Scripted, box, burn, plain_photo, run
from tests.support.scenes import Scene
from tests.support.zones import TILTED, segs_of, zoned_masks

SIZE = (48, 64)
CALIBRATED = {"PixelSpacing": [0.3, 0.4], "PixelSpacingCalibrationType": "FIDUCIAL"}


def is_called_nominal(seg):
    return "nominal" in pydicom.dcmread(seg).ContentDescription


@pytest.mark.parametrize(("size", "files"), [(SIZE, 1), ((49, 65), 5)])
def test_depth_zones_are_exact_and_split_only_where_a_frame_would_start_within_a_byte(tmp_path, size, files):
    masks = zoned_masks(size)
    segs = segs_of(masks, save(plain_photo(size), tmp_path / "photo.dcm"), TILTED, "measured")

    theirs = {label: segment for seg in segs for label, segment in dcmqi.segments(seg).items()}
    ours = {label: mask for seg in segs for label, mask in read_masks(seg).items()}
    assert list(theirs) == list(ours) == list(masks)
    for label, mask in masks.items():
        assert np.array_equal(theirs[label].mask, mask)
        assert np.array_equal(ours[label], mask)
        assert theirs[label].description == f"Area: {shapes.area(mask, TILTED).value:g} cm2"
    assert theirs["Burn"].square_cm == pytest.approx(shapes.area(masks["Burn"], TILTED).value)

    headers = [pydicom.dcmread(seg) for seg in segs]
    assert len(segs) == files
    assert len({header.SeriesInstanceUID for header in headers}) == files
    assert len({header.SeriesDescription[:20] for header in headers}) == files  # series lists show little
    assert dciodvfy.errors(segs[-1]) == []


@pytest.mark.parametrize("geometry", ["full", "measured"])
def test_calibrated_photo_gives_its_area_in_mask_and_outline_report(tmp_path, geometry):
    out = tmp_path / "out"
    run(Scripted(burn(box())), out, plain_photo(**CALIBRATED), seg_geometry=geometry)

    segment = dcmqi.segments(out / "seg.dcm")["Burn"]
    assert segment.spacing == pytest.approx((0.3, 0.4))
    assert segment.square_cm == pytest.approx(0.24)
    assert dcmqi.areas(out / "outline.dcm") == [(0.24, "cm2")]
    assert not is_called_nominal(out / "seg.dcm")


def test_measured_geometry_gives_the_area_that_a_tilted_marker_does(tmp_path):
    scene, out = Scene(tilt=25), tmp_path / "out"
    pixels, wound = scene.photo(), scene.mask()
    run(Scripted(burn(wound)), out, photo_object(pixels), seg_geometry="measured")

    [(reported, unit)] = dcmqi.areas(out / "outline.dcm")
    assert unit == "cm2"
    assert dcmqi.segments(out / "seg.dcm")["Burn"].square_cm == pytest.approx(reported)
    assert not is_called_nominal(out / "seg.dcm")


@pytest.mark.parametrize(("scale", "geometry"), [(None, "measured"), (TILTED, "full")])
def test_spacing_that_is_not_the_scale_is_the_photos_own_and_called_nominal(tmp_path, scale, geometry):
    photo = save(plain_photo(SIZE, PixelSpacing=[0.3, 0.4]), tmp_path / "photo.dcm")
    [seg] = segs_of({"Burn": box(SIZE)}, photo, scale, geometry)

    assert dcmqi.segments(seg)["Burn"].spacing == pytest.approx((0.3, 0.4))
    assert is_called_nominal(seg)
