"""Names that keep one patient's cases together in exports, and tell nothing about the patient."""

import hmac
import json
import secrets
from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import select

from burnnode.store.account_tables import PseudonymKey
from burnnode.store.database import Store
from burnnode.store.tables import Patient, Study


class Pseudonym(NamedTuple):
    """`group` holds all who may be one person, so that a misspelt name cannot straddle a training split.

    `person` is the same, with a suffix where the group may hold several people.
    """

    group: str
    person: str


def pseudonyms(store: Store) -> dict[int, Pseudonym]:
    """By the study's row id. They are keyed, as a plain hash of a patient id is undone by trying all ids."""
    with store.writing() as session:
        key = session.scalar(select(PseudonymKey)) or PseudonymKey(secret=secrets.token_hex())
        session.add(key)
    with store.reading() as session:
        studies = session.execute(
            select(Study.id, Study.assigned_to_id, Patient).join(Study.patient).where(Study.images.any())
        ).all()

    def digest(*words: object) -> str:
        return hmac.digest(key.secret.encode(), json.dumps(words).encode(), "sha256").hex()[:12]

    namesakes: defaultdict[str, set[Patient]] = defaultdict(set)
    for _, _, patient in studies:
        namesakes[patient.identifier].add(patient)

    def pseudonym(patient: Patient) -> Pseudonym:
        patient_id, issuer, name = patient.demographics.key
        if study_uid := patient.only_in_study:
            group = f"p-{digest('name', name or study_uid)}"
            stated = f"{issuer}\\{patient_id}" if patient_id else patient.name
            return Pseudonym(group, f"{group}-{digest(study_uid, stated)}")
        group = f"p-{digest('id', patient_id)}"
        return Pseudonym(
            group, f"{group}-{digest(group, [issuer, name])}" if len(namesakes[patient_id]) > 1 else group
        )

    named = {study: pseudonym(patient) for study, _, patient in studies}
    return named | {study: named[assigned] for study, assigned, _ in studies if assigned in named}
