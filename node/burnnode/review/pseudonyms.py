"""Names that keep one patient's cases together in exports, and tell nothing about the patient."""

import hmac
import secrets

from sqlalchemy import select

from burnnode.store.database import Store
from burnnode.store.review_tables import Assignment, PseudonymKey
from burnnode.store.tables import Study


class Pseudonyms:
    """Keyed with the store's own secret, as a plain hash of a patient id is undone by trying all ids."""

    def __init__(self, store: Store) -> None:
        with store.writing() as session:
            key = session.scalar(select(PseudonymKey)) or PseudonymKey(secret=secrets.token_hex())
            session.add(key)
            assigned = select(Assignment.trial_id, Study.patient_key).join(
                Study, Study.id == Assignment.study_id
            )
            self._assigned = {row.trial_id: row.patient_key for row in session.execute(assigned)}
        self._secret = key.secret.encode()

    def of(self, study: Study) -> str:
        patient = self._assigned.get(study.id) or study.patient_key or study.uid
        return "p-" + hmac.digest(self._secret, patient.encode(), "sha256").hex()[:12]
