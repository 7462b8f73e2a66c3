"""Moving photos to another patient, which is also how an upload gets its first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from pydicom.uid import generate_uid
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.dicom.days import has_begun
from burnnode.dicom.patient import Demographics
from burnnode.dicom.reissue import Placement, reissue
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.outcome import Role
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.arrivals import study_for
from burnnode.records.audit import audit
from burnnode.records.patients import identifies, identify, may_be_one
from burnnode.records.versions import copy_of, replace_version
from burnnode.store.database import Store
from burnnode.store.tables import Image, Patient, ResultFile, Study, of_cohort

CONSOLE_AE = "CONSOLE"


@dataclass(frozen=True)
class Move:
    """`study_id` is where the person saw the images. With no `image_ids`, all of an upload's are moved."""

    study_id: int
    patient: Demographics
    image_ids: Sequence[int] = ()
    site: Site | None = None
    day: date | None = None


@dataclass(frozen=True)
class Copy:
    digest: str
    sop_instance_uid: str


def move(store: Store, request: Move, actor: str) -> int:
    """Gives the images' new study. They go out under new UIDs, and their reviews become drafts.

    The patient is looked for where the images are: on the ward, or in their cohort.
    """
    with store.reading() as session:
        if arrived := _done_before(session, request):
            return arrived
        images = _images(session, request)
        cohort_id = images[0].study.patient.cohort_id
        patient = _patient_meant(session, request.patient, cohort_id)
        sources = {it.id: (it.version.digest, _placement(it, patient, request)) for it in images}
    copies = reissued(store, sources)
    with store.recording([copy.digest for copy in copies.values()]) as session:
        if arrived := _done_before(session, request):
            return arrived
        for image in _images(session, request):
            digest, placement = sources[image.id]
            if (digest, placement) != (image.version.digest, _placement(image, patient, request)):
                raise ChangeRefused(f"image {image.id} has been corrected meanwhile; try again")
            owner = identify(session.connection(), patient, placement.study_uid, cohort_id)
            study = study_for(session, placement.study_uid, owner, placement.study_date, "")
            audit(session, "moved out", actor, image)
            if image.study.trial:
                session.flush()
                image.study.assigned_to_id = study.id
            (image.part, image.side), image.taken = placement.site, placement.taken
            stand_reissued(session, image, study, copies[image.id])
            audit(session, "moved in", actor, image)
        return study.id


def taken_on(image: Image, day: date | None) -> str:
    """The time of day is kept only with its own day."""
    if day is None or (digits := f"{day:%Y%m%d}") == image.taken[:8]:
        return image.taken
    if day.year < 1900 or not has_begun(day):
        raise BadValue("give the day on which the photo was taken: today, or an earlier one")
    return digits


def reissued(store: Store, sources: Mapping[int, tuple[str, Placement]]) -> dict[int, Copy]:
    """From each image's digest and placement to its copy, which is kept in the store."""
    with store.files.scratch() as folder:
        try:
            uids = {
                image: reissue(store.files.checked(digest), placement, folder / str(image)).SOPInstanceUID
                for image, (digest, placement) in sources.items()
            }
        except UnreadableImage as error:
            raise ChangeRefused(f"no copy can be made: {error}") from None
        return {image: Copy(store.files.keep(folder / str(image)), uid) for image, uid in uids.items()}


def stand_reissued(session: Session, image: Image, study: Study, copy: Copy) -> None:
    """No destination has seen the copy, so it goes out with its results."""
    new = copy_of(image.version, study=study, patient=study.patient, calling_ae=CONSOLE_AE, **vars(copy))
    replace_version(session, image, new)
    image.files.append(ResultFile(study=study, role=Role.REISSUED_PHOTO, name="source.dcm", **vars(copy)))


def _images(session: Session, request: Move) -> list[Image]:
    study = session.get(Study, request.study_id)
    if study is None:
        raise ChangeRefused("that study is no longer on the node")
    if not (request.image_ids or study.trial):
        raise ChangeRefused("this study already has a patient; move its photos one by one")
    return [image for image in study.images if not request.image_ids or image.id in request.image_ids]


def _done_before(session: Session, request: Move) -> int | None:
    """The study that the images are in, if they are that patient's already."""
    if request.image_ids:
        now_in = session.scalar(select(Study).join(Image).where(Image.id.in_(request.image_ids)))
    else:
        trial = select(Study.assigned_to_id).filter_by(id=request.study_id).scalar_subquery()
        now_in = session.scalar(select(Study).filter_by(id=trial))
    if now_in and may_be_one(now_in.patient.demographics, request.patient):
        return now_in.id
    if now_in and now_in.id != request.study_id:
        raise ChangeRefused(
            f"this has gone to patient {now_in.patient.identifier} already, as study {now_in.id}. "
            "Nothing was sent. If that was wrong, move the photos from there"
        )
    if not _images(session, request):
        raise ChangeRefused("there is no photo left to move")
    return None


def _patient_meant(session: Session, typed: Demographics, cohort_id: int | None) -> Demographics:
    """A PACS files by id, so a slip in the id would put the photos into somebody else's record."""
    with_photos = select(Study.patient_id).join(Image).where(of_cohort(Study, cohort_id))
    namesakes = select(Patient).where(Patient.identifier == typed.patient_id, Patient.id.in_(with_photos))
    known = [it.demographics for it in session.scalars(namesakes)] if identifies(typed.patient_id) else []
    known = [it for it in known if not (typed.issuer and it.issuer) or it.issuer == typed.issuer]
    fitting = [it for it in known if may_be_one(it, typed)]
    if len(fitting) == 1:
        return typed.filled_from(fitting[0])._replace(name=fitting[0].name or typed.name)
    if not known:
        return typed
    names = " or ".join(
        f"{it.name_in_words} ({it.issuer})" if it.issuer else it.name_in_words for it in known
    )
    raise ChangeRefused(
        f"that patient id belongs to {names}. Nothing was sent. "
        "Go back and check the id. If it is right, give that name, and any issuer"
    )


def _placement(image: Image, patient: Demographics, request: Move) -> Placement:
    """Photos of one study and day that go to one patient stay together, also if they are moved one by one."""
    taken, left = taken_on(image, request.day), image.study
    seeds = [left.uid, repr(left.created_at), *patient.key, taken[:8]]
    return Placement(patient, generate_uid(entropy_srcs=seeds), taken[:8], request.site or image.site, taken)
