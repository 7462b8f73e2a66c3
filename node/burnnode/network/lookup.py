"""Looking patients up by C-FIND, in each PACS and on the Modality Worklist, while a person waits."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from pydicom import Dataset, uid
from pynetdicom import build_context

from burnnode.config import Config, Destination, Peer, Worklist
from burnnode.dicom.attributes import items, text
from burnnode.dicom.days import parse_day
from burnnode.dicom.patient import KEYWORDS, SEXES, Demographics
from burnnode.dicom.spelling import typed_words, typos
from burnnode.dicom.visit import Order, is_birth_date
from burnnode.network.query import FIND, identifier_of, meaning_of, require
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import association_with

WORKLIST_FIND = uid.UID("1.2.840.10008.5.1.4.31")
ON_WORKLIST = "the worklist"
SECONDS = 4
MAX_ANSWERS = 1000
ORDER_KEYS = ("AccessionNumber", "StudyInstanceUID", "RequestedProcedureDescription")
DAY, STEP = "ScheduledProcedureStepStartDate", "ScheduledProcedureStepDescription"

Query = dict[str, str]


@dataclass(frozen=True)
class PatientEntry:
    """A patient as one source states them."""

    patient: Demographics
    source: str
    order: Order = field(default_factory=Order)


@dataclass
class Answers:
    """A peer may ignore a key, so `entries` can hold anyone. `problems` are by source."""

    entries: list[PatientEntry] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)


def sources(config: Config) -> dict[Peer, str]:
    named: dict[Peer, str] = {config.worklist: ON_WORKLIST} if config.worklist else {}
    return named | {
        it: it.name for it in config.destinations if isinstance(it, Destination) and it.look_up_patients
    }


def by_words(typed: str) -> list[Query]:
    """For an id, an accession number or the start of a family name, which may be typed first or last.

    A PACS may heed accents, so a name is also asked for with anything in place of its vowels.
    """
    words = typed_words(typed)
    queries = [{"PatientID": _literal(it)} for it in dict.fromkeys([typed, *words]) if 0 < len(it) <= 64]
    if 0 < len(typed) <= 16:
        queries.append({"AccessionNumber": _literal(typed)})
    for word in dict.fromkeys(words[:1] + words[-1:]):
        queries += _by_name(word)
    for word in dict.fromkeys(words[:1] + words[-1:]):
        if word.isascii() and word.isalpha() and len(word) >= 5:  # a shorter one would then fit too many
            queries += _by_name(re.sub("(?<=.)[aeiou]", "*", word.lower()), is_pattern=True)
    return queries


def by_likeness(patient: Demographics) -> list[Query]:
    """For the patient's id, and for the same person under another."""
    same_person: list[Query] = [{"PatientBirthDate": patient.birth_date}] if patient.birth_date else []
    family_name = patient.name.split("^")[0]
    return [{"PatientID": _literal(patient.patient_id)}, *(same_person or _by_name(family_name))]


def by_typos(patient_id: str) -> list[Query]:
    patterns = dict.fromkeys("?".join(map(_literal, pieces)) for pieces in typos(patient_id))
    return [{"PatientID": it} for it in patterns if it.strip("? ") and len(it) <= 64]


def _by_name(start: str, is_pattern: bool = False) -> list[Query]:
    """Matching may heed case. A name in another script may follow its Latin spelling (PS3.5 6.2.1.2)."""
    if not (any(map(str.isalpha, start)) and len(start) <= 30):
        return []
    start = start if is_pattern else _literal(start)
    cases = dict.fromkeys([start, start.title(), start.capitalize(), start.upper()])
    return [{"PatientName": f"{'' if it.isascii() else '*'}{it}*"} for it in cases]


def _literal(typed: str) -> str:
    """C-FIND has no escape, so a character with a meaning there is asked for as any one character."""
    return "".join("?" if it in "*\\" or it < " " else it for it in typed)


