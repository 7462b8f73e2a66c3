"""Who is the same patient. In doubt they stay apart: two curves do less harm than a mixed one."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, func, insert, select, update

from burnnode.dicom.patient import Demographics
from burnnode.dicom.spelling import folded
from burnnode.store.tables import Patient, Study

# What is typed while nobody knows who the patient is.
_PLACEHOLDER = re.compile(r"unknown|unk|anonymous|anon|anonymi[sz]ed|none|null|noid|na|0*")

# A sender is waiting, so these bypass the ORM and are built once.
_COLUMNS = (Patient.identifier, Patient.issuer, Patient.name, Patient.birth_date, Patient.sex)
_NAMESAKES = (
    select(Patient.id, *_COLUMNS)
    .filter_by(identifier=bindparam("id"), only_in_study=bindparam("in"))
    .where(func.coalesce(Patient.cohort_id, 0) == bindparam("cohort"))
)
_ADD = insert(Patient).returning(Patient.id)


def identifies(patient_id: str) -> bool:
    """False if it is empty or a placeholder, which must not join studies."""
    return not _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", patient_id).casefold())


def may_be_one(first: Demographics, second: Demographics) -> bool:
    """The same id, with issuers and names of which one may say more than the other, but nothing else."""
    return (
        first.patient_id == second.patient_id
        and (first.issuer == second.issuer or not (first.issuer and second.issuer))
        and (
            _is_part_of(first.name_words, second.name_words)
            or _is_part_of(second.name_words, first.name_words)
        )
    )


def identify(connection: Connection, stated: Demographics, study_uid: str, cohort_id: int | None) -> int:
    """Whom an object names in that cohort, or on the ward. A known patient may gain an issuer or a name."""
    scope = "" if identifies(stated.patient_id) else study_uid
    rows = connection.execute(_NAMESAKES, {"id": stated.patient_id, "in": scope, "cohort": cohort_id or 0})
    fitting = {row.id: known for row in rows if may_be_one(known := Demographics(*row[1:]), stated)}
    choices = list(fitting)
    if len(choices) > 1:
        in_study = select(Study.patient_id).where(Study.uid == study_uid, Study.patient_id.in_(choices))
        exact = [row for row, known in fitting.items() if known.key == stated.key]
        sharing = list(connection.scalars(in_study))
        choices = sharing if len(sharing) == 1 else exact[:1]
    if not choices:
        new = {**_as_columns(stated), "only_in_study": scope, "cohort_id": cohort_id}
        return connection.execute(_ADD, new).scalar_one()
    known = fitting[choices[0]]
    fuller = known.filled_from(stated)
    if fuller != known:
        connection.execute(update(Patient).filter_by(id=choices[0]).values(_as_columns(fuller)))
    return choices[0]


def _as_columns(demographics: Demographics) -> dict[str, str]:
    columns = {column.key: value for column, value in zip(_COLUMNS, demographics, strict=True)}
    return columns | {"search_text": folded(f"{demographics.name} {demographics.patient_id}")}


def _is_part_of(shorter: Sequence[str], longer: Sequence[str]) -> bool:
    """The same name, or that name without a middle name or with an initial for one."""
    if not shorter or "".join(shorter) == "".join(longer):
        return True
    rest = iter(longer[1:])
    return shorter[:1] == longer[:1] and all(
        any(word == other or (place > 1 and word == other[0]) for other in rest)
        for place, word in enumerate(shorter[1:], start=1)
    )
