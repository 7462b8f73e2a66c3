import copy
import hashlib

import pytest

from tests.support.console import DAB, analyzed, case_of, console_node, png, signed_in
from tests.support.moody import picture
from tests.support.objects import photo_object, save

GONE = {"PatientID": "TEST-GONE-1", "PatientName": "Testgone^Probe", "PatientBirthDate": "19310203"}


def traces(node, *secrets):
    files = [path for path in node.data_dir.rglob("*") if path.is_file()]
    return [(path.name, it) for path in files for it in secrets if it in path.read_bytes()]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, pacs):
    with console_node(tmp_path_factory.mktemp("erasure"), destinations=[pacs.destination]) as node:
        yield node, signed_in(node)


def test_patient_leaves_no_trace_in_a_running_node(clinic, pacs):
    node, reviewer = clinic
    stays, first, withdrawn = (
        analyzed(node, picture()),
        *(analyzed(node, picture(seed=n), **GONE) for n in (1, 2)),
    )
    assert reviewer.sign_off(first, steps=[DAB], comment="Testgone asked").ok
    reviewer.submit(f"/images/{withdrawn.image}/withdraw", reason="Testgone moved")
    trial = reviewer.submit("/upload", [("photos", ("a.png", png(picture(seed=3))))]).url.rpartition("/")[2]
    assigned = reviewer.submit(f"/studies/{trial}/assign", patient_id=GONE["PatientID"], taken="2024-05-06")
    for study in (first.study, withdrawn.study, assigned.url.rpartition("/")[2]):
        reviewer.settled_page(study)
    node.push(*pacs.of(first.source))
    unrecorded = save(photo_object(picture(seed=4), **GONE), node.folder / "unrecorded")
    digest = hashlib.sha256(unrecorded.read_bytes()).hexdigest()
    (node.data_dir / "files" / digest[:2]).mkdir(exist_ok=True)
    unrecorded.replace(node.data_dir / "files" / digest[:2] / digest)
    secrets = [b"Testgone", b"TEST-GONE", b"19310203", *(picture(seed=n)[40].tobytes() for n in range(1, 5))]

    preview = node.command("erase", "--patient-id", GONE["PatientID"]).stdout
    assert "would erase 4 studies with 3 images" in preview
    assert {secret for _, secret in traces(node, *secrets)} == set(secrets)
    done = node.command("erase", "--patient-id", GONE["PatientID"], "--yes").stdout
    assert f"pacs, study {first.source.StudyInstanceUID}: 2 capture, 2 seg, 2 outline, 2 report" in done

    assert traces(node, *secrets) == []
    assert len(list(node.data_dir.glob("files/*/*"))) == 7
    assert reviewer.listed() == {stays.study}
    assert "patient erased" in node.command("audit").stdout
    assert node.command("erase", "--patient-id", GONE["PatientID"], "--yes").returncode == 1
    assert analyzed(node, picture()).study > int(assigned.url.rpartition("/")[2])
    assert reviewer.sign_off(first).status_code == 404


def test_photo_that_has_moved_on_keeps_its_draft_and_loses_its_first_patient(clinic):
    node, reviewer = clinic
    case = analyzed(node, picture(), PatientID="TEST-LEFT", PatientName="Testleft^Probe")
    assert reviewer.sign_off(case, steps=[DAB], comment="Testleft said so").ok
    right = copy.deepcopy(case.source)
    right.PatientID, right.PatientName = "TEST-KEPT", "Test^Kept"
    node.push(right)
    moved = case_of(node, right, "delivered", "moved")
    assert node.command("erase", "--patient-id", "TEST-LEFT", "--yes").returncode == 0

    assert traces(node, b"Testleft", b"TEST-LEFT") == []
    assert reviewer.sign_off(moved, after=reviewer.last_review(moved)).ok
    signed, original = reviewer.downloads(moved, "seg.dcm")
    assert signed.pixel_array.sum() > original.pixel_array.sum()


@pytest.mark.parametrize(
    ("patient_id", "keyword", "option"),
    [("TEST-TWO", "IssuerOfPatientID", "--issuer"), ("UNKNOWN", "PatientName", "--name")],
)
def test_id_of_two_people_erases_only_the_one_that_is_named(clinic, patient_id, keyword, option):
    node, reviewer = clinic
    _, west = (analyzed(node, picture(), PatientID=patient_id, **{keyword: it}) for it in ("EAST", "WEST"))
    unclear = node.command("erase", "--patient-id", patient_id, "--yes")
    assert (unclear.returncode, option in unclear.stderr) == (1, True)
    assert node.command("erase", "--patient-id", patient_id, option, "EAST", "--yes").returncode == 0
    assert reviewer.listed(q=patient_id) == {west.study}
