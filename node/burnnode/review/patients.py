"""Which studies are one person's. In doubt they stay apart: two curves do less harm than a mixed one."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol

# What is typed while nobody knows who the patient is.
_PLACEHOLDER = re.compile(r"unknown|unk|anonymous|anon|anonymi[sz]ed|none|null|noid|na|0*")


class Identified(Protocol):
    """A `Study`, or a row with these of its columns."""

    @property
    def id(self) -> int: ...
    @property
    def patient_id(self) -> str: ...
    @property
    def patient_key(self) -> str: ...
    @property
    def name_key(self) -> str: ...


class Person(NamedTuple):
    """Tells apart those who share a patient id."""

    issuer: str
    name: str


def identifies(patient_id: str) -> bool:
    """False if it is empty or a placeholder, which must not join studies."""
    return not _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", patient_id).casefold())


def people(studies: Collection[Identified]) -> dict[int, Person]:
    """Whose each study is, by its row id, given all the studies of one patient id.

    An upload has no issuer and may have no name. It takes those of the others, where they state only one.
    """
    stated = {it.id: Person(it.patient_key.removesuffix(f"\\{it.patient_id}"), it.name_key) for it in studies}
    issuer, name = _only(it.issuer for it in stated.values()), _only(it.name for it in stated.values())
    return {study: Person(it.issuer or issuer, it.name or name) for study, it in stated.items()}


def _only(values: Iterable[str]) -> str:
    distinct = set(values) - {""}
    return distinct.pop() if len(distinct) == 1 else ""
