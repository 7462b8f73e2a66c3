"""Writing the audit trail."""

from sqlalchemy.orm import Session

from burnnode.store.tables import AuditEvent, Image


def audit(session: Session, action: str, actor: str, image: Image, reason: str | None = None) -> None:
    detail = image.version.sop_instance_uid
    session.add(
        AuditEvent(action=action, actor=actor, study_uid=image.study.uid, detail=detail, reason=reason)
    )
