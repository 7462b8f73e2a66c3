import subprocess
import sys
from datetime import date

import numpy as np
import pydicom
import pytest
from matplotlib.text import Text

from burnnode.api import BURN
from burnnode.burn.assessment import Assessment, Measured
from burnnode.burn.chart import Chart
from burnnode.burn.depths import Depth
from burnnode.dicom.site import Site
from burnnode.outcome import Review, Role
from burnnode.results.assessment.contents import AssessmentContents, CitedPhoto
from burnnode.results.assessment.files import write_assessment
from burnnode.results.assessment.sheet import HEIGHT, WIDTH, new_sheet
from burnnode.results.overlay import WOUND_COLOURS
from tests.support import dciodvfy
from tests.support.objects import save
from tests.support.requirements import program
from tests.support.results import Scripted, box, burn, plain_photo, report_lines, run

# 13 x 0.45 + 1.5 + 4.75 x 0.7 = 10.675
ADULT = Assessment(
    chart=Chart(
        burnt={
            "trunk-front": {Depth.SUPERFICIAL: 20, Depth.DEEP_PARTIAL: 45},
            "left-forearm-front": {Depth.FULL: 100},
            "left-thigh-back": {Depth.UNKNOWN: 70},
        }
    ),
    injured_on=date(2024, 5, 2),
    age_years=46,
    weight=Measured(value=81.5, on=date(2024, 5, 3)),
    inhalation_injury=True,
    ais_grade=2,
)
NAME = "Иванов^Ελένη=山田^张=محمد"


def cited(folder, site, **attributes):
    source, outcome = run(Scripted(burn(box())), folder, plain_photo(**attributes))
    segs = [folder / file.name for file in outcome.files if file.role is Role.SEG]
    return CitedPhoto(source=source, site=site, taken="20240503", outcome=outcome, segs=segs)


def sign(folder, assessment=ADULT, name=NAME, **more):
    """The files by role, and the lines that were set on the page."""
    folder.mkdir()
    patient = plain_photo(SpecificCharacterSet="ISO_IR 192", PatientName=name, StudyInstanceUID="1.2.3")
    header = save(patient, folder.with_suffix(".dcm"))
    contents = AssessmentContents(
        assessment=assessment, header=header, signer="Dr $x^$", signed_at=1e9, **more
    )
    page, draw = set(), Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, renderer: (page.add(text.get_text()), draw(text, renderer)))
        files = write_assessment(contents, folder, folder.name)
    return {file.role: folder / file.name for file in files}, page


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    scale = {"PixelSpacing": [2, 2], "PixelSpacingCalibrationType": "GEOMETRY"}
    arm = cited(folder / "arm", Site("FOREARM", "L"), StudyInstanceUID="1.2.3", **scale)
    arm.outcome = arm.outcome.model_copy(update={"review": Review(reviewer="Berg", signed_at=1)})
    return [arm, cited(folder / "chest", Site("CHEST"), StudyInstanceUID="1.2.4")]


@pytest.fixture(scope="module")
def signed(photos, tmp_path_factory):
    return sign(tmp_path_factory.mktemp("signed") / "out", photos=photos, airway_signer="Lind")


def test_report_and_page_state_the_figures_worked_out_by_hand(signed):
    files, page = signed
    assert set(report_lines(files[Role.ASSESSMENT])) >= {
        *("TBSA: 10.68 %", "Revised Baux score: 73.68 points", "Superficial (not counted): 2.6 %"),
        *("Deep partial thickness, of this region: 45 %", "Adds to the TBSA: 5.85 %"),
        *("Body weight: 81.5 kg", "Weight taken on: 3 May 2024"),
        *("Inhalation injury grade: AIS 2 (moderate)", "Graded by: Lind"),
        "Photo: Left forearm, 3 May 2024: Burn 8 cm². Signed by Berg",
        "Photo: Chest, 3 May 2024: Burn (no scale). Not reviewed",
    }
    assert page >= {"10.68% TBSA", "73.68", "AIS 2 (moderate)", "Burn 8 cm², 3 May 2024", "Signed by Dr $x^$"}


def test_the_three_objects_are_valid_and_each_has_a_series(signed):
    paths = [path for role, path in signed[0].items() if role.is_dicom]
    assert [dciodvfy.errors(path) for path in paths] == [[], [], []]
    objects = [pydicom.dcmread(path) for path in paths]
    assert len({it.SeriesInstanceUID for it in objects}) == 3
    assert {(it.StudyInstanceUID, str(it.PatientName)) for it in objects} == {("1.2.3", NAME)}
    html = subprocess.run([program("dsr2html"), paths[0]], capture_output=True, check=True).stdout
    assert b"10.68" in html


