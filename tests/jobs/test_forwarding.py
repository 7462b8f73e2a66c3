"""`with_photos`: a destination gets the photo that its results are about."""

from tests.support.archive import Archive
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.studies import study_of


def photos_in(archive, source):
    return [it for it in archive.of(source) if it.SOPInstanceUID == source.SOPInstanceUID]


def test_photo_goes_once_to_who_asks_for_it_and_never_back_to_its_sender(tmp_path, pacs):
    (first, late), from_pacs = study_of(picture(), picture(seed=1)), photo_object(picture())
    with (
        Archive("viewer") as viewer,
        Node(tmp_path, destinations=[pacs.destination, viewer.destination | {"with_photos": True}]) as node,
    ):
        for source, sender in (first, "CAMERA"), (late, "CAMERA"), (from_pacs, "PACS"):
            node.push(source, calling=sender)
            node.wait_for(source, "delivered")
        assert "Queued" not in node.command("retry", "--to", pacs.name).stdout
    assert [it.PixelData for it in photos_in(viewer, first)] == [first.PixelData]
    assert len(photos_in(viewer, late)) == 1
    assert not photos_in(viewer, from_pacs)
    assert not photos_in(pacs, first)


def test_retry_sends_the_stills_of_earlier_studies(tmp_path, pacs):
    source = photo_object(picture(), Modality="ES", BodyPartExamined="BRONCHUS")
    with Node(tmp_path, destinations=[pacs.destination]) as node:
        node.push(source, called="MOODY")
        node.wait_for(source, "delivered")
        node.reconfigure(destinations=[pacs.destination | {"with_photos": True}])
        assert "1 delivery" in node.command("retry", "--to", pacs.name).stdout
        node.wait_for(source, "delivered")
    assert len(photos_in(pacs, source)) == 1
