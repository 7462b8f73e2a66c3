"""The record of what arrived, what was made of it and where that went. Times are Unix seconds.

These rows are the truth about pending work: the job queue is rebuilt from them. A change here needs a
migration in `migrations/versions`.
"""

from __future__ import annotations

import time
import uuid
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

WAITING = "waiting"
DELIVERED = "delivered"
REFUSED = "refused"
FAILED = "failed"

FORWARDED_PHOTO = "photo"  # a `ResultFile` name. Only those that end in .dcm go to every destination


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {float: Double, dict[str, Any]: JSON(none_as_null=True)}

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created_at: Mapped[float] = mapped_column(default=time.time)


class Study(Row):
    """One patient's part of a DICOM study: a study that holds two patient ids, or names, is two rows."""

    __tablename__ = "studies"
    __table_args__ = (UniqueConstraint("uid", "patient_key", "name_key"),)

    uid: Mapped[str]
    patient_key: Mapped[str] = mapped_column(index=True)
    name_key: Mapped[str] = mapped_column(default="")
    patient_id: Mapped[str]
    patient_name: Mapped[str]
    date: Mapped[str]
    description: Mapped[str]
    quiet_at: Mapped[float] = mapped_column(index=True)  # just after its last image, once that has come
    trial: Mapped[bool]  # an upload under a test identity: analyzed, but never delivered

    images: Mapped[list[ReceivedImage]] = relationship(back_populates="study", order_by="ReceivedImage.id")
    reports: Mapped[list[Report]] = relationship(back_populates="study", order_by="Report.id")
    deliveries: Mapped[list[Delivery]] = relationship(viewonly=True, order_by="Delivery.id")


class ReceivedImage(Row):
    """Any object that was received, whether or not it goes to an analyzer."""

    __tablename__ = "images"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    digest: Mapped[str] = mapped_column(unique=True)
    sop_instance_uid: Mapped[str] = mapped_column(index=True)
    sop_class_uid: Mapped[str]
    calling_ae: Mapped[str]
    body_part: Mapped[str]
    taken: Mapped[str]  # YYYYMMDDHHMMSS, as far as the header gives it
    kind: Mapped[str]
    route_reason: Mapped[str]
    warning: Mapped[str | None]

    study: Mapped[Study] = relationship(back_populates="images")
    analyses: Mapped[list[Analysis]] = relationship(back_populates="image", order_by="Analysis.id")


class Analysis(Row):
    """`status` is `WAITING`, then the outcome's. `key` seeds the results' UIDs."""

    __tablename__ = "analyses"

    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"), index=True)
    analyzer: Mapped[str]
    key: Mapped[str] = mapped_column(default=lambda: uuid.uuid4().hex)
    status: Mapped[str] = mapped_column(default=WAITING, index=True)
    outcome: Mapped[dict[str, Any] | None]
    report_id: Mapped[int | None] = mapped_column(ForeignKey("reports.id"), index=True)

    image: Mapped[ReceivedImage] = relationship(back_populates="analyses")
    report: Mapped[Report | None] = relationship()
    files: Mapped[list[ResultFile]] = relationship(back_populates="analysis", order_by="ResultFile.id")


class Report(Row):
    """One publication of one analyzer's results on a study."""

    __tablename__ = "reports"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    analyzer: Mapped[str]
    conclusion: Mapped[dict[str, Any]]

    study: Mapped[Study] = relationship(back_populates="reports")
    file: Mapped[ResultFile | None] = relationship(back_populates="report", lazy="joined")


class ResultFile(Row):
    __tablename__ = "result_files"

    analysis_id: Mapped[int | None] = mapped_column(ForeignKey("analyses.id"), index=True)
    report_id: Mapped[int | None] = mapped_column(ForeignKey("reports.id"), index=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)

    analysis: Mapped[Analysis | None] = relationship(back_populates="files")
    report: Mapped[Report | None] = relationship(back_populates="file")


class Delivery(Row):
    """`status` is `WAITING`, then `DELIVERED` or `REFUSED`."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "status", "destination", "not_before"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    file_id: Mapped[int] = mapped_column(ForeignKey("result_files.id"), index=True)
    destination: Mapped[str]
    status: Mapped[str] = mapped_column(default=WAITING)
    attempts: Mapped[int] = mapped_column(default=0)
    not_before: Mapped[float] = mapped_column(default=0.0)
    reason: Mapped[str | None]

    study: Mapped[Study] = relationship(viewonly=True)
    file: Mapped[ResultFile] = relationship()


class AuditEvent(Row):
    """Who did what to which object. It outlives retention, and names UIDs rather than patients."""

    __tablename__ = "audit_events"

    action: Mapped[str]
    actor: Mapped[str]
    study_uid: Mapped[str | None] = mapped_column(index=True)
    detail: Mapped[str] = mapped_column(default="")


class Heartbeat(Row):
    """A counter that each worker raises while it lives. Unlike a time, it needs no common clock."""

    __tablename__ = "heartbeats"

    executor: Mapped[str] = mapped_column(unique=True)
    beats: Mapped[int] = mapped_column(default=0)