def test_report_is_verified_and_lists_photos_under_their_own_study(signed):
    report = pydicom.dcmread(signed[0][Role.ASSESSMENT])
    assert report.VerificationFlag == "VERIFIED"
    assert [it.StudyInstanceUID for it in report.CurrentRequestedProcedureEvidenceSequence] == ["1.2.3"]
    assert [it.StudyInstanceUID for it in report.PertinentOtherEvidenceSequence] == ["1.2.4"]


def test_the_download_is_the_encapsulated_pdf(signed):
    document = pydicom.dcmread(signed[0][Role.SUMMARY_DOC])
    pdf = document.EncapsulatedDocument[: document.EncapsulatedDocumentLength]
    assert pdf == signed[0][Role.SUMMARY_PDF].read_bytes()


def test_capture_shades_the_left_forearm_and_outlines_the_photos(signed):
    pixels = pydicom.dcmread(signed[0][Role.SUMMARY_CAPTURE]).pixel_array
    rows, columns = pixels.shape[:2]
    _, shaded = np.nonzero((pixels[: rows // 2, : columns // 2] == Depth.FULL.colour).all(axis=2))
    assert 0.22 < shaded.min() / columns < shaded.max() / columns < 0.3  # right of the front figure's middle
    assert (np.abs(pixels[rows // 2 :] - np.array(WOUND_COLOURS[BURN])).max(axis=2) < 30).sum() > 200


def test_a_picture_is_not_mirrored():
    picture = np.zeros((40, 40, 3), np.uint8)
    picture[:20, :20] = 255, 0, 0
    with new_sheet() as sheet:
        sheet.picture(0, 0, WIDTH, HEIGHT, picture)
        _, pixels = sheet.render("")
    assert pixels[[99, 99, -99, -99], [99, -99, 99, -99], 0].tolist() == [255, 0, 0, 0]


def test_a_superficial_region_is_not_listed_as_unburnt(tmp_path):
    chart = Chart(burnt={"neck-front": {Depth.SUPERFICIAL: 100}})
    assert "Neck, front: superficial" in sign(tmp_path / "out", Assessment(chart=chart, age_years=30))[1]


def test_a_name_in_several_scripts_is_set_whole(signed):
    assert "Иванов, Ελένη / 山田, 张 / محمد" in signed[1]


@pytest.mark.filterwarnings("error:Glyph")
def test_page_says_when_a_letter_cannot_be_printed(tmp_path):
    _, page = sign(tmp_path / "out", name="สม^" + "W" * 57)
    assert "��, " + "W" * 57 in page
    assert any("Identify the patient by ID and birth date" in line for line in page)


def test_a_revision_without_an_age_cites_its_predecessor_and_has_no_total(signed, tmp_path):
    earlier = signed[0][Role.ASSESSMENT]
    files, page = sign(tmp_path / "out", Assessment(chart=ADULT.chart), predecessors=[earlier])
    [study] = pydicom.dcmread(files[Role.ASSESSMENT]).PredecessorDocumentsSequence
    [reference] = study.ReferencedSeriesSequence[0].ReferencedSOPSequence
    assert reference.ReferencedSOPInstanceUID == pydicom.dcmread(earlier).SOPInstanceUID
    assert dciodvfy.errors(files[Role.ASSESSMENT]) == []
    assert not [line for line in report_lines(files[Role.ASSESSMENT]) if "TBSA" in line or "Baux" in line]
    assert {line for line in page if "%" in line} == {"No %TBSA"}


def test_twenty_photos_leave_no_site_out_and_one_may_be_unreadable(photos, tmp_path):
    (damaged := tmp_path / "damaged.dcm").write_bytes(photos[1].source.read_bytes()[:-500])
    oldest = photos[1].model_copy(update={"taken": "20240501", "source": damaged})
    files, page = sign(tmp_path / "out", photos=[photos[0]] * 19 + [oldest])
    assert page >= {"Photos (8 more not shown)", "Chest", "Cannot be shown."}
    assert sum(line.startswith("Photo: ") for line in report_lines(files[Role.ASSESSMENT])) == 20


def test_asking_for_a_summary_does_not_import_matplotlib():
    check = "import sys, burnnode.runner.pool, burnnode.burn.figure; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
