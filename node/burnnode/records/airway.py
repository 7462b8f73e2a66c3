"""One clinician's grade for a whole bronchoscopy."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from burnnode.burn.airway import AIS
from burnnode.outcome import Role
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.current import airway_grade, current, last_airway_grade, refresh_grade
from burnnode.records.frames import FrameResult
from burnnode.store.tables import AirwayGrade, AuditEvent, Image, Study, new_key


def examination(study: Study) -> list[Image]:
    """The study's bronchoscopy stills and clips that have a result."""
    return [image for image in study.images if key_frames(image)]


def key_frames(image: Image) -> list[FrameResult]:
    """The frames of a bronchoscopy that its analyzer gave a picture."""
    results = (it.analyzed[0] for it in current(image) if it.analyzed)
    result = next((it for it in results if it.outcome.kind == "bronchoscopy"), None)
    if result is None:
        return []
    drawn = dict.fromkeys(file.frame for file in result.files if file.role is Role.PREVIEW)
    return [FrameResult(result, frame) for frame in drawn]


def grade_on(image: Image) -> AirwayGrade | None:
    """The examination's standing grade, if the clinician saw this image when they gave it."""
    grade = airway_grade(image.study)
    return grade if grade and image.id in grade.image_ids else None


def sign_grade(
    session: Session,
    study: Study,
    grade: int | None,
    seen: Collection[int],
    after: int | None,
    reviewer: str,
    actor: str,
) -> None:
    """None takes the grade back. `seen` are the images, and `after` the grade, that the page showed."""
    if grade is not None and grade not in range(len(AIS)):
        raise BadValue(f"an AIS grade is from 0 to {len(AIS) - 1}")
    image_ids, last = [image.id for image in examination(study)], last_airway_grade(study)
    if last and (last.grade, last.reviewer, last.image_ids) == (grade, reviewer, image_ids):
        return
    if last and last.id != after:
        raise ChangeRefused(f"{last.reviewer} has graded this meanwhile; reload the page to see their grade")
    if grade is None and airway_grade(study) is None:
        return
    if not image_ids or set(seen) != set(image_ids):
        raise ChangeRefused("this examination's images have changed; reload the page and look at them again")
    study.airway_grades.append(AirwayGrade(grade=grade, reviewer=reviewer, image_ids=image_ids))
    refresh_grade(study)
    study.unpublished_change = new_key()
    action = "airway grade withdrawn" if grade is None else "airway graded"
    session.add(AuditEvent(action=action, actor=actor, study_uid=study.uid))
