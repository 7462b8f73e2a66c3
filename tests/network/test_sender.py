import socket
import threading
import time
import tracemalloc
from contextlib import suppress

import numpy as np
import PIL.Image
import pytest
from pydicom import dcmread, uid
from pynetdicom import build_context

from burnnode.config import Peer
from burnnode.dicom.visit import Visit
from burnnode.imaging.photo import read_photo
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network import sockets
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import VERIFICATION, association_with, store_files
from tests.support.archive import ABORT, Archive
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


def peer_at(port):
    return Peer(ae_title="PACS", host="127.0.0.1", port=port)


def test_abort_costs_one_object_one_attempt_and_no_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(sockets, "SILENCE_SECONDS", 3600)  # so that a wait for an answer would show
    photo, answers = save(photo_object(picture()), tmp_path / "photo.dcm"), iter([0, ABORT, ABORT, 0])
    with Archive(answer=lambda _: next(answers)) as archive:
        receipts = [it.status for it in store_files(peer_at(archive.port), "BURNNODE", [photo] * 4)]
    assert receipts == ["delivered", "busy", "busy", "delivered"]


def test_object_that_cannot_be_proposed_or_converted_is_refused_alone(tmp_path):
    photo = save(photo_object(picture()), tmp_path / "photo.dcm")
    (not_dicom := tmp_path / "text").write_text("not DICOM")
    broken = photo_object(picture())
    broken.compress(uid.RLELossless)
    del broken.Rows
    with storescp(tmp_path / "received", "--implicit") as peer:
        receipts = store_files(peer, "BURNNODE", [not_dicom, save(broken, tmp_path / "broken.dcm"), photo])
        assert [it.status for it in receipts] == ["refused", "refused", "delivered"]


def test_steady_transfer_may_outlast_the_timeout_and_is_not_held_in_memory(tmp_path, monkeypatch):
    def relay(source, target, pause):
        while piece := source.recv(1 << 18):
            target.sendall(piece)
            time.sleep(pause * len(piece))

    def slow_line():
        near, _ = entrance.accept()
        with near, socket.create_connection(("127.0.0.1", pacs.port)) as far, suppress(OSError):
            threading.Thread(target=relay, args=[far, near, 0], daemon=True).start()
            relay(near, far, 7 / size)

    size = 96 << 20
    monkeypatch.setattr(sockets, "SILENCE_SECONDS", 4)
    large = save(photo_object(np.zeros((4096, 8192, 3), np.uint8)), tmp_path / "large.dcm")
    with (
        storescp(tmp_path / "received", "--ignore") as pacs,
        socket.create_server(("127.0.0.1", 0)) as entrance,
    ):
        threading.Thread(target=slow_line, daemon=True).start()
        tracemalloc.start()
        [receipt] = store_files(peer_at(entrance.getsockname()[1]), "BURNNODE", [large])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (receipt.status, peak < size / 4) == ("delivered", True)
