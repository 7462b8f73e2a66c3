"""Hospital photos go in by C-STORE, and the destination gets the right results."""

import pydicom
import pytest

import burnnode as bn
from burnnode.api import dice
from burnnode.dicom.seg import read_masks
from tests.support import hard_sets
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.storescp import storescp


@pytest.fixture(scope="module")
def results_of(backbone, tmp_path_factory):
    """Pushes a photo, and gives the objects that the destination receives for its study."""
    folder = tmp_path_factory.mktemp("ward")
    with storescp(folder / "pacs") as pacs:
        destination = {"name": "pacs", "ae_title": pacs.ae_title, "host": pacs.host, "port": pacs.port}
        with Node(folder, {"burn_analyzers": ["dense"]}, destinations=[destination]) as node:

            def push(pixels):
                source = photo_object(pixels)
                assert node.push(source) == [0]
                node.wait_for(source, "delivered")
                received = map(pydicom.dcmread, (folder / "pacs").iterdir())
                return [it for it in received if it.StudyInstanceUID == source.StudyInstanceUID]

            yield push


def text_of(results):
    return " ".join(
        str(it.value) for result in results for it in result.iterall() if it.keyword == "TextValue"
    )


def test_a_limb_in_a_ward_gets_its_burn_outlined(results_of):
    photo = hard_sets.limbs(1 / 3)[2]
    [seg] = [it for it in results_of(photo.pixels) if it.Modality == "SEG"]
    assert dice(read_masks(seg.filename)[bn.BURN], photo.wound) > 0.8


def test_a_healthy_face_gets_a_report_of_no_burn_and_no_outline(results_of):
    results = results_of(hard_sets.dark_faces()[0].pixels)
    assert "SEG" not in {it.Modality for it in results}
    assert "No burn was seen" in text_of(results)
    assert "thickness" not in text_of(results)
