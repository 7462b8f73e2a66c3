import csv
import io

import numpy as np
import PIL.Image
import pytest

from burnnode.api import Tissue
from burnnode.research.manifest import read_manifest
from tests.support.airway import on_screen
from tests.support.console import DAB, ERASE_ALL, analyzed, analyzed_again
from tests.support.moody import picture

PATIENT = {"PatientID": "TEST-EXPORT-7", "PatientName": "Testexport^Probe"}


@pytest.fixture(scope="module")
def cases(site, reviewer):
    moves = [{"tool": "cluster", "region": 2, "tissue": 0}, {"tool": "cluster", "region": 1, "tissue": 2}]
    zones = [
        DAB | {"points": [[9, 9]], "zone": "deep-partial"},
        {"tool": "rest", "zone": "superficial-partial"},
    ]
    cases = {
        "accepted": analyzed(site, picture(), StudyDate="20240301", **PATIENT),
        "clusters": analyzed(
            site, picture(), "PATCHWORK", StudyDate="20240308", IssuerOfPatientID="PACS", **PATIENT
        ),
        "depth left alone": analyzed(site, picture(), "PATCHWORK"),
        "depth confirmed": analyzed(site, picture(), "PATCHWORK"),
        "unchecked clusters": analyzed(site, picture(), "PATCHWORK"),
        "erased": analyzed(site, picture(), "PATCHWORK"),
        "unreviewed": analyzed(site, picture()),
        "classified later": analyzed(site, picture()),
        "zoned": analyzed(site, picture(), "PATCHWORK"),
        "wound": analyzed(site, picture(), "PATCHWORK"),
        "annotated": analyzed(site, picture(), BurnedInAnnotation="YES"),
        "endoscopy": analyzed(
            site, on_screen(picture())[0], "MOODY", Modality="ES", BurnedInAnnotation="YES"
        ),
    }
    for name, edits in {
        "accepted": {},
        "clusters": {"steps": moves, "tissues_checked": True, "findings": {"Burn depth": "full-thickness"}},
        "unchecked clusters": {"findings": {"Burn depth": "indeterminate"}},
        "depth left alone": {},
        "depth confirmed": {"findings": {"Burn depth": "superficial"}},
        "zoned": {"steps": zones},
        "erased": {"steps": [ERASE_ALL]},
        "classified later": {},
        "annotated": {},
        "endoscopy": {},
        "wound": {"wound_label": "Wound"},
    }.items():
        assert reviewer.sign_off(cases[name], **edits).ok
    for name in ("classified later", "erased"):
        classified = analyzed_again(site, reviewer, cases[name], "classifier")
        assert reviewer.sign_off(classified, findings={"Burn depth": "partial-thickness"}).ok
    return cases


@pytest.fixture(scope="module")
def exported(site, cases, tmp_path_factory):
    out = tmp_path_factory.mktemp("export")
    run = site.command("export", "--out", out)
    assert run.returncode == 0, run.stderr
    return out, run.stdout


@pytest.fixture(scope="module")
def folder(exported):
    return exported[0]


@pytest.fixture(scope="module")
def examples(folder, cases):
    by_file = {it.path.name: it for it in read_manifest(folder)}
    return {name: by_file.get(f"{case.image}.png") for name, case in cases.items()}


def test_depth_is_a_label_only_if_the_reviewer_chose_it(examples, cases, folder):
    assert (examples["depth left alone"].label, examples["depth confirmed"].label) == (None, "superficial")
    rows = csv.DictReader((folder / "results.csv").read_text("utf-8-sig").splitlines())
    depths = {int(it["image"]): (it["burn_depth"], it["unconfirmed_burn_depth"]) for it in rows}
    assert depths[cases["depth left alone"].image] == ("", "superficial")
    assert depths[cases["depth confirmed"].image] == ("superficial", "")


def test_zoned_burn_is_exported_whole_under_a_class_that_is_true_of_it(examples):
    assert np.array_equal(examples["zoned"].read_mask(), examples["unchecked clusters"].read_mask())
    assert examples["zoned"].label == "partial-thickness"


