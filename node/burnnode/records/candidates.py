"""Whom a person may mean: the patients that fit a search, and those that a chosen one could be taken for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session

from burnnode.dicom.patient import Demographics
from burnnode.dicom.spelling import folded, is_typo, typed_words, typos
from burnnode.dicom.visit import Order
from burnnode.network.lookup import ON_WORKLIST, PatientEntry
from burnnode.records.patients import identifies, may_be_one
from burnnode.store.tables import Patient, Study

ON_NODE = "this node"
MAX_KNOWN = 200
MAX_WORDS = 6

# Not a test identity, a cohort's, a placeholder, or a mistake whose photos have all been moved away.
IS_REAL = (Patient.only_in_study == "") & (
    select(Study.id).where(Study.patient_id == Patient.id, Study.is_live, Study.images.any()).exists()
)


def is_real(session: Session, patient_id: int) -> bool:
    return bool(session.scalar(select(Patient.id).where(Patient.id == patient_id, IS_REAL)))


class MatchKind(StrEnum):
    SAME_ID = "same id"
    SAME_PERSON = "same person"
    NEAR_ID = "near id"


@dataclass
class Candidate:
    patient: Demographics
    sources: list[str] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """`chosen` has the gaps filled that its sources can fill. With no source, it is a new patient."""

    chosen: Candidate
    others: list[tuple[MatchKind, Candidate]]

    @property
    def is_in_doubt(self) -> bool:
        return any(kind is not MatchKind.NEAR_ID for kind, _ in self.others)


def known_by_words(session: Session, typed: str) -> list[PatientEntry]:
    words = typed_words(folded(typed))[:MAX_WORDS]
    if not words:
        return []
    has_words = and_(*(Patient.search_text.contains(word, autoescape=True) for word in words))
    return _known(session, Patient.identifier == typed) + _known(session, has_words)


def known_like(session: Session, patient: Demographics) -> list[PatientEntry]:
    """More than `compare` will keep."""
    typed, lowered = patient.patient_id.lower(), func.lower(Patient.identifier)
    patterns = {"_".join(re.sub(r"[/%_]", r"/\g<0>", it) for it in pieces) for pieces in typos(typed)}
    # One typo leaves the start or the end as it is, which is quicker to rule out than all the patterns.
    half = len(typed) // 2
    ends = (typed[: max(half - 1, 0)], typed[half + 1 :])
    is_near = or_(*(Patient.search_text.contains(folded(it), autoescape=True) for it in ends)) & or_(
        *(Patient.identifier.ilike(it, escape="/") for it in patterns)
    )
    conditions = [
        Patient.identifier == patient.patient_id,
        is_near | (func.ltrim(lowered, "0") == typed.lstrip("0")),
    ]
    if patient.birth_date:
        conditions.append(Patient.birth_date == patient.birth_date)
    return [it for condition in conditions for it in _known(session, condition)]


def _known(session: Session, condition: ColumnElement[bool]) -> list[PatientEntry]:
    newest = select(Patient).where(condition, IS_REAL).order_by(Patient.id.desc()).limit(MAX_KNOWN)
    return [PatientEntry(it.demographics, ON_NODE) for it in session.scalars(newest)]


def fitting(typed: str, entries: Iterable[PatientEntry]) -> list[Candidate]:
    """Those that have each word in their name, id or accession number, with the very id first."""
    words = typed_words(folded(typed))
    lines = ((it, folded(" ".join([*it.patient[:3], it.order.accession_number]))) for it in entries)
    found = gathered(it for it, line in lines if all(word in line for word in words))
    return sorted(found, key=lambda it: (it.patient.patient_id != typed, not it.orders))


def near(typed: str, entries: Iterable[PatientEntry]) -> list[Candidate]:
    return gathered(it for it in entries if is_typo(typed, it.patient.patient_id))


def compare(patient: Demographics, entries: Sequence[PatientEntry]) -> Comparison:
    candidates = gathered(entries)
    same = [it for it in candidates if _agree(it.patient, patient)]
    exact = [it for it in same if it.patient.key == patient.key]
    match = next(iter(exact or same)) if len(exact or same) == 1 else None
    if match:
        patient = patient.filled_from(match.patient)
    chosen = Candidate(patient, match.sources, match.orders) if match else Candidate(patient)
    others = [
        (kind, it)
        for kind in MatchKind
        for it in candidates
        if it is not match and _match_kind(patient, it.patient) is kind
    ]
    return Comparison(chosen, others)


def gathered(entries: Iterable[PatientEntry]) -> list[Candidate]:
    """One candidate for the entries that do not contradict each other."""
    by_id: dict[str, list[Candidate]] = {}
    for entry in (it for it in entries if identifies(it.patient.patient_id)):
        namesakes = by_id.setdefault(entry.patient.patient_id, [])
        candidate = next((it for it in namesakes if _agree(it.patient, entry.patient)), None)
        if candidate is None:
            namesakes.append(candidate := Candidate(entry.patient))
        candidate.patient = candidate.patient.filled_from(entry.patient)
        if entry.source not in candidate.sources:
            candidate.sources.append(entry.source)
        if entry.source == ON_WORKLIST and entry.order not in candidate.orders:
            candidate.orders.append(entry.order)
    return [it for namesakes in by_id.values() for it in namesakes]


def _agree(first: Demographics, second: Demographics) -> bool:
    facts = (first.birth_date, second.birth_date), (first.sex, second.sex)
    return may_be_one(first, second) and all(one == other for one, other in facts if one and other)


def _match_kind(patient: Demographics, other: Demographics) -> MatchKind | None:
    if patient.patient_id == other.patient_id:
        return MatchKind.SAME_ID
    words, other_words = ({folded(word) for word in it.name_words} for it in (patient, other))
    shorter, longer = sorted([words, other_words], key=len)
    is_named_alike = bool(shorter) and shorter <= longer
    if is_named_alike and patient.birth_date and patient.birth_date == other.birth_date:
        return MatchKind.SAME_PERSON
    return MatchKind.NEAR_ID if is_typo(patient.patient_id, other.patient_id) else None
