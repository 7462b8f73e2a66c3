"""One patient's photos, and the burn or wound result that stands for each."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.api import BURN
from burnnode.records.current import WITH_REVISIONS, current_of
from burnnode.records.frames import FrameResult
from burnnode.store.tables import Image, Patient, Study


def photo_results(session: Session, patient: Patient) -> list[FrameResult]:
    """The oldest first. A photo whose analysis failed has that failure."""
    photos = select(Image).join(Study).where(Study.patient_id == patient.id, Image.kind == "photo")
    images = session.scalars(photos.order_by(Image.taken, Image.id).options(*WITH_REVISIONS))
    standing = (current_of(image, BURN) for image in images)
    return [FrameResult.of(it.revision or it.failures[0]) for it in standing if it.revision or it.failures]


def newest_of_each_site(results: list[FrameResult]) -> list[FrameResult]:
    """From `photo_results`: all of each site's last day, as they may show it from different sides."""
    images = {it: it.revision.image for it in results}
    last_day = {image.site: image.taken[:8] for image in images.values()}
    return [it for it, image in images.items() if image.taken[:8] == last_day[image.site]]
