import pytest

from burnnode.config import NodeSettings
from burnnode.records.pseudonyms import pseudonyms
from burnnode.store.database import Store
from tests.support.records import arrive


@pytest.fixture
def named(tmp_path):
    """Adds a study for each (issuer, id, name), and gives the pseudonyms of all so far."""

    def named(*patients):
        for issuer, patient_id, name in patients:
            arrive(store, IssuerOfPatientID=issuer, PatientID=patient_id, PatientName=name)
        return [pseudonym for _, pseudonym in sorted(pseudonyms(store).items())]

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
