"""`export --dicom`, from a node whose every input names the patient."""

from datetime import date, datetime
from hashlib import sha256
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import get_frame

from burnnode.cli.terminal import TerminalProgress
from burnnode.dicom.seg import read_masks
from burnnode.imaging.pixels import read_frame
from burnnode.records.pseudonyms import Pseudonym
from burnnode.research.deidentified import export_dicom
from burnnode.research.deidentified.pseudonymizer import Pseudonymizer
from burnnode.research.exporting import ExportError
from burnnode.store.tables import Image
from tests.support import dciodvfy
from tests.support.airway import on_screen
from tests.support.cohorts import imported, write_photos
from tests.support.console import ERASE_ALL, REVIEWER, calibrated
from tests.support.encodings import as_display_p3
from tests.support.moody import picture
from tests.support.node import burnnode
from tests.support.objects import photo_object
from tests.support.planting import (
    DAY,
    NAME,
    NUMBER,
    TIME,
    WORDS,
    identity,
    planted,
    planted_jpeg,
    planted_jpeg_2000,
    planted_profile,
    traces,
)
from tests.support.results import lines_of
from tests.support.stepped_node import SteppedNode
from tests.support.videos import encode, video_object

KEPT = ["plain", "jpeg", "padded", "progressive", "j2k", "deep", "leaky", "frames", "video", "later"]
LEFT_OUT = {
    "unreviewed": "not signed off",
    "withdrawn": "withdrawn",
    "tattoo": "marked as identifiable",
    "face": "of the head or neck, and not cleared by a reviewer",
    "annotated": "marked as having burned-in annotation",
}
REMOVED = {"SeriesDescription", "StudyDescription", "ContributionDescription", "TimezoneOffsetFromUTC"}
IDS = {name: number for number, name in enumerate([*KEPT, *LEFT_OUT], 1)}


def sources(folder):
    def named(name, study=1, **attributes):
        return identity(study, IDS[name]) | {"InstanceNumber": IDS[name]} | attributes

    def plain(name, pixels=None, **attributes):
        return planted(photo_object(picture() if pixels is None else pixels, **named(name, **attributes)))

    wide, profile = as_display_p3(picture())
    screen = on_screen(picture())[0]
    clip = encode([screen] * 3, folder / "clip.mp4", "H.264", "-metadata", f"title={WORDS}")
    later = {f"{level}Date": "20230601" for level in ("Study", "Acquisition")}
    return {
        "plain": plain("plain", BodyPartExamined="HAND", ImageLaterality="L", **calibrated(0.5)),
        "jpeg": planted_jpeg(wide, named("jpeg"), icc_profile=planted_profile(profile)),
        "padded": planted_jpeg(picture(), named("padded"), before_end=WORDS.encode()),
        "progressive": planted_jpeg(picture(), named("progressive"), progressive=True),
        "j2k": planted_jpeg_2000(wide, named("j2k", ICCProfile=planted_profile(profile))),
        "deep": plain("deep", picture().astype(np.uint16) * 256 + 7),
        "leaky": plain("leaky"),
        "frames": plain("frames", np.stack([picture(seed=it) for it in range(9, 12)]), study=3),
        "video": planted(video_object(clip, (3, *screen.shape), **named("video", study=4))),
        "later": plain("later", study=2, **later),
        **{name: plain(name) for name in ("unreviewed", "withdrawn", "tattoo")},
        "face": plain("face", BodyPartExamined="FACE"),
        "annotated": plain("annotated", BurnedInAnnotation="YES"),
    }


@pytest.fixture(scope="module")
def node(tmp_path_factory, children):
    folder = tmp_path_factory.mktemp("planted")
    with SteppedNode(folder / "data", *children) as node:
        for name, source in sources(folder).items():
            node.receive(source, NAME, "LEAKY" if name == "leaky" else "MOODY")
        node.work()
        edits = {
            "plain": {
                "steps": [{"tool": "rest", "zone": "full-thickness"}],
                "height_cm": 170,
                "weight_kg": 70,
            },
            "jpeg": {"findings": {"Burn depth": "superficial"}},
            "leaky": {"findings": {"Remark": WORDS}},
            "frames": {"frame": 2},
            "video": {"frame": 2},
        }
        for name in IDS.keys() - {"unreviewed"}:
            node.sign_off(IDS[name], comment=WORDS, **edits.get(name, {}))
        assert node.client.submit(f"/images/{IDS['withdrawn']}/withdraw", reason=WORDS).ok
        assert node.client.submit(f"/images/{IDS['tattoo']}/identifiable", identifiable="true").ok
        yield node


