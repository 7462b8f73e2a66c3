"""Whose each study was. Format 1 had no patients, and worked that out whenever it was asked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_PLACEHOLDER = re.compile(r"unknown|unk|anonymous|anon|anonymi[sz]ed|none|null|noid|na|0*")


class Person(NamedTuple):
    identifier: str
    only_in_study: str
    issuer: str
    name_key: str


def people(studies: Sequence[Any]) -> dict[int, Person]:
    """By study. One with no issuer or no name takes that of its namesakes, if they state only one."""
    namesakes: defaultdict[tuple[str, str], dict[int, tuple[str, str]]] = defaultdict(dict)
    for study in studies:
        is_placeholder = _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", study.patient_id).casefold())
        issuer = study.patient_key.removesuffix(f"\\{study.patient_id}") if study.patient_id else ""
        namesakes[study.patient_id, study.uid if is_placeholder else ""][study.id] = issuer, study.name_key
    found = {}
    for key, stated in namesakes.items():
        only_issuer, only_name = (_only(values) for values in zip(*stated.values(), strict=True))
        for study_id, (issuer, name) in stated.items():
            found[study_id] = Person(*key, issuer or only_issuer, name or only_name)
    return found


def _only(values: Iterable[str]) -> str:
    distinct = set(values) - {""}
    return distinct.pop() if len(distinct) == 1 else ""