def ask(config: Config, queries: Sequence[Query], deadline: float | None = None) -> Answers:
    """Ask all sources at once, and the worklist for today's orders too. Waits until the deadline at most."""
    deadline = deadline or time.monotonic() + SECONDS
    inquiries = [
        _Inquiry(peer, name, config.node.ae_title, queries, deadline)
        for peer, name in sources(config).items()
    ]
    for inquiry in inquiries:
        inquiry.start()
    answers = Answers()
    for inquiry in inquiries:
        inquiry.join(deadline - time.monotonic())
        if inquiry.problem:
            answers.problems[inquiry.source] = inquiry.problem
        answers.entries += dict.fromkeys(inquiry.entries.copy())
    return answers


class _Inquiry(threading.Thread):
    """Nobody waits for it past the deadline. It ends at its next answer, or at a time-out."""

    def __init__(
        self, peer: Peer, source: str, calling_ae: str, queries: Sequence[Query], deadline: float
    ) -> None:
        super().__init__(name="lookup", daemon=True)
        self.source, self._peer, self._calling_ae, self._deadline = source, peer, calling_ae, deadline
        self.entries: list[PatientEntry] = []
        self.problem: str | None = f"it did not answer within {SECONDS} seconds"
        if isinstance(peer, Worklist):
            self._model = WORKLIST_FIND
            self._identifiers = [_on_worklist(peer, it) for it in queries]
            self._identifiers.append(_on_worklist(peer, {}, f"{date.today():%Y%m%d}"))
        else:
            self._model = FIND
            self._identifiers = [identifier_of(_wanted("AccessionNumber") | it) for it in queries]

    def run(self) -> None:
        try:
            if not self._identifiers or self._finish():
                self.problem = None
        except Unreachable as error:
            self.problem = str(error)

    def _finish(self) -> bool:
        """False if time ran out."""
        with association_with(self._peer, self._calling_ae, [build_context(self._model)]) as association:
            association.dimse_timeout = 2 * SECONDS
            for identifier in self._identifiers:
                require(association, self._model, self._peer)
                for status, answer in association.send_c_find(identifier, self._model):
                    if time.monotonic() > self._deadline:
                        association.abort()
                        return False
                    if answer is not None:
                        self.entries.append(PatientEntry(_patient(answer), self.source, self._order(answer)))
                    elif status.get("Status") != 0:
                        association.abort()
                        raise Unreachable(meaning_of(status))
                    if len(self.entries) > MAX_ANSWERS:
                        association.abort()
                        raise Unreachable("too many match, so some are left out; search for the id")
        return True

    def _order(self, answer: Dataset) -> Order:
        """A study that a PACS holds is a past one. Its accession number only finds the patient."""
        accession_number, study_uid, description = (text(answer, it) for it in ORDER_KEYS)
        if self._model != WORKLIST_FIND:
            return Order(accession_number)
        step = next(iter(items(answer, "ScheduledProcedureStepSequence")), Dataset())
        description = " ".join((description or text(step, STEP)).replace("\\", " ").split())
        return Order(accession_number, study_uid, description[:64], text(step, DAY))


def _wanted(*keywords: str) -> dict[str, str]:
    return dict.fromkeys([*KEYWORDS, *keywords], "")


def _on_worklist(worklist: Worklist, query: Query, day: str = "") -> Dataset:
    identifier, step = identifier_of(_wanted(*ORDER_KEYS) | query, level=None), Dataset()
    step.Modality, step.ScheduledStationAETitle = worklist.modality, worklist.station or ""
    step.ScheduledProcedureStepStartDate, step.ScheduledProcedureStepDescription = day, ""
    identifier.ScheduledProcedureStepSequence = [step]
    return identifier


def _patient(answer: Dataset) -> Demographics:
    """A birth date or a sex that DICOM does not allow counts as not stated."""
    stated = Demographics.of(answer)
    born = parse_day(stated.birth_date.replace(".", ""))
    return stated._replace(
        birth_date=f"{born:%Y%m%d}" if born and is_birth_date(born.date()) else "",
        sex=stated.sex.upper() if stated.sex.upper() in SEXES else "",
    )