@pytest.fixture(scope="module")
def exported(node, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    summary = export_dicom(node.store, out, TerminalProgress())
    objects = {path: dcmread(path) for path in out.rglob("*.dcm")}
    photos = [it for path, it in objects.items() if "photo" in path.name]
    stills = {it.InstanceNumber: it for it in photos if it.InstanceNumber != 2 or "ICCProfile" in it}
    by_name = {name: stills[IDS[name]] for name in KEPT if name not in ("frames", "video")}
    frames = {"video" if it.Modality == "ES" else "frames": it for it in photos if it not in by_name.values()}
    return SimpleNamespace(out=out, summary=summary, objects=objects, photos=by_name | frames)


def results_on(exported, name, word):
    photo = exported.photos[name].SOPInstanceUID
    return [
        result
        for path, result in exported.objects.items()
        if word in path.name and any(it.value == photo for it in result.iterall() if it.VR == "UI")
    ]


def stored(node, name):
    with node.store.reading() as session:
        image = session.get(Image, IDS[name])
        segs = [file.digest for file in image.revisions[-1].files if file.role == "seg"]
        return node.store.files.path(image.version.digest), list(map(node.store.files.path, segs))


def test_no_byte_or_name_tells_who_the_patient_or_the_reviewer_is(node, exported):
    assert all(traces(stored(node, name)[0].read_bytes()) for name in KEPT)
    paths = [it for it in exported.out.rglob("*") if it.is_file()]
    assert set(paths) == set(exported.objects)
    for path in paths:
        data = str(path.relative_to(exported.out)).encode() + path.read_bytes()
        assert traces(data, REVIEWER, f"{date.today():%Y%m%d}", "20230601") == [], path.name
        assert not any(it.tag.is_private or it.value == TIME for it in exported.objects[path].iterall())


def test_every_object_declares_the_profile_and_is_valid(exported):
    for path, it in exported.objects.items():
        methods = [
            (code.CodingSchemeDesignator, code.CodeValue) for code in it.DeidentificationMethodCodeSequence
        ]
        assert methods == [("DCM", "113100"), ("DCM", "113107"), ("DCM", "113104")]
        assert (it.PatientIdentityRemoved, it.LongitudinalTemporalInformationModified) == ("YES", "MODIFIED")
        assert not REMOVED & {element.keyword for element in it.iterall()}
        assert dciodvfy.errors(path) == [], path.name


def test_it_says_what_it_left_out_and_why(exported):
    assert exported.summary.left_out == {IDS[name]: reason for name, reason in LEFT_OUT.items()}
    assert (exported.summary.photos, exported.summary.unstated) == (len(KEPT), 3)


@pytest.mark.parametrize("name", [it for it in KEPT if it != "video"])
def test_pixels_colours_and_masks_are_the_reviewed_ones(node, exported, name):
    original, segs = stored(node, name)
    before = read_frame(original, 2 if name == "frames" else None).image.pixels
    assert np.array_equal(read_frame(exported.photos[name].filename, None).image.pixels, before)
    [seg] = results_on(exported, name, "seg")
    assert np.array_equal(list(read_masks(seg.filename).values()), list(read_masks(segs[0]).values()))


def test_stored_values_are_not_encoded_again(node, exported):
    jpeg = exported.photos["jpeg"]
    assert jpeg.file_meta.TransferSyntaxUID == uid.JPEGBaseline8Bit
    streams = [get_frame(it.PixelData, 0) for it in (jpeg, dcmread(stored(node, "jpeg")[0]))]
    assert np.array_equal(*(PIL.Image.open(BytesIO(it)) for it in streams))
    for name in ("deep", "j2k"):
        assert np.array_equal(exported.photos[name].pixel_array, dcmread(stored(node, name)[0]).pixel_array)


def test_endoscopy_frame_is_blank_outside_its_field(exported):
    pixels, inside = exported.photos["video"].pixel_array, on_screen(picture())[1]
    assert pixels[inside].any()
    assert not pixels[:, : np.flatnonzero(inside.any(axis=0))[0] - 8].any()


def test_report_keeps_the_figures_and_the_site(exported):
    [report] = results_on(exported, "plain", "report")
    words = "\n".join(lines_of(report))
    [seg] = results_on(exported, "plain", "seg")
    area = seg.SegmentSequence[0].SegmentDescription.split()[1]
    assert f"Left hand: {area} cm²" in words
    assert "superficial; signed off by a reviewer" in words
    assert f"full thickness {area} cm²" in words
    assert "Share of body surface in this view" in words
    assert "Research use only" in words


def test_one_patients_dates_move_together(exported):
    first, later = (exported.photos[name] for name in ("plain", "later"))
    days = [datetime.strptime(it, "%Y%m%d") for it in (DAY, first.StudyDate, later.StudyDate)]
    assert 365 <= (days[0] - days[1]).days <= 3650
    assert (days[2] - days[1]).days == 15
    assert (first.PatientID, first.StudyTime) == (later.PatientID, "130000")
    dates = {
        it.value[:8] for each in exported.objects.values() for it in each.iterall() if it.VR in ("DA", "DT")
    }
    assert dates == {"", first.StudyDate, later.StudyDate}


def test_shift_and_uids_depend_on_the_secret_and_the_patient():
    def pseudonymizer(secret, name):
        return Pseudonymizer(
            lambda *words: sha256(repr([secret, words]).encode()).hexdigest(), Pseudonym(name, name)
        )

    variants = [pseudonymizer(secret, name) for secret in "ab" for name in "xy"]
    assert len({it.shifted(DAY) for it in variants}) == len({it.uid(1) for it in variants}) == 4
    assert [variants[0].shifted(it) for it in ("19700101", "00010101", "20231399", "")] == [""] * 4


def test_second_export_by_the_command_has_the_same_bytes(node, exported, tmp_path):
    (tmp_path / "node.toml").write_text(f'[node]\ndata_dir = "{node.store.folder}"')
    run = burnnode("export", "--dicom", "--out", tmp_path / "again", "--config", tmp_path / "node.toml")
    assert f"Left out, withdrawn: image {IDS['withdrawn']}\n" in run.stdout, run.stderr
    for path in exported.objects:
        assert (tmp_path / "again" / path.relative_to(exported.out)).read_bytes() == path.read_bytes()
    with pytest.raises(ExportError, match="not empty"):
        export_dicom(node.store, exported.out, TerminalProgress())


@pytest.fixture
def empty_node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children) as node:
        yield node


