import numpy as np
import PIL.Image
import pytest
from pydicom import dcmread, uid
from pynetdicom import build_context

from burnnode.config import Peer
from burnnode.dicom.visit import Visit
from burnnode.imaging.photo import read_photo
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network.sender import VERIFICATION, Unreachable, association_with, store_files
from tests.support.archive import Archive
from tests.support.moody import picture
from tests.support.objects import photo_object, save
from tests.support.ports import free_port
from tests.support.storescp import storescp


def test_peer_that_takes_only_implicit_vr_gets_the_same_pixels(tmp_path):
    PIL.Image.fromarray(picture()).save(tmp_path / "a.jpg", subsampling=0)
    compressed, plain = wrap_photo(tmp_path / "a.jpg", Visit.for_test()), photo_object(picture())
    paths = [save(compressed, tmp_path / "a.dcm"), save(plain, tmp_path / "b.dcm")]
    with storescp(tmp_path / "received", "--implicit") as peer:
        assert [receipt.status for receipt in store_files(peer, "BURNNODE", paths)] == ["delivered"] * 2
    received = {it.SOPInstanceUID: it for it in map(dcmread, (tmp_path / "received").iterdir())}
    assert {it.file_meta.TransferSyntaxUID for it in received.values()} == {uid.ImplicitVRLittleEndian}
    assert (received[plain.SOPInstanceUID].pixel_array == picture()).all()
    decoded = received[compressed.SOPInstanceUID].pixel_array.astype(int)
    assert np.abs(decoded - read_photo(tmp_path / "a.jpg")).mean() < 2


def test_class_that_is_not_accepted_is_refused_by_name_and_the_rest_goes(tmp_path):
    odd = save(photo_object(picture(), uid.UID("2.25.1234")), tmp_path / "odd.dcm")
    photo = save(photo_object(picture()), tmp_path / "photo.dcm")
    with storescp(tmp_path / "received") as peer:
        [alone] = store_files(peer, "BURNNODE", [odd])
        refused, delivered = store_files(peer, "BURNNODE", [odd, photo])
    assert alone == refused
    assert (refused.status, delivered.status) == ("refused", "delivered")
    assert "2.25.1234" in refused.reason


def test_peer_that_is_down_is_unreachable(tmp_path):
    photo = save(photo_object(picture()), tmp_path / "photo.dcm")
    with pytest.raises(Unreachable, match="does not answer"):
        list(store_files(Peer(ae_title="PACS", host="127.0.0.1", port=free_port()), "BURNNODE", [photo]))


def test_polling_thread_cannot_take_an_answer_from_the_request_that_waits_for_it(tmp_path):
    with (
        storescp(tmp_path / "received") as peer,
        association_with(peer, "BURNNODE", [build_context(VERIFICATION)]) as association,
    ):
        association.dimse.msg_queue.put((1, "the answer"))
        assert association.dimse.get_msg(block=False) == (None, None)
        assert association.dimse.get_msg(block=True) == (1, "the answer")


def test_missing_file_holds_up_no_other_and_a_duplicate_counts_as_stored(tmp_path):
    photo = save(photo_object(picture()), tmp_path / "photo.dcm")
    with Archive(answer=lambda _: 0x0111) as archive:
        peer = Peer(ae_title="PACS", host="127.0.0.1", port=archive.port)
        receipts = store_files(peer, "BURNNODE", [photo, tmp_path / "missing", photo])
        assert [receipt.status for receipt in receipts] == ["delivered", "busy", "delivered"]
