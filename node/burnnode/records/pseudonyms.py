"""Names that keep one patient's cases together in exports, and tell nothing about the patient."""

import hmac
import json
import secrets
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import select

from burnnode.store.account_tables import PseudonymKey
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.database import Store
from burnnode.store.tables import Image, Patient, Study


class Pseudonym(NamedTuple):
    """`group` holds all who may be one person, so that a misspelt name cannot straddle a training split.

    `person` is the same, with a suffix where the group may hold several people.
    """

    group: str
    person: str


def keyed_hash(store: Store, cohort: Cohort | None = None) -> Callable[..., str]:
    """From any words to 64 hex digits, which only this node can work out."""
    with store.writing() as session:
        key = session.scalar(select(PseudonymKey)) or PseudonymKey(secret=secrets.token_hex())
        session.add(key)
    secret = key.secret + (cohort.key if cohort else "")
    return lambda *words: hmac.digest(secret.encode(), json.dumps(words).encode(), "sha256").hex()


def pseudonyms(store: Store, cohort: Cohort | None = None) -> dict[int, Pseudonym]:
    """By the row id of each study of that cohort, or of the ward. An export leaves out all other studies.

    They are keyed, as a plain hash of a patient id is undone by trying all ids.
    """
    keyed = keyed_hash(store, cohort)
    with store.reading() as session:
        owned = select(Study.id, Study.assigned_to_id, Patient).join(Study.patient).where(Study.images.any())
        studies = session.execute(owned.where(Patient.cohort_id == (cohort and cohort.id))).all()

    def digest(*words: object) -> str:
        return keyed(*words)[:12]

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


def identities(store: Store, cohort: Cohort) -> dict[int, Pseudonym]:
    """Like `pseudonyms`, but with the ids that the cohort was imported under, where there are any."""
    listed = (
        select(Image.study_id).join(Image.imported).where(ImportedFile.stated["patient"].as_string() != "")
    )
    owned = select(Study.id, Patient.identifier).join(Study.patient).where(Patient.cohort_id == cohort.id)
    with store.reading() as session:
        real = owned.where((Patient.only_in_study == "") | Study.id.in_(listed))
        ids = {it.id: it.identifier for it in session.execute(real)}
    return {
        study: Pseudonym(ids[study], ids[study]) if study in ids else pseudonym
        for study, pseudonym in pseudonyms(store, cohort).items()
    }