def test_cohort_goes_only_by_name_and_without_its_ids_files_or_columns(empty_node, tmp_path):
    rows = f"image,patient,date,site,note\n{NAME}.png,{NUMBER},2023-05-17,{NAME},{WORDS}\n"
    imported(empty_node, write_photos(tmp_path / NAME, f"{NAME}.png"), rows, NAME)
    empty_node.work()
    empty_node.sign_off(1)

    assert export_dicom(empty_node.store, tmp_path / "ward", TerminalProgress()).photos == 0
    out = tmp_path / "out"
    assert export_dicom(empty_node.store, out, TerminalProgress(), NAME).photos == 1
    found = [traces(str(it.relative_to(out)).encode() + it.read_bytes()) for it in out.rglob("*.dcm")]
    assert found == [[]] * 4


def test_corrections_count_and_a_damaged_photo_stops_no_other(empty_node, tmp_path):
    def exported(name):
        summary = export_dicom(empty_node.store, tmp_path / name, TerminalProgress())
        return summary, [dcmread(it) for it in (tmp_path / name).rglob("*photo.dcm")]

    for seed in (1, 2):
        empty_node.receive(photo_object(picture(seed=seed), StudyDate="00000000"))
        empty_node.work()
        empty_node.sign_off(seed, steps=[ERASE_ALL])
    with empty_node.store.reading() as session:
        empty_node.store.files.path(session.get(Image, 1).version.digest).unlink()
    summary, [before] = exported("before")
    assert summary.left_out == {1: "with a damaged or missing file"}
    assert [error for it in (tmp_path / "before").rglob("*.dcm") for error in dciodvfy.errors(it)] == []

    assert empty_node.client.submit("/images/2/site", part="Knee", taken="2024-03-01").ok
    empty_node.work()
    _, [after] = exported("after")
    assert (after.BodyPartExamined, after.StudyInstanceUID) == ("KNEE", before.StudyInstanceUID)
    assert "AcquisitionDate" not in before
    assert after.AcquisitionDate < "20230303"
    assert after.SOPInstanceUID != before.SOPInstanceUID
