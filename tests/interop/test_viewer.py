"""What a clinician sees: real photos and their results, from Orthanc, in OHIF."""

import re
import subprocess
from dataclasses import dataclass

import numpy as np
import pydicom
import pytest
from pydicom.uid import generate_uid
from scipy import ndimage

import burnnode as bn
from burnnode.cli.terminal import TerminalProgress
from burnnode.dicom.seg import read_masks
from burnnode.measure.shapes import regions
from burnnode.research.deidentified import export_dicom
from burnnode.results.files import MAX_OUTLINES
from tests.support import dciodvfy, ohif
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object, real_photo, save
from tests.support.orthanc import Orthanc
from tests.support.planting import identity, planted_jpeg
from tests.support.requirements import program
from tests.support.results import Scripted, burn, plain_photo, run
from tests.support.stepped_node import SteppedNode, child_processes
from tests.support.waiting import wait_until
from tests.support.zones import TILTED, segs_of, zoned_masks

SIZES = [(384, 512), (384, 512), (451, 333)]  # the last has a pixel count that is no multiple of 8
RESULTS = 2 * len(SIZES) + 2  # a mask and an overlay each, and the two reports
MILLIMETRES = re.compile(r"\b[mc]m")


@dataclass
class Photo:
    """A photo in the PACS, with the series of the results that refer to it."""

    uid: str
    series: str
    mask: np.ndarray
    seg: str
    overlay: pydicom.Dataset


@dataclass
class Study:
    uid: str
    photos: list[Photo]
    report: str
    outlines: str
    result_files: list


@pytest.fixture(scope="module")
def pacs():
    with Orthanc() as orthanc:
        yield orthanc


@pytest.fixture(scope="module")
def viewer(pacs):
    with ohif.viewer(pacs) as opened:
        yield opened


def bring_to_pacs(photos, pacs, folder):
    """As on a ward: the photos go to the PACS and to the node, which sends its results to the PACS."""
    files = [save(photo, folder / f"{photo.InstanceNumber}.dcm") for photo in photos]
    pacs.upload(*files)
    destination = {"name": "pacs", "ae_title": pacs.aet, "host": "127.0.0.1", "port": pacs.dicom_port}
    with Node(folder, destinations=[destination]) as node:
        subprocess.run(
            [program("storescu"), "-aec", "TENSOR", "127.0.0.1", str(node.port), *files], check=True
        )
        wait_until(lambda: pacs.count(Manufacturer="burnnode") >= RESULTS, explain=lambda: node.log)


@pytest.fixture(scope="module")
def study(pacs, tmp_path_factory):
    """Two photos in one series, and one in another. Their results are read back from the PACS."""
    folder, uid, series = tmp_path_factory.mktemp("study"), generate_uid(), generate_uid()
    photos = [
        photo_object(real_photo(n, size)[0], StudyInstanceUID=uid, SeriesInstanceUID=series, InstanceNumber=n)
        for n, size in enumerate(SIZES, 1)
    ]
    photos[-1].SeriesInstanceUID, photos[-1].SeriesNumber = generate_uid(), 2
    bring_to_pacs(photos, pacs, folder)
    files = pacs.download(folder / "from-pacs", StudyInstanceUID=uid, Manufacturer="burnnode")
    results = [pydicom.dcmread(path) for path in files]

    def about(photo, word):
        [found] = [
            result
            for result in results
            if word in result.SeriesDescription
            and any(e.tag == "ReferencedSOPInstanceUID" and e.value == photo for e in result.iterall())
        ]
        return found

    def described(photo):
        seg, overlay = about(photo.SOPInstanceUID, "mask"), about(photo.SOPInstanceUID, "overlay")
        mask = read_masks(seg.filename)["Burn"]
        return Photo(photo.SOPInstanceUID, photo.SeriesInstanceUID, mask, seg.SeriesInstanceUID, overlay)

    reports = (about(photos[-1].SOPInstanceUID, it).SeriesInstanceUID for it in ("report", "outlines"))
    return Study(uid, list(map(described, photos)), *reports, files)


@pytest.fixture(scope="module")
def opened(viewer, study):
    viewer.open_study(study.uid)
    return viewer


def test_validator_finds_no_error_in_what_the_pacs_holds(study):
    assert len(study.result_files) == RESULTS
    assert [error for path in study.result_files for error in dciodvfy.errors(path)] == []


def test_text_report_reads_with_each_area_and_no_millimetres(opened, study):
    text = opened.report_text(study.report)

    assert "Research use only" in text
    assert "Nobody has said that this wound is a burn" in text
    assert re.findall(r"Burn area: (\d+) pixels", text) == [str(p.mask.sum()) for p in study.photos]
    assert not MILLIMETRES.search(text)
    assert "not supported" not in text
    assert "{" not in text


def test_overlays_show_in_the_order_of_their_photos(opened, study):
    opened.show(study.photos[0].overlay.SeriesInstanceUID)
    for photo in study.photos:
        opened.wait_for_image(photo.overlay.SOPInstanceUID)
        assert opened.picture_error(photo.overlay.pixel_array) < 5
        opened.page.keyboard.press("ArrowDown")


