"""Rows put straight into a store, for tests of what is done with them."""

from burnnode.records.arrivals import Arrival, add_image
from burnnode.records.turns import Urgency
from burnnode.routing import Route
from tests.support.moody import picture
from tests.support.objects import photo_object, save


def arrive(store, analyzers=(), quiet_at=0, sender="WARD", urgency=Urgency.LIVE, **attributes):
    """Record a new photo as intake does, by default in a study of its own."""
    source = photo_object(picture(), **attributes)
    digest = store.files.keep(save(source, store.files.spool / "photo"))
    with store.writing_rows() as connection:
        return add_image(
            connection, Arrival(source, digest, Route(analyzers, ""), sender, "", False, urgency), quiet_at
        )
