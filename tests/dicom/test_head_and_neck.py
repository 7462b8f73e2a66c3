import pytest
from pydicom import Dataset

from burnnode.dicom.head_and_neck import names_head_or_neck, states_head_or_neck
from burnnode.dicom.site import PARTS


def test_every_usual_spelling_counts():
    spellings = "HEADNECK,Head & neck,NECKCHEST,L_EAR,LEFTEAR,Lips,forehead,Facial,Gesicht,Tête,WHOLEBODY"
    assert [it for it in spellings.split(",") if not names_head_or_neck(it)] == []


def test_no_other_site_counts():
    others = ["HEART", "Anterior surface of thigh", "superficial", "SHIN", "BRONCHUS", ""]
    assert list(filter(names_head_or_neck, [*PARTS, *others])) == ["SCALP", "HEAD", "FACE", "NECK"]


@pytest.mark.parametrize(
    ("value", "scheme", "meaning", "counts"),
    [
        ("89545001", "SCT", "顔", True),
        ("T-D1100", "SRT", "", True),
        ("7", "99WARD", "Left cheek", True),
        ("85562004", "SCT", "Hand", False),
        ("T-NONE", "SRT", "", False),
    ],
)
def test_anatomic_region_counts_by_its_code_or_its_meaning(value, scheme, meaning, counts):
    header, region = Dataset(), Dataset()
    region.CodeValue, region.CodingSchemeDesignator, region.CodeMeaning = value, scheme, meaning
    header.AnatomicRegionSequence = [region]
    assert states_head_or_neck(header) is counts


def test_site_in_a_script_that_is_not_read_may_be_the_face():
    assert [names_head_or_neck(it) for it in ("Лицо", "顔", "Cuisse brûlée")] == [True, True, False]
