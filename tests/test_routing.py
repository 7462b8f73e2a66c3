import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import Dataset, uid

from burnnode.config import Rule
from burnnode.routing import Router

SC, ENDOSCOPIC = uid.SecondaryCaptureImageStorage, uid.VLEndoscopicImageStorage
WARD_RULE = Rule(match={"calling_ae": "WARD*", "Modality": "XC"}, analyzers=("bam", "tensor"))


def route(rules=(), called="BURNNODE", calling="PACS", chosen=(), shows=None, **attributes):
    header = Dataset()
    header.update({"SOPClassUID": SC, "PhotometricInterpretation": "RGB", "Rows": 8} | attributes)
    router = Router("BURNNODE", rules, {"bam", "dense", "inhalation", "tensor"}, lambda: "dense")
    return router.route(header, called, calling, chosen, shows)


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


@pytest.mark.parametrize(
    ("attributes", "analyzers"),
    [
        ({"SOPClassUID": uid.CTImageStorage, "Modality": "CT"}, ()),
        ({"SOPClassUID": uid.UltrasoundImageStorage, "Modality": "ES"}, ()),
        ({"Modality": "CT"}, ()),
        ({"Modality": "us "}, ()),
        ({"Modality": "DOC"}, ()),
        ({"Modality": "OT", "PhotometricInterpretation": "MONOCHROME2"}, ()),
        ({"SOPClassUID": uid.VLPhotographicImageStorage}, ("dense",)),
        ({"Modality": "XC"}, ("dense",)),
        ({"Modality": "DMS"}, ("dense",)),
        ({"Modality": "ES"}, ("inhalation",)),
        ({"SOPClassUID": uid.VideoEndoscopicImageStorage, "Modality": "XC"}, ("inhalation",)),
    ],
)
@pytest.mark.parametrize("shows", [None, "photo", "bronchoscopy"])
def test_class_and_modality_come_before_words_and_pixels(attributes, analyzers, shows):
    chosen = route(shows=shows, StudyDescription="Bronchiectasis, bronchoscopy", **attributes)
    assert (chosen.analyzers, chosen.by_pixels) == (analyzers, False)


SKIN, AIRWAY, NOWHERE = (("dense",), "photo"), (("inhalation",), "bronchoscopy"), ((), "photo")


@pytest.mark.parametrize(
    ("words", "guess", "if_endoscopic"),
    [
        ({}, SKIN, NOWHERE),
        ({"StudyDescription": "Burns and airway"}, SKIN, AIRWAY),
        ({"StudyDescription": "Burns and airway", "BodyPartExamined": "TRACHEA"}, AIRWAY, AIRWAY),
        ({"StudyDescription": "Bronchoscopy after burns"}, AIRWAY, AIRWAY),
        ({"StudyDescription": "Bronchoscopy", "SeriesDescription": "Facial burn"}, SKIN, AIRWAY),
    ],
)
@pytest.mark.parametrize("modality", ["", "OT", "PHOTO"])
def test_ambiguous_capture_is_settled_by_what_it_shows(words, guess, if_endoscopic, modality):
    routes = [route(shows=shows, Modality=modality, **words) for shows in (None, "photo", "bronchoscopy")]
    assert [(it.analyzers, it.kind) for it in routes] == [guess, SKIN, if_endoscopic]
    assert [it.by_pixels for it in routes] == [True, False, False]


@pytest.mark.parametrize(
    "decided", [{"chosen": ("bam",)}, {"called": "BAM"}, {"rules": [Rule(match={}, analyzers=("bam",))]}]
)
@pytest.mark.parametrize("modality", ["OT", "CT"])
def test_choice_title_and_rule_come_before_class_and_pixels(decided, modality):
    for shows in None, "bronchoscopy":
        chosen = route(shows=shows, Modality=modality, **decided)
        assert (chosen.analyzers, chosen.by_pixels) == (("bam",), False)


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
