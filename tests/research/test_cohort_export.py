"""What leaves in a cohort's export and in the ward's, and the case lists that go in."""

import csv
from datetime import date

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

from burnnode.cli.terminal import TerminalProgress
from burnnode.dicom.site import Site
from burnnode.imaging.photo import read_photo
from burnnode.imaging.profiles import CODED_PRIMARIES, SRGB_CURVE, make_profile
from burnnode.research.case_list import find_cases
from burnnode.research.export import export_reviews
from burnnode.research.manifest import ManifestError, read_manifest
from burnnode.research.typed_days import DateOrder, parse
from tests.support.charts import sign_chart
from tests.support.cohorts import imported, write_photos
from tests.support.console import Case
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.stepped_node import SteppedNode, child_processes

ROWS = (
    "image,Patient ID,date,label,Split,Change\n"
    "camera.jpg,SECRET-1,2021-04-13,scald,test,-3.5\n"
    "wide-gamut.jpg,SECRET-2,2021-04-13,flame,,=1+1\n"
    "SECRET-late.png,SECRET-1,2021-04-20,scald,test,NA\n"
)
CHART = {"age": "40", "injured_on": "2021-04-11", "head-front.deep-partial": "50"}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three photos in a cohort, of which two are signed, and a signed live one."""
    folder = tmp_path_factory.mktemp("cohort")
    photos = write_photos(folder / "set", "SECRET-late.png")
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PIL.Image.fromarray(picture()).save(photos / "camera.jpg", comment="SECRET", icc_profile=srgb)
    wide = make_profile(CODED_PRIMARIES[12], SRGB_CURVE)
    PIL.Image.fromarray(picture(rows=150)).save(photos / "wide-gamut.jpg", icc_profile=wide)
    with child_processes(folder / "site") as children, SteppedNode(folder / "data", *children) as node:
        imported(node, photos, ROWS)
        node.work()
        node.receive(photo_object(picture(), PatientID="SECRET-1", StudyDate="20210414"))
        node.work()
        for revision in (1, 2, 4):
            assert node.client.sign_off(Case(None, None, None, revision)).ok
        assert all(sign_chart(node.client, CHART, patient).ok for patient in (1, 3))
        export_reviews(node.store, folder / "ward", TerminalProgress())
        export_reviews(node.store, folder / "pilot", TerminalProgress(), "Pilot")
    return folder


def test_cohorts_table_joins_its_case_list(folder):
    rows = table(folder / "pilot/results.csv")
    assert [[it[name] for name in ("image", "Patient ID", "Change", "day", "reviewed")] for it in rows] == [
        ["camera.jpg", "SECRET-1", "-3.5", "0", "1"],
        ["wide-gamut.jpg", "SECRET-2", "'=1+1", "0", "1"],
        ["SECRET-late.png", "SECRET-1", "NA", "7", "0"],
    ]
    assert [float(it["burn_area_px"]) for it in rows] == [768, 2400, 768]
    [assessed] = table(folder / "pilot/assessments.csv")
    assert [assessed[it] for it in ("patient", "tbsa_percent", "injury_day")] == ["SECRET-1", "1.75", "-2"]


def test_wards_export_has_its_own_rows_under_pseudonyms_and_nothing_of_a_cohort(folder):
    [result], [assessed] = (table(folder / "ward" / it) for it in ("results.csv", "assessments.csv"))
    assert result["patient"] == assessed["patient"] == table(folder / "ward/manifest.csv")[0]["patient"]
    assert (result["image"], result["reviewed"], assessed["injury_day"]) == ("4", "1", "-3")
    for path in (folder / "ward").rglob("*.*"):
        assert not [it for it in (b"SECRET", b"2021", b"scald", b"Reviewer") if it in path.read_bytes()]


def test_train_reads_the_very_pixels_and_the_case_lists_split(folder):
    camera, wide = read_manifest(folder / "pilot")
    assert (camera.path.suffix, wide.path.suffix) == (".jpg", ".png")
    for example in (camera, wide):
        assert np.array_equal(
            example.read_image().pixels, read_photo(folder / "set" / example.columns["file"])
        )
    assert (camera.split, wide.split, camera.columns["listed_label"]) == ("test", None, "scald")
    with PIL.Image.open(camera.path) as image:
        assert image.applist == []


@pytest.mark.parametrize(
    "typed",
    [
        *("2021-04-03", "2021/4/3 14:05", "2021-04-03T14:05:00+01:00", "20210403", "44289", "03/04/2021"),
        *("3.4.21", "3/4/2021 2:05 PM", "03-Apr-21", "3rd April 2021", "April 3, 2021"),
    ],
)
def test_date_is_read_however_it_is_spelt(typed):
    assert parse(typed, DateOrder.DMY) == date(2021, 4, 3)


def listed(tmp_path, rows, order=None):
    write_photos(tmp_path / "set", "ann/IMG_1.png", "bob/IMG_1.png", "bob/IMG_2.png")
    (tmp_path / "list.csv").write_text(rows)
    return find_cases([tmp_path / "set"], tmp_path / "list.csv", order)


@pytest.mark.parametrize(
    ("second", "message"),
    [("05/06/2021", "'03/04/2021' may be 3 April or 4 March"), ("13/04/2021\nx,04/14/2021", "in two orders")],
)
def test_open_order_of_day_and_month_is_refused_with_its_cause(tmp_path, second, message):
    rows = f"file,date\nann/IMG_1.png,03/04/2021\nbob/IMG_1.png,{second}\n"
    with pytest.raises(ManifestError, match=message):
        listed(tmp_path, rows)
    assert listed(tmp_path, rows, DateOrder.MDY)[0][0].case_row.day == date(2021, 3, 4)


def test_rows_find_their_files_and_bad_rows_are_named(tmp_path):
    cases, left_out = listed(
        tmp_path,
        "Filename,Subject,Date,Body part,Laterality\nimg_2,7.0,04/14/2021,Upper arm,Rt\n"
        "C:\\Photos\\ann\\IMG_1.png,unknown,03/04/2021,,\nIMG_1.png,8,,,\nann/IMG_2.png,9,,,\n"
        "bob/IMG_2.png,9,soon,,\nbob/IMG_2.png,9,,hand,up\nbob/IMG_2.png,9,,顔,\n",
    )
    assert [
        (it.path.parent.name, it.case_row.patient, it.case_row.day, it.case_row.site) for it in cases
    ] == [
        ("bob", "7", date(2021, 4, 14), Site("UPPERARM", "R")),
        ("ann", "", date(2021, 3, 4), Site()),
    ]
    causes = [
        "give more of its path",
        "there is no image",
        "is not a date",
        "the side is",
        "Latin letters",
        "has no row",
    ]
    assert all(cause in it.remark for cause, it in zip(causes, left_out, strict=True))


@pytest.mark.parametrize(
    ("typed", "site"),
    [
        ("Left hand/wrist", Site("HAND WRIST", "L")),
        ("volar aspect of the right forearm", Site("FOREARM", "R")),
        ("back of the left and right thighs", Site("", "B")),
        ("chest, shoulder and cheek", Site("HEADNECK")),
    ],
)
def test_site_in_free_text_does_not_keep_its_photo_out(tmp_path, typed, site):
    [case], _ = listed(tmp_path, f"image;site\nIMG_2.png;{typed}\n")
    assert case.case_row.site == site
