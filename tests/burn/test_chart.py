import pytest
from pydantic import ValidationError

from burnnode.burn.assessment import Assessment
from burnnode.burn.chart import REGIONS, Chart
from burnnode.burn.depths import Depth

SCALD = Chart(
    burnt={
        "head-front": {Depth.SUPERFICIAL_PARTIAL: 50, Depth.SUPERFICIAL: 50},
        "left-thigh-front": {Depth.FULL: 100},
        "trunk-back": {Depth.UNKNOWN: 10},
    }
)


@pytest.mark.parametrize("age", [0, 1, 4, 5, 9, 10, 14, 15, 17, 18, 90])
def test_regions_make_the_whole_body_at_every_age(age):
    assert sum(region.percent_of_body(age) for region in REGIONS.values()) == 100


@pytest.mark.parametrize(
    ("age", "tbsa"), [(0, 8.8), (1, 8.8), (5, 8.55), (10, 8.3), (17, 8.05), (18, 7.8), (80, 7.8)]
)
def test_total_counts_all_but_superficial_burns(age, tbsa):
    assert SCALD.tbsa(age) == pytest.approx(tbsa)


def test_region_cannot_exceed_itself():
    with pytest.raises(ValidationError, match="Left hand, back is 110% burnt"):
        Chart(burnt={"left-hand-back": {Depth.FULL: 60, Depth.SUPERFICIAL: 50}})


def test_with_no_age_there_is_no_total():
    assessment = Assessment(chart=SCALD, inhalation_injury=True)
    assert (assessment.tbsa, assessment.by_depth, assessment.revised_baux) == (None, {}, None)


@pytest.mark.parametrize(
    ("age", "inhaled", "score"), [(40, True, 64.8), (40, False, 47.8), (40, None, None), (17, True, None)]
)
def test_revised_baux_needs_an_adult_whose_inhalation_status_was_stated(age, inhaled, score):
    assessment = Assessment(chart=SCALD, age_years=age, inhalation_injury=inhaled)
    assert assessment.revised_baux == pytest.approx(score)
