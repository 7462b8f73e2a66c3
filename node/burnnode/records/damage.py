"""Stored images that are missing or no longer match their hash. Nothing is made from one until it is back."""

import logging
from collections.abc import Iterable

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute

from burnnode.store.database import Store, among
from burnnode.store.states import Standing
from burnnode.store.tables import Version, new_key

log = logging.getLogger(__name__)

REMEDY = "send the image again as it was, copy the file from a backup, or withdraw the image"

DAMAGED = Version.damage > ""  # as a range, it is looked up in its index


def is_damaged(image_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    return image_id.in_(
        select(Version.image_id).where(DAMAGED, Version.standing == Standing.STANDS).correlate(None)
    )


def inspect(store: Store, versions: Iterable[Version]) -> bool:
    """Check their files, and record what has changed. True if nothing has."""
    found = {it.id: damage for it in versions if (damage := store.files.damage_of(it.digest)) != it.damage}
    if not found:
        return True
    with store.writing() as session:
        for version in session.scalars(select(Version).where(among(Version.id, found))):
            version.damage, version.study.unpublished_change = found[version.id], new_key()
            said = version.damage or "its stored file is whole again"
            log.log(
                logging.ERROR if version.damage else logging.INFO,
                "study %d, image %d: %s",
                version.study_id,
                version.image_id,
                said,
            )
    return False


def look_again(store: Store) -> None:
    """A share may be back, or a file restored."""
    with store.reading() as session:
        damaged = session.scalars(select(Version).where(DAMAGED)).all()
    inspect(store, damaged)