def test_train_reads_the_reviewed_pixels_masks_and_labels(examples):
    assert examples["unreviewed"] is None
    assert np.array_equal(examples["accepted"].read_image().pixels, picture())
    binary = np.where(picture()[..., 0] == 220, Tissue.BURN, Tissue.NOT_BURN)
    assert np.array_equal(examples["accepted"].read_mask(), binary)
    assert examples["clusters"].label == "full-thickness"
    assert examples["unchecked clusters"].label is None


def test_skin_is_told_from_background_only_where_the_reviewer_did(examples):
    def quarters(name):
        return examples[name].read_mask()[::24, ::32].ravel().tolist()

    assert quarters("clusters") == [Tissue.BURN, Tissue.BURN, Tissue.BACKGROUND, Tissue.BACKGROUND]
    assert quarters("unchecked clusters") == [Tissue.BURN, *[Tissue.NOT_BURN] * 3]
    assert (examples["erased"].read_mask() == Tissue.NOT_BURN).all()
    assert examples["erased"].label is None


def test_later_review_of_a_class_adds_its_label_to_the_reviewed_outline(examples):
    assert np.array_equal(examples["classified later"].read_mask(), examples["accepted"].read_mask())
    assert examples["classified later"].label == "partial-thickness"


def test_other_wound_is_not_among_the_burns(folder, cases, examples):
    [wound] = [it for it in read_manifest(folder / "wounds.csv") if it.path.stem == str(cases["wound"].image)]
    assert (examples["wound"], wound.label, (wound.read_mask() == Tissue.BURN).sum()) == (None, None, 768)


def test_patients_are_grouped_and_not_named(folder, cases, examples):
    assert examples["accepted"].patient == examples["clusters"].patient != examples["erased"].patient
    secrets = [*PATIENT.values(), "Testexport", "20240301", cases["accepted"].source.StudyInstanceUID]
    for path in folder.rglob("*.*"):
        assert not [secret for secret in secrets if secret.encode() in path.read_bytes()]
    with PIL.Image.open(examples["accepted"].path) as image:
        assert image.info == {}


def test_burned_in_text_is_blanked_or_else_its_picture_is_held_back(exported, folder, cases, examples):
    assert "Held back: 1 picture marked as having burned-in annotation" in exported[1]
    assert (examples["annotated"], list(folder.rglob(f"{cases['annotated'].image}.png"))) == (None, [])
    frame, inside = examples["endoscopy"].read_image().pixels, on_screen(picture())[1]
    assert not frame[~inside].any()
    assert frame[inside].any(axis=1).mean() > 0.95


def test_measurements_count_days_under_the_same_pseudonym(reviewer, cases, examples):
    table = csv.DictReader(io.StringIO(reviewer.get("/measurements.csv").content.decode("utf-8-sig")))
    rows = [
        row for row in table if row["patient"] == examples["accepted"].patient and row["name"] == "Burn area"
    ]
    areas = [(row["day"], bool(row["review"]), float(row["value"])) for row in rows]
    assert areas == [("0", True, 192), ("7", True, 1536)]


def test_superseded_results_are_in_a_table_of_their_own(folder, cases):
    with (folder / "revisions.csv").open(encoding="utf-8-sig") as file:
        rows = [
            it
            for it in csv.DictReader(file)
            if (it["image"], it["name"]) == (str(cases["clusters"].image), "Burn area")
        ]
    assert [(bool(row["review"]), float(row["value"])) for row in rows] == [(False, 768), (True, 1536)]


@pytest.mark.filterwarnings("ignore:Invalid value for VR CS")
def test_formula_in_a_header_stays_text(site, reviewer):
    analyzed(site, picture(), BodyPartExamined="=1+1;=2+2")
    assert ",'=1+1;'=2+2," in reviewer.get("/measurements.csv").text


def test_folder_with_an_older_export_is_refused(site, folder):
    run = site.command("export", "--out", folder)
    assert run.returncode == 1
    assert "is not empty" in run.stderr
