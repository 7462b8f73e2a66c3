"""Which files each destination must have. Only what stands is ever queued."""

from collections.abc import Sequence

from pydicom import uid
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.config import AnyDestination
from burnnode.outcome import Role
from burnnode.records.current import current
from burnnode.records.publication import standing_reports
from burnnode.records.versions import cancel_deliveries
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.states import DeliveryStatus, Standing
from burnnode.store.tables import Delivery, Image, ResultFile, Study

VIDEO_CLASSES = (uid.VideoEndoscopicImageStorage, uid.VideoPhotographicImageStorage)


def queue_missing(session: Session, study: Study, destinations: Sequence[AnyDestination]) -> int:
    """Queue for each destination what it has not had of a published study. Gives how many objects that is."""
    if not study.is_live:
        return 0
    images = [image for image in study.images if image.withdrawal is None]
    results = [file for image in images for file in _results(image)]
    results += _assessments(session, study)
    reports, queued = [it.file for it in standing_reports(study) if it.file], 0
    # One that was turned away could otherwise arrive after the report that replaces it.
    replaced = [it.file for it in study.reports if it.covers_study and it.file and it.file not in reports]
    cancel_deliveries(session, replaced)
    for destination in destinations:
        earlier = session.scalars(
            select(Delivery).filter_by(study_id=study.id, destination=destination.name)
        ).all()
        # A report that only withdraws would open a study in an archive that never had it.
        told = [it for it in reports if earlier or (it.report and it.report.revisions)]
        queued += _queue(session, study, destination, earlier, images, [*results, *told])
    return queued


def queue_at_once(session: Session, image: Image, destinations: Sequence[AnyDestination]) -> None:
    """Queue an image's own results without waiting for its study to be quiet.

    What follows a correction waits, as the rejection notes must arrive before it.
    """
    study = image.study
    namesakes = select(Study.id).where(Study.uid == study.uid, Study.id != study.id, Study.is_live).limit(1)
    if (
        not study.is_live
        or len(image.versions) > 1
        or image.withdrawal is not None
        or session.scalar(namesakes)
    ):
        return
    of_image = select(Delivery).join(Delivery.file).where(ResultFile.image_id == image.id)
    for destination in destinations:
        earlier = session.scalars(of_image.where(Delivery.destination == destination.name)).all()
        _queue(session, study, destination, earlier, [image], _results(image))


def _queue(
    session: Session,
    study: Study,
    destination: AnyDestination,
    earlier: Sequence[Delivery],
    images: Sequence[Image],
    files: Sequence[ResultFile],
) -> int:
    """The images' photos and then the files, as far as the `earlier` deliveries have not had them."""
    live = [it for it in earlier if it.status is not DeliveryStatus.CANCELLED]
    had = {it.file_id for it in live}
    photos = [photo for image in images if (photo := _photo(image, destination, had))]
    missing = [file for file in (*photos, *files) if file.id not in had]
    # Not before those that wait already, so that the newest report is also the last to arrive.
    turn = max((it.not_before for it in live if it.status is DeliveryStatus.WAITING), default=0.0)
    session.add_all(
        Delivery(study_id=study.id, file=file, destination=destination.name, not_before=turn)
        for file in missing
    )
    return len(missing)


def _results(image: Image) -> list[ResultFile]:
    """All that needs no other image. Its outlines go out in the study's outline report."""
    files = []
    for it in current(image):
        files += [file for revision in it.unsigned for file in revision.files if file.frame not in it.signed]
        files += [file for review in it.signed.values() for file in review.files]
    return [file for file in files if file.role.is_dicom and file.role is not Role.OUTLINE]


def _assessments(session: Session, study: Study) -> list[ResultFile]:
    """Each is a signed record of its day, so a later one holds none back."""
    signed = select(ResultFile).join_from(SignedAssessment, SignedAssessment.files)
    files = session.scalars(signed.where(SignedAssessment.study_id == study.id).order_by(ResultFile.id))
    return [file for file in files if file.role.is_dicom and not file.rejection]


def _photo(image: Image, destination: AnyDestination, had: set[int]) -> ResultFile | None:
    """A viewer has nothing to draw on without the photo. None goes back to where it came from."""
    version = image.version
    photos = [it for it in image.files if it.role in (Role.FORWARDED_PHOTO, Role.REISSUED_PHOTO)]
    same = next((it for it in photos if it.digest == version.digest and it.study_id == image.study_id), None)
    if same and same.role is Role.REISSUED_PHOTO:
        return same
    senders = [
        it.calling_ae
        for it in image.versions
        if it.sop_instance_uid == version.sop_instance_uid and it.standing is not Standing.COPY
    ]
    if (
        not destination.with_photos
        or getattr(destination, "ae_title", None) in senders
        # Only its own sender's corrections go on, or two archives could pass it back and forth.
        or (version.calling_ae != senders[0] and any(photo.id in had for photo in photos))
        # Sending may decode it in this process, so it must have been decoded before, and be no video.
        or not any(it.revision for it in current(image))
        or version.sop_class_uid in VIDEO_CLASSES
    ):
        return None
    if same is None:
        same = ResultFile(
            study_id=image.study_id, role=Role.FORWARDED_PHOTO, name="photo", digest=version.digest
        )
        image.files.append(same)
    return same
