"""Names that keep one patient's cases together in exports, and tell nothing about the patient."""

import hmac
import json
import secrets
from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import select

from burnnode.review.patients import Identified, identifies, people
from burnnode.store.database import Store
from burnnode.store.review_tables import Assignment, PseudonymKey
from burnnode.store.tables import Study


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
        columns = Study.id, Study.uid, Study.patient_id, Study.patient_key, Study.name_key
        studies = session.execute(select(*columns)).all()
        assignments = session.scalars(select(Assignment)).all()

    def digest(*words: object) -> str:
        return hmac.digest(key.secret.encode(), json.dumps(words).encode(), "sha256").hex()[:12]

    named: dict[int, Pseudonym] = {}
    by_patient_id: defaultdict[str, list[Identified]] = defaultdict(list)
    for study in studies:
        if identifies(study.patient_id):
            by_patient_id[study.patient_id].append(study)
        else:
            group = f"p-{digest('name', study.name_key or study.uid)}"
            named[study.id] = Pseudonym(group, f"{group}-{digest(study.uid, study.patient_key)}")
    for patient_id, members in by_patient_id.items():
        group, owners = f"p-{digest('id', patient_id)}", people(members)
        is_shared = len(set(owners.values())) > 1
        for study_id, person in owners.items():
            named[study_id] = Pseudonym(group, f"{group}-{digest(group, person)}" if is_shared else group)
    return named | {it.trial_id: named[it.study_id] for it in assignments if it.study_id in named}
