"""The record of what arrived, what was made of it and where that went. Times are Unix seconds.

These rows are the truth about pending work: the job queue is rebuilt from them. No id is ever used again.
A change here needs a migration in `migrations/versions`.
"""

from functools import cached_property
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    ForeignKey,
    Index,
    Table,
    UniqueConstraint,
    select,
)
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from burnnode.dicom.patient import Demographics
from burnnode.dicom.rejection import Rejection
from burnnode.dicom.site import Site
from burnnode.dicom.spelling import folded
from burnnode.outcome import Outcome, Role
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.row import Row as Row
from burnnode.store.row import new_key as new_key
from burnnode.store.states import (
    AnalysisStatus,
    Conflict,
    DeliveryStatus,
    Mark,
    ReviewState,
    Standing,
    Trouble,
)


def _owner(table: str, on_delete: str | None = None) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete=on_delete), index=True)


def _searchable(*columns: str) -> Any:
    """Those columns without case or accents. Whoever changes one of them sets this too."""

    def text(context: Any) -> str:
        return folded(" ".join(context.get_current_parameters()[it] for it in columns))

    return mapped_column(default=text, server_default="")


class Patient(Row):
    """`identifier` is DICOM's Patient ID. If that is a placeholder, the row holds for one study alone.

    A patient is the ward's or one cohort's, for good, and so are their studies and images.
    """

    __tablename__ = "patients"
    __table_args__ = (Index(None, "identifier", "only_in_study"),)

    identifier: Mapped[str]
    issuer: Mapped[str]
    name: Mapped[str]
    birth_date: Mapped[str]
    sex: Mapped[str]
    only_in_study: Mapped[str]
    search_text: Mapped[str] = _searchable("name", "identifier")
    cohort_id: Mapped[int | None] = _owner("cohorts")

    cohort: Mapped[Cohort | None] = relationship()

    @property
    def demographics(self) -> Demographics:
        return Demographics(self.identifier, self.issuer, self.name, self.birth_date, self.sex)


class Study(Row):
    """One patient's part of a DICOM study: a study that holds two patients is two rows."""

    __tablename__ = "studies"
    __table_args__ = (UniqueConstraint("uid", "patient_id"),)

    uid: Mapped[str]
    patient_id: Mapped[int] = _owner("patients")
    date: Mapped[str]
    description: Mapped[str]
    search_text: Mapped[str] = _searchable("description")
    quiet_at: Mapped[float] = mapped_column(index=True)  # just after its last image, once that has come
    trial: Mapped[bool]  # an upload under a test identity: analyzed, but never delivered
    assigned_to_id: Mapped[int | None] = _owner("studies", "SET NULL")
    unpublished_change: Mapped[str | None] = mapped_column(index=True)  # a new key at each change

    patient: Mapped[Patient] = relationship(lazy="joined", innerjoin=True)
    images: Mapped[list[Image]] = relationship(back_populates="study", order_by="Image.id")
    versions: Mapped[list[Version]] = relationship(viewonly=True, order_by="Version.id")
    reports: Mapped[list[Report]] = relationship(back_populates="study", order_by="Report.id")
    deliveries: Mapped[list[Delivery]] = relationship(viewonly=True, order_by="Delivery.id")
    airway_grades: Mapped[list[AirwayGrade]] = relationship(order_by="AirwayGrade.id")

    @hybrid_property
    def is_live(self) -> bool:
        """Neither a test upload nor a cohort's. Nothing else is ever delivered."""
        return not self.trial and self.patient.cohort_id is None

    @is_live.inplace.expression
    @classmethod
    def _is_live(cls) -> ColumnElement[bool]:
        return ~cls.trial & of_cohort(cls, None)


