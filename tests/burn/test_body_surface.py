import pytest

from burnnode import Finding
from burnnode.api import BURN_DEPTH
from burnnode.burn.body_surface import Body, NoShare, share

ADULT = Body(170, 70)


def depth(value):
    return [Finding(BURN_DEPTH, value)]


@pytest.mark.parametrize(
    ("body", "square_metres"), [(Body(50, 3.5), 0.224), (Body(110, 20), 0.783), (ADULT, 1.826)]
)
def test_surface_follows_haycock_from_newborn_to_adult(body, square_metres):
    assert body.surface_m2() == pytest.approx(square_metres, abs=0.001)


@pytest.mark.parametrize(
    "value",
    ["partial-thickness", "Full thickness", "superficial partial-thickness", "deep_dermal", "2nd degree"],
)
def test_burn_into_the_dermis_counts(value):
    assert share(365, depth(value), ADULT) == 2.0


@pytest.mark.parametrize(
    ("findings", "body", "reason"),
    [
        (depth("superficial"), ADULT, '"superficial"'),
        (depth("first degree"), ADULT, '"first degree"'),
        (depth("not full-thickness"), ADULT, "only partial- and full-thickness"),
        (depth("indeterminate"), ADULT, "is indeterminate"),
        ([], ADULT, "no depth is stated"),
        (depth("deep"), Body(170, None), "height and weight"),
        (depth("deep"), Body(17000, 70), "170 m is not plausible"),
        (depth("deep"), Body(float("nan"), 70), "not plausible"),
        (depth("deep"), Body(50, 3500), "3500 kg is not plausible"),
        (depth("deep"), Body(170, 7), "at a height of 170 cm"),
        (depth("deep"), Body(30, 0.6), "more than one view can show"),
    ],
)
def test_there_is_no_share_without_a_counted_depth_and_a_plausible_body(findings, body, reason):
    with pytest.raises(NoShare, match=reason):
        share(365, findings, body)
