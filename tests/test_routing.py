import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import Dataset, uid

from burnnode.config import Rule
from burnnode.routing import Router

SC, ENDOSCOPIC = uid.SecondaryCaptureImageStorage, uid.VLEndoscopicImageStorage
WARD_RULE = Rule(match={"calling_ae": "WARD*", "Modality": "XC"}, analyzers=("bam", "tensor"))


def route(rules=(), called="BURNNODE", calling="PACS", **attributes):
    header = Dataset()
    header.update({"SOPClassUID": SC, "PhotometricInterpretation": "RGB", "Rows": 8} | attributes)
    router = Router("BURNNODE", rules, {"bam", "dense", "inhalation", "tensor"}, lambda: "dense")
    return router.route(header, called, calling)


@pytest.mark.parametrize(
    ("attributes", "analyzers"),
    [
        ({}, ("dense",)),
        ({"SOPClassUID": uid.VLPhotographicImageStorage, "Modality": "XC"}, ("dense",)),
        ({"BodyPartExamined": "BRONCHUS"}, ("inhalation",)),
        ({"Modality": "ES", "SeriesDescription": "Flexible bronchoscopy"}, ("inhalation",)),
        ({"Modality": "OT", "StudyDescription": "Bronchoskopie"}, ("inhalation",)),
        ({"SOPClassUID": ENDOSCOPIC, "ProtocolName": "upper_airway"}, ("inhalation",)),
        ({"Modality": "XC", "StudyDescription": "Burns and airway"}, ("dense",)),
        ({"StudyDescription": "Neck burn by the tracheostomy"}, ("dense",)),
        ({"Modality": "ES"}, ()),
        ({"SOPClassUID": ENDOSCOPIC, "BodyPartExamined": "COLON"}, ()),
        ({"PhotometricInterpretation": "MONOCHROME2"}, ()),
        ({"SOPClassUID": uid.UltrasoundImageStorage}, ()),
    ],
)
def test_own_title_routes_by_content(attributes, analyzers):
    chosen = route(**attributes)
    assert chosen.analyzers == analyzers
    assert chosen.reason


def test_called_title_picks_its_analyzer():
    assert route(called="TENSOR", Modality="ES").analyzers == ("tensor",)


def test_misspelt_title_is_kept_with_the_reason():
    chosen = route(called="TENSR")
    assert not chosen.analyzers
    assert "TENSR" in chosen.reason


def test_first_matching_rule_wins():
    rules = [WARD_RULE, Rule(match={"Modality": ("XC", "OT")}, analyzers=())]
    assert route(rules, calling="ward7", Modality="XC").analyzers == ("bam", "tensor")
    assert route(rules, Modality="XC").analyzers == ()


def test_what_no_rule_matches_is_routed_as_without_rules():
    assert route([WARD_RULE], BodyPartExamined="TRACHEA").analyzers == ("inhalation",)


@settings(derandomize=True, max_examples=50)
@given(called=st.sampled_from(["BURNNODE", "TENSOR", "X"]), description=st.text(max_size=20))
def test_own_results_go_nowhere_whatever_the_rules(called, description):
    everything = [Rule(match={}, analyzers=("bam",))]
    ours = {
        "Manufacturer": "burnnode",
        "ImageType": ["DERIVED", "SECONDARY"],
        "SeriesDescription": description,
    }
    assert not route(everything, called, **ours).analyzers
