import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode.dicom.patient import Demographics
from burnnode.records.patients import may_be_one


def named(name, issuer=""):
    return Demographics("7", issuer, name)


@pytest.mark.parametrize(
    "name", ["TEST^ANN", "Test, Ann", "Test^Ann^Marie", "Test^Ann Marie^^", "Test^Ann=試験^アン", "Test", ""]
)
def test_spelling_or_a_middle_name_makes_no_second_patient(name):
    assert may_be_one(named("Test^Ann"), named(name, "PACS"))


@pytest.mark.parametrize(
    "name", ["Test^Anna^Marie", "Test^Marie^Ann", "Other^Ann^Marie", "Test^Ann^Lou", "Test^A"]
)
def test_another_name_is_another_patient(name):
    assert not may_be_one(named("Test^Ann^Marie"), named(name))


def test_initial_stands_for_a_middle_name_but_another_issuer_is_another_patient():
    assert may_be_one(named("Test^Ann^M."), named("Test^Ann^Marie"))
    assert not may_be_one(named("Test^Ann", "EAST"), named("Test^Ann", "WEST"))


@settings(derandomize=True, max_examples=200)
@given(*[st.builds(named, st.text("ab^ =é", max_size=8), st.sampled_from(["", "E", "W"]))] * 2)
def test_order_of_arrival_does_not_matter(first, second):
    assert may_be_one(first, first)
    assert may_be_one(first, second) == may_be_one(second, first)
