import pytest

from burnnode.api import BURN_DEPTH, Declaration
from burnnode.burn.depths import DEPTHS, Depth
from burnnode.dicom import codes
from burnnode.dicom.site import Site


def test_depths_have_their_standard_codes_or_readable_ones():
    def value(name):
        return codes.finding_value(BURN_DEPTH, name, Declaration())[:2]

    assert [value(it) for it in DEPTHS] == [("403190006", "SCT"), ("403191005", "SCT"), ("403192003", "SCT")]
    assert value("deep-partial") == ("DEEP-PARTIAL", "99BURNNODE")
    assert all(codes.segment(it.label, Declaration())[1][:2] == value(it) for it in Depth)
    assert codes.finding_value("Mole depth", "superficial", Declaration())[:2] == (
        "superficial",
        "99BURNNODE",
    )
    assert codes.private("Inhalation injury grade").value == "Inhalation injury grade"


@pytest.mark.parametrize(
    ("part", "side", "words"),
    [
        ("LEG", "L", "Left leg"),
        ("UPPERARM", "R", "Right upper arm"),
        ("HAND", "B", "Hand, both sides"),
        ("CHEST", "", "Chest"),
        ("", "L", "Left side"),
        ("", "", ""),
    ],
)
def test_a_site_is_named_as_a_clinician_says_it(part, side, words):
    assert Site(part, side).words == words
