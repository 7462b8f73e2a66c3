import pytest
from pydicom import Dataset

import burnnode as bn
from burnnode.burn import cautions
from burnnode.burn.cause import Cause, cause_of
from burnnode.outcome import Facts
from tests.support.results import Scripted, box, plain_photo, report_lines, report_on, run

DEPTH = bn.Finding("Burn depth", "partial-thickness", {"superficial": 0.1, "partial-thickness": 0.9})


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        (
            Cause.NAMED_BURN,
            ["SCALD_LT_ARM", "Flame injury", "Chemical", "electrical", "12%TBSA", "Brûlure", "Verbrühung"],
        ),
        (Cause.NAMED_BURN, ["Burns and airway", "Ulcer in an old burn", "Burn or not? Burn clinic, ulcer"]),
        (
            Cause.NAMED_OTHER,
            ["Diabetic foot ulcer", "PRESSURE INJURY", "Surgical wound", "Post-op wound", "Dekubitus"],
        ),
        (Cause.NAMED_OTHER, ["Ulcer, not a burn", "Non-burn: laceration", "Ulcer; heartburn"]),
        (
            Cause.UNKNOWN,
            ["", "Wound photographs", "burnnode test, not a patient", "Burnley clinic", "Frostbite"],
        ),
    ],
)
def test_study_names_a_cause(cause, texts):
    assert {text: cause_of([text], False) for text in texts} == dict.fromkeys(texts, cause)


@pytest.mark.parametrize(
    ("seen", "description", "has_burn", "label", "depth", "note"),
    [
        (bn.BURN, "", False, bn.BURN, "partial thickness, if a burn", cautions.CAUSE_NOT_STATED),
        (bn.BURN, "Scald", False, bn.BURN, "partial-thickness", None),
        (bn.BURN, "Ulcer", False, bn.WOUND, None, cautions.WOUND_BY_STUDY),
        (bn.BURN, "Ulcer", True, bn.BURN, "partial thickness, if a burn", cautions.CAUSE_NOT_STATED),
        (bn.WOUND, "", False, bn.WOUND, None, cautions.WOUND_BY_PIXELS),
        (bn.WOUND, "Scald", False, bn.BURN, "partial-thickness", None),
        (bn.WOUND, "", True, bn.BURN, "partial thickness, if a burn", cautions.CAUSE_NOT_STATED),
    ],
)
def test_outline_is_labelled_by_what_is_known(tmp_path, seen, description, has_burn, label, depth, note):
    analyzer = Scripted(bn.Result([bn.Segment(seen, box())], findings=[DEPTH]))
    photo = plain_photo(StudyDescription=description)
    source, outcome = run(analyzer, tmp_path / "out", photo, facts=Facts(patient_has_burn=has_burn))
    report_on([(source, outcome)], tmp_path / "report.dcm")
    lines = report_lines(tmp_path / "report.dcm")

    assert f"{label} area: 200 pixels" in lines
    assert outcome.findings == ([DEPTH] if depth else [])
    assert [it for it in lines if it.startswith("Burn depth")] == ([f"Burn depth: {depth}"] if depth else [])
    assert [it for it in lines if it.startswith("Comment")][1:] == ([f"Comment: {note}"] if note else [])


def test_cause_is_read_from_the_order_too(tmp_path):
    request = Dataset()
    request.RequestedProcedureDescription = "Venous ulcer"
    analyzer = Scripted(bn.Result([bn.Segment(bn.BURN, box())]))
    _, outcome = run(analyzer, tmp_path / "out", plain_photo(RequestAttributesSequence=[request]))
    assert outcome.frames[0].outlined == [bn.WOUND]
