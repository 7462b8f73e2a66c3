"""The two scales of grades, and what a manifest's row says its grade is."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import burnnode as bn

Scale = Literal["degrees", "ais"]

MEANINGS: dict[Scale, dict[str, str]] = {
    "degrees": {
        "1": "under 1 day of mechanical ventilation",
        "2": "1-2 days of mechanical ventilation",
        "3": "3-7 days of mechanical ventilation",
        "4": "8-14 days of mechanical ventilation",
        "5": "15-30 days of mechanical ventilation",
        "6": "over 30 days of mechanical ventilation",
    },
    "ais": {
        "0": "no injury",
        "1": "mild injury",
        "2": "moderate injury",
        "3": "severe injury",
        "4": "massive injury",
    },
}
LAST_DAYS = (2, 7, 14, 30)  # of degrees 2 to 5. The paper has day 14 in both 4 and 5
DAYS_COLUMN = "ventilation_days"
SCALE_COLUMN = "scale"
SCALE_NAME = re.compile(r"\b(ais|degree)", re.IGNORECASE)
NAMES: dict[Scale, str] = {"ais": "an AIS grade", "degrees": "a degree, which stands for days of ventilation"}
DAYS = re.compile(r"(\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(?:d|days?)?", re.IGNORECASE)


def explanation(scale: Scale, grade: str) -> str:
    name = f"Degree {grade} of 1-6" if scale == "degrees" else f"AIS grade {grade} of 0-4"
    return f"{name} stands for {MEANINGS[scale][grade]}."


def label_of(example: bn.Example) -> str | None:
    """The label, with `Grade 3` as `3`; or else the degree that the days of ventilation make."""
    if example.label:
        return re.sub(r"^(?:(?:ais|degree|grade)[\s_-]*)+(?=\d$)", "", example.label, flags=re.IGNORECASE)
    if not (written := example.columns.get(DAYS_COLUMN)):
        return None
    if not (days := DAYS.fullmatch(unicodedata.normalize("NFKC", written))):
        raise bn.CannotTrain(
            f"{example.path}: {DAYS_COLUMN} is {written!r}; write a number, such as 0.5 or 12"
        )
    return str(degree_of(float(days[1].replace(",", "."))))


def stated_scale(example: bn.Example) -> Scale | None:
    """What the row's `scale` column says, or its label, as in `AIS 2`."""
    column = example.columns.get(SCALE_COLUMN, "")
    if column and not SCALE_NAME.search(column):
        raise bn.CannotTrain(f"{example.path}: the scale is {column!r}; write ais or degrees")
    stated = {name.lower() for name in SCALE_NAME.findall(f"{column} {example.label}")}
    if len(stated) > 1:
        raise bn.CannotTrain(f"{example.path}: {example.label!r} is not on its row's scale; mend one of them")
    return ("ais" if "ais" in stated else "degrees") if stated else None


def scale_of(examples: Iterable[bn.Example], required: Scale | None) -> Scale:
    """The one that the rows state, or else `required`. One scale is never taken for the other."""
    stated = {scale: example for example in examples if (scale := stated_scale(example))}
    scale = required or next(iter(stated), "degrees")
    for other, example in stated.items():
        if other != scale:
            whose = "the model's or the option's scale" if required else f"that of {stated[scale].path}"
            raise bn.CannotTrain(
                f"{example.path}: the label is {NAMES[other]}, but {whose} is {scale}. "
                "The two scales cannot be converted; use labels of one"
            )
    return scale


def with_scale(training: bn.Training) -> bn.Training:
    scale = scale_of([*training.examples, *training.validation], training.options.scale)
    return replace(training, options=training.options.model_copy(update={"scale": scale}))


def degree_of(days: float) -> int:
    return 1 if days < 1 else 2 + bisect_left(LAST_DAYS, days)


def grade_of(example: bn.Example, scale: Scale) -> str:
    """Raises `bn.CannotTrain` unless the row has a grade on that scale."""
    if scale == "ais" and not example.label:
        raise bn.CannotTrain(f"{example.path} has no label, and {DAYS_COLUMN} gives no AIS grade; add one")
    if (grade := label_of(example)) is None:
        raise bn.CannotTrain(
            f"{example.path} has neither a label nor {DAYS_COLUMN}; add one, or remove the row"
        )
    if grade not in MEANINGS[scale]:
        expected = (
            "an AIS grade from 0 to 4; for degrees 1 to 6, leave out --option scale=ais or the scale column"
            if scale == "ais"
            else "a degree from 1 to 6; for AIS grades 0 to 4, give --option scale=ais"
        )
        raise bn.CannotTrain(f"{example.path}: the label is {grade!r}, not {expected}")
    return grade