class Image(Row):
    """One photo, clip or other object, whether or not it goes to an analyzer."""

    __tablename__ = "images"
    __table_args__ = (Index(None, "queue", "doubt"),)

    study_id: Mapped[int] = _owner("studies")
    part: Mapped[str]
    side: Mapped[str]
    taken: Mapped[str]  # YYYYMMDDHHMMSS, as far as it is known
    kind: Mapped[str]
    route_reason: Mapped[str]
    sender: Mapped[str] = mapped_column(
        server_default=""
    )  # its first version's AE title, which outlasts that
    is_aside: Mapped[bool]  # a result or a rejection note, which lists leave out
    withdrawal: Mapped[str | None]  # the reason, for as long as it is withdrawn
    mark: Mapped[Mark | None]  # see `records.identifiable`
    # `records.current.refresh` derives these four, so that lists can filter by them.
    review: Mapped[ReviewState | None] = mapped_column(index=True)
    trouble: Mapped[Trouble | None] = mapped_column(index=True)
    queue: Mapped[int | None]  # of a photo with a result: its cohort's id, or 0 on the ward
    doubt: Mapped[float | None]  # its place in that review queue, until it is signed off

    study: Mapped[Study] = relationship(back_populates="images")
    versions: Mapped[list[Version]] = relationship(back_populates="image", order_by="Version.id")
    analyses: Mapped[list[Analysis]] = relationship(back_populates="image", order_by="Analysis.id")
    revisions: Mapped[list[Revision]] = relationship(back_populates="image", order_by="Revision.id")
    files: Mapped[list[ResultFile]] = relationship(back_populates="image", order_by="ResultFile.id")
    imported: Mapped[ImportedFile | None] = relationship()

    @property
    def version(self) -> Version:
        return next(it for it in self.versions if it.standing is Standing.STANDS)

    @property
    def site(self) -> Site:
        return Site(self.part, self.side)


class Version(Row):
    """An image as it was received or corrected. `patient` is whom its file names."""

    __tablename__ = "versions"

    image_id: Mapped[int] = _owner("images")
    study_id: Mapped[int] = _owner("studies")
    patient_id: Mapped[int] = _owner("patients")
    digest: Mapped[str] = mapped_column(index=True)
    sop_instance_uid: Mapped[str] = mapped_column(index=True)
    sop_class_uid: Mapped[str]
    calling_ae: Mapped[str]
    standing: Mapped[Standing] = mapped_column(default=Standing.STANDS)
    conflict: Mapped[Conflict | None] = mapped_column(index=True)
    damage: Mapped[str | None] = mapped_column(index=True)  # what was last found wrong with its file
    notice: Mapped[str | None]  # why its results were withdrawn, if a destination had any

    image: Mapped[Image] = relationship(back_populates="versions")
    study: Mapped[Study] = relationship()
    patient: Mapped[Patient] = relationship()


def of_cohort(table: type[Study | Version], cohort_id: int | None) -> ColumnElement[bool]:
    """With None, the ward's. Whatever looks rows up by a UID must say whose it means."""
    owners = select(Patient.id).where(Patient.id == table.patient_id, Patient.cohort_id == cohort_id)
    return owners.correlate_except(Patient).exists()


class RejectedUid(Row):
    """An object that a received rejection note lists. It may come after the note."""

    __tablename__ = "rejected_uids"

    note_id: Mapped[int] = _owner("images", "CASCADE")
    sop_instance_uid: Mapped[str] = mapped_column(index=True)
    rejection: Mapped[Rejection]

    note: Mapped[Image] = relationship()


class Analysis(Row):
    """A job on an image. With no `analyzer`, it carries the image's reviews over to a new version."""

    __tablename__ = "analyses"
    __table_args__ = (Index(None, "status", "turn"), Index(None, "status", "sender", "turn"))

    image_id: Mapped[int] = _owner("images")
    analyzer: Mapped[str | None]
    by_pixels: Mapped[bool] = mapped_column(default=False)  # `analyzer` is a guess until they are looked at
    key: Mapped[str] = mapped_column(default=new_key)  # seeds the results' UIDs
    status: Mapped[AnalysisStatus] = mapped_column(default=AnalysisStatus.WAITING)
    sender: Mapped[str] = mapped_column(default="")
    turn: Mapped[int] = mapped_column(default=1)  # see `records.turns`

    image: Mapped[Image] = relationship(back_populates="analyses")


class Revision(Row):
    """One result, which never changes: an analyzer's on a whole image, or a `reviewer`'s on one `frame`."""

    __tablename__ = "revisions"

    image_id: Mapped[int] = _owner("images")
    version_id: Mapped[int] = _owner("versions")
    analysis_id: Mapped[int | None] = _owner("analyses")
    supersedes_id: Mapped[int | None] = _owner("revisions", "SET NULL")
    subject: Mapped[str]
    analyzer: Mapped[str]
    rank: Mapped[int] = mapped_column(default=0)  # the analyzer's place in `burn_analyzers` at the time
    status: Mapped[AnalysisStatus]
    frame: Mapped[int | None]
    reviewer: Mapped[str | None]
    is_draft: Mapped[bool] = mapped_column(default=False)  # it was signed for another patient
    edits: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    stored_outcome: Mapped[dict[str, Any]] = mapped_column("outcome")

    image: Mapped[Image] = relationship(back_populates="revisions")
    version: Mapped[Version] = relationship()
    analysis: Mapped[Analysis | None] = relationship()
    files: Mapped[list[ResultFile]] = relationship(back_populates="revision", order_by="ResultFile.id")

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome.model_validate(self.stored_outcome)

    @property
    def succeeded(self) -> bool:
        return self.status in (AnalysisStatus.OK, AnalysisStatus.NO_FINDING)