def test_one_outline_report_draws_on_every_photo_of_every_series(viewer, study):
    def regions_shown_on(photo):
        viewer.wait_for_image(photo.uid)
        ours = regions(photo.mask, None, MAX_OUTLINES)
        parts, _ = ndimage.label(photo.mask, np.ones((3, 3)))  # the smallest of which are not drawn
        drawn = np.isin(parts, [parts[int(it.outline[0, 1]), int(it.outline[0, 0])] for it in ours])
        wait_until(lambda: viewer.outline_iou(drawn) > 0.9, explain=lambda: viewer.outline_iou(drawn))
        return ours

    *first_series, last = study.photos
    viewer.open_study(study.uid)
    viewer.show(study.outlines)
    for photo in first_series:
        ours = regions_shown_on(photo)
        assert sorted(viewer.outline_labels()) == sorted(f"Area: {it.area.value}.00 pixels" for it in ours)
        for _ in ours:
            viewer.next_outline()

    viewer.open_study(study.uid)  # any other click has dismissed the offer
    viewer.load_outlines(study.outlines)
    viewer.show(last.series)
    regions_shown_on(last)
    assert not MILLIMETRES.search(" ".join(viewer.outline_labels()))


@pytest.mark.parametrize("index", range(len(SIZES)))
def test_mask_lies_on_its_photo_and_brings_no_millimetres(viewer, study, index):
    photo = study.photos[index]
    viewer.open_study(study.uid)

    viewer.load_mask(photo.seg, photo.uid)
    assert viewer.mask_iou(photo.mask) > 0.99
    assert viewer.ruler_label().endswith(" px")


@pytest.mark.parametrize(("size", "geometry"), [((240, 320), "measured"), ((241, 321), "orientation")])
def test_depth_zones_show_over_their_burn(viewer, pacs, tmp_path, size, geometry):
    masks, photo = zoned_masks(size), plain_photo(size, PixelSpacing=[0.3, 0.4])
    pacs.upload(save(photo, tmp_path / "photo.dcm"))
    last = segs_of(masks, tmp_path / "photo.dcm", TILTED, geometry)[-1]
    pacs.upload(last)

    viewer.open_study(photo.StudyInstanceUID)
    viewer.load_mask(pydicom.dcmread(last).SeriesInstanceUID, photo.SOPInstanceUID)

    held = read_masks(last)
    assert viewer.mask_iou(np.any(list(held.values()), axis=0)) > 0.99
    assert min(viewer.zone_ious(masks[label] for label in held if label != bn.BURN)) > 0.99


def test_results_lie_on_their_frame_of_a_multi_frame_object(viewer, pacs, tmp_path):
    frames, masks = zip(*[real_photo(n, (241, 321)) for n in (1, 2, 3)], strict=True)
    photo, out = photo_object(np.stack(frames)), tmp_path / "out"
    source, _ = run(Scripted(*map(burn, masks)), out, photo, key=photo.SOPInstanceUID)
    pacs.upload(source, *out.glob("*.dcm"))
    second_frame = f"{photo.SOPInstanceUID}/frames/2"

    viewer.open_study(photo.StudyInstanceUID)
    viewer.show(pydicom.dcmread(out / "frame-0002-outline.dcm").SeriesInstanceUID)
    viewer.wait_for_image(second_frame)
    assert viewer.outline_iou(masks[1]) > 0.9
    viewer.load_mask(pydicom.dcmread(out / "frame-0002-seg.dcm").SeriesInstanceUID, second_frame)
    assert viewer.mask_iou(masks[1]) > 0.99
    assert viewer.mask_iou(masks[0]) < 0.5


def test_deidentified_results_lie_on_their_photos(viewer, pacs, tmp_path):
    pictures = [picture(rows=240, columns=320), picture(rows=240, columns=320)[::-1, ::-1]]
    with child_processes(tmp_path / "site") as children, SteppedNode(tmp_path / "data", *children) as node:
        for number, pixels in enumerate(pictures, 1):
            node.receive(planted_jpeg(pixels, identity(1, number) | {"InstanceNumber": number}))
            node.work()
            node.sign_off(number)
        export_dicom(node.store, tmp_path / "out", TerminalProgress())
    pacs.upload(*(tmp_path / "out").rglob("*.dcm"))
    photos, segs, [outlines] = (
        list(map(pydicom.dcmread, (tmp_path / "out").rglob(f"*{word}*.dcm")))
        for word in ("photo", "seg", "outlines")
    )
    first, second = (it.SOPInstanceUID for it in sorted(photos, key=lambda it: it.InstanceNumber))
    [seg] = [it for it in segs if it.SourceImageSequence[0].ReferencedSOPInstanceUID == second]

    viewer.open_study(seg.StudyInstanceUID)
    viewer.load_mask(seg.SeriesInstanceUID, second)
    assert viewer.mask_iou(pictures[1][..., 0] > 200) > 0.95
    viewer.show(outlines.SeriesInstanceUID)
    viewer.wait_for_image(first)
    assert viewer.outline_iou(pictures[0][..., 0] > 200) > 0.9
