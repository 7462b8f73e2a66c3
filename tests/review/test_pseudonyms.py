import pytest
from pydicom import Dataset

from burnnode.config import NodeSettings
from burnnode.dicom.patient import patient_of
from burnnode.review.pseudonyms import pseudonyms
from burnnode.store.database import Store
from burnnode.store.tables import Study


@pytest.fixture
def named(tmp_path):
    """Adds a study for each (issuer, id, name), and gives the pseudonyms of all so far."""

    def named(*patients):
        with store.writing() as session:
            for issuer, patient_id, name in patients:
                header = Dataset()
                header.IssuerOfPatientID, header.PatientID, header.PatientName = issuer, patient_id, name
                key, name_key = patient_of(header)
                identity = {"patient_key": key, "name_key": name_key, "patient_id": patient_id}
                rest = {"patient_name": name, "date": "", "description": "", "quiet_at": 0, "trial": False}
                session.add(Study(uid=str(next(uids)), **identity, **rest))
        return [pseudonym for _, pseudonym in sorted(pseudonyms(store).items())]

    uids = iter(range(100))
    with Store(NodeSettings(data_dir=tmp_path)) as store:
        yield named


def test_upload_keeps_its_pseudonym_when_the_pacs_sends_an_issuer_and_a_name(named):
    [upload] = named(("", "7", ""))
    assert named(("PACS", "7", "Test^A"), ("", "7", "TEST^a^")) == [upload] * 3


@pytest.mark.parametrize(
    "patients",
    [
        [("", "7", "Test^A"), ("", "7", "Test^B"), ("", "7", "")],
        [("EAST", "7", "Test^A"), ("WEST", "7", "Test^A"), ("", "7", "Test^A")],
        [("", "", "Test^A"), ("", "", "Test^A"), ("", "Unknown", "Test^A")],
    ],
)
def test_those_who_may_be_one_person_share_a_split_but_no_timeline(named, patients):
    groups, persons = zip(*named(*patients), strict=True)
    assert (len(set(groups)), len(set(persons))) == (1, 3)


def test_placeholder_id_joins_nobody(named):
    patients = [("", "UNKNOWN", name) for name in ("Test^A", "Test^B", "", "")]
    assert len({pseudonym.group for pseudonym in named(*patients)}) == 4