class AirwayGrade(Row):
    """An AIS grade of a whole bronchoscopy, which never changes. With no `grade`, it takes the last back."""

    __tablename__ = "airway_grades"

    study_id: Mapped[int] = _owner("studies", "CASCADE")
    grade: Mapped[int | None]
    reviewer: Mapped[str]
    image_ids: Mapped[list[int]] = mapped_column(JSON)  # what the clinician saw


citations = Table(
    "citations",
    Row.metadata,
    Column("report_id", ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True, index=True),
)


class Report(Row):
    """A text or outline report, with a `file` or a `problem`; or a rejection note's problem."""

    __tablename__ = "reports"

    study_id: Mapped[int] = _owner("studies")
    role: Mapped[Role] = mapped_column(server_default=Role.REPORT)
    covers_study: Mapped[bool]  # up to 0.2.0, a sign-off could have a text report of its own
    is_verified: Mapped[bool]
    contents_key: Mapped[str]  # equal for reports that would say the same
    summaries: Mapped[dict[str, Any]]
    problem: Mapped[str | None] = mapped_column(index=True)

    study: Mapped[Study] = relationship(back_populates="reports")
    revisions: Mapped[list[Revision]] = relationship(secondary=citations)
    file: Mapped[ResultFile | None] = relationship(back_populates="report", lazy="joined")


class ResultFile(Row):
    """A file to show or to send. `study` is the one whose patient it names."""

    __tablename__ = "result_files"

    study_id: Mapped[int] = _owner("studies")
    image_id: Mapped[int | None] = _owner("images")
    revision_id: Mapped[int | None] = _owner("revisions")
    report_id: Mapped[int | None] = _owner("reports")
    role: Mapped[Role]
    frame: Mapped[int | None]
    label: Mapped[str] = mapped_column(default="")
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    sop_instance_uid: Mapped[str | None] = mapped_column(index=True)
    rejection: Mapped[Rejection | None]

    study: Mapped[Study] = relationship()
    image: Mapped[Image | None] = relationship(back_populates="files")
    revision: Mapped[Revision | None] = relationship(back_populates="files")
    report: Mapped[Report | None] = relationship(back_populates="file")


class Delivery(Row):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "status", "destination", "not_before"),)

    study_id: Mapped[int] = _owner("studies")
    file_id: Mapped[int] = _owner("result_files")
    destination: Mapped[str]
    status: Mapped[DeliveryStatus] = mapped_column(default=DeliveryStatus.WAITING)
    attempts: Mapped[int] = mapped_column(default=0)
    attempted_at: Mapped[float | None]
    not_before: Mapped[float] = mapped_column(default=0.0)
    reason: Mapped[str | None]
    may_have_arrived: Mapped[bool] = mapped_column(default=False)  # set before sending, in case of a crash
    is_revoked: Mapped[bool] = mapped_column(default=False)  # a rejection note to that destination lists it

    study: Mapped[Study] = relationship(viewonly=True)
    file: Mapped[ResultFile] = relationship()


class Removal(Row):
    """Rows were deleted, and `Store.purge` has yet to clear their traces and this file of theirs."""

    __tablename__ = "removals"

    digest: Mapped[str | None]


class AuditEvent(Row):
    """Who did what to which object. It names UIDs rather than patients, and outlives its study."""

    __tablename__ = "audit_events"

    action: Mapped[str]
    actor: Mapped[str]
    study_uid: Mapped[str | None] = mapped_column(index=True)
    detail: Mapped[str] = mapped_column(default="")
    reason: Mapped[str | None]  # a person's own words, which are removed with the study


class Heartbeat(Row):
    """A counter that each worker raises while it lives. Unlike a time, it needs no common clock."""

    __tablename__ = "heartbeats"

    executor: Mapped[str] = mapped_column(unique=True)
    beats: Mapped[int] = mapped_column(default=0)
