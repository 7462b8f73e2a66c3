import pytest

from burnnode.burn.chart import REGIONS
from burnnode.burn.photo_sites import may_show
from burnnode.dicom.site import PARTS


def shown(part, side=""):
    return {key for key, region in REGIONS.items() if may_show(part, side, region)}


@pytest.mark.parametrize("part", PARTS)
def test_every_offered_site_is_on_the_chart(part):
    assert shown(part, "L")


def test_photo_stands_beside_its_own_side_and_view_only():
    assert shown("UPPERARM", "L") == {"left-upper-arm-front", "left-upper-arm-back"}
    assert shown("BUTTOCK", "B") == {"left-buttock-back", "right-buttock-back"}
    assert shown("CHEST", "R") == {"trunk-front"}
    assert shown("") == set()
