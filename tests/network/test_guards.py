"""Senders that stall, flood or lie, against our own node under a memory cap."""

import io
import random
import resource
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import PIL.Image
import psutil
import pytest
from pydicom import Dataset
from pynetdicom.dimse_messages import C_ECHO_RQ, C_STORE_RQ
from pynetdicom.dimse_primitives import C_ECHO, C_STORE
from pynetdicom.dsutils import encode, split_dataset

from burnnode.config import Peer
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network.sender import VERIFICATION, store_files
from burnnode.records.progress import totals
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object, save
from tests.support.waiting import wait_until

MB = 1 << 20
MAX_ASSOCIATIONS = 12


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    limits = {"max_object_mb": 8, "max_associations": MAX_ASSOCIATIONS}
    with Node(tmp_path_factory.mktemp("node"), limits) as running:
        process = psutil.Process(running.process.pid)
        before = process.memory_info()
        # Most of this allowance is threads' untouched stacks.
        process.rlimit(resource.RLIMIT_DATA, (before.data + 900 * MB, resource.RLIM_INFINITY))
        yield running
        assert process.memory_info().rss < before.rss + 150 * MB


def still_serves(node):
    return node.push(photo_object(picture()), called="KEEP") == [0]


def connect(node):
    return socket.create_connection(("127.0.0.1", node.port), timeout=40)


def hangs_up(connection):
    with suppress(ConnectionError):
        while connection.recv(4096):
            pass
    return True


def spooled_files(node):
    return [path for path in (node.data_dir / "spool").iterdir() if path.is_file()]


def answer_to(node, source):
    with node.association([source]) as association:
        return association.send_c_store(source)


def test_peers_that_stall_inside_a_pdu_block_nobody_and_are_cut_off(node):
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(node)) for _ in range(10)]
        for connection in stalled:
            connection.sendall(struct.pack(">BBL", 1, 0, 1000) + b"only a start")
        assert still_serves(node)
        assert all(map(hangs_up, stalled))


def test_huge_pdu_is_cut_off_unread(node):
    with connect(node) as connection:
        connection.sendall(struct.pack(">BBL", 4, 0, 400 * MB))
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(400):
                connection.sendall(bytes(MB))
    assert still_serves(node)


def test_endless_command_is_cut_off(node):
    fragment = struct.pack(">BBLLBB", 4, 0, 100_006, 100_002, 1, 0x01) + bytes(100_000)
    with node.association([photo_object(picture())]) as association:
        connection = association.dul.socket.socket
        with pytest.raises(OSError):  # noqa: PT011, PT012
            for _ in range(2000):
                connection.sendall(fragment)
    assert still_serves(node)


def fragments_of(source):
    request = C_STORE()
    request.MessageID, request.Priority = 1, 0
    request.AffectedSOPClassUID, request.AffectedSOPInstanceUID = source.SOPClassUID, source.SOPInstanceUID
    request.DataSet = io.BytesIO(encode(source, False, True))
    message = C_STORE_RQ()
    message.primitive_to_message(request)
    return list(message.encode_msg(1, 16_000))


def test_requests_sent_without_waiting_for_answers_are_all_stored(node):
    sources = [photo_object(picture()) for _ in range(40)]
    with node.association(sources, called="KEEP") as association:
        for source in sources:
            for fragment in fragments_of(source):
                association.dul.send_pdu(fragment)
        assert [association.dimse.get_msg(True)[1].Status for _ in sources] == [0] * 40


def test_request_on_an_unknown_context_ends_its_association_and_frees_the_place(node):
    source, request, message = photo_object(picture()), C_ECHO(), C_ECHO_RQ()
    request.MessageID, request.AffectedSOPClassUID = 1, VERIFICATION
    message.primitive_to_message(request)
    for _ in range(MAX_ASSOCIATIONS + 1):
        with node.association([source]) as association:
            association.dul.send_pdu(next(message.encode_msg(99, 16_000)))
            wait_until(lambda: association.is_aborted)
    assert still_serves(node)


def test_cut_transfer_leaves_no_file(node):
    source = photo_object(picture(rows=200, columns=200))
    with node.association([source]) as association:
        for fragment in fragments_of(source)[:-1]:
            association.dul.send_pdu(fragment)
        wait_until(lambda: spooled_files(node))
        association.abort()
    wait_until(lambda: not spooled_files(node))


def test_object_past_the_size_limit_is_refused_and_the_association_goes_on(node):
    large, small = photo_object(picture(rows=2000, columns=2000)), photo_object(picture())
    assert node.push(large, small, called="KEEP") == [0xA700, 0]
    assert not spooled_files(node)


@pytest.mark.parametrize(
    ("claim", "comment"),
    [({"Rows": 65535, "Columns": 65535}, "megapixels"), ({"NumberOfFrames": 10**9}, "frames")],
)
def test_small_stream_that_claims_too_much_is_refused(node, tmp_path, claim, comment):
    PIL.Image.fromarray(picture()).save(tmp_path / "a.jpg")
    source = wrap_photo(tmp_path / "a.jpg", Visit.for_test())
    source.update(claim)
    answer = answer_to(node, source)
    assert answer.Status == 0xA700
    assert comment in answer.ErrorComment


def test_deep_nesting_is_refused(node):
    source = item = photo_object(picture())
    for _ in range(40):
        item.ContentSequence = [Dataset()]
        item = item.ContentSequence[0]
    answer = answer_to(node, source)
    assert answer.Status == 0xC000
    assert "nested" in answer.ErrorComment


def test_uid_with_dots_and_slashes_stays_in_the_store(node):
    source = photo_object(picture(), SOPInstanceUID="../../escaped", StudyInstanceUID="../../escaped")
    assert node.push(source) == [0]
    node.wait_for(source, "analyzed")
    assert not list(node.folder.rglob("escaped*"))


def test_association_past_the_limit_is_told_to_come_back(node):
    sample = [photo_object(picture())]
    with ExitStack() as stack:
        associations = [stack.enter_context(node.association(sample)) for _ in range(MAX_ASSOCIATIONS + 1)]
        assert associations[0].is_established
        assert associations[-1].acceptor.primitive.result_str == "Rejected Transient"
    assert still_serves(node)


def test_100_megapixel_photo_passes(node, tmp_path):
    photo = PIL.Image.new("RGB", (11_600, 8_700), (128, 128, 128))
    photo.paste((220, 40, 40), (1600, 1600, 3200, 3200))
    photo.save(tmp_path / "a.jpg")
    source = wrap_photo(tmp_path / "a.jpg", Visit.for_test())
    assert node.push(source) == [0]
    assert not node.wait_for(source, "analyzed").remarks


def test_mutated_objects_are_answered_and_every_job_ends(node, tmp_path):
    rng = random.Random(0)
    PIL.Image.fromarray(picture()).save(tmp_path / "a.jpg")
    originals = [
        save(photo_object(picture()), tmp_path / "plain"),
        save(wrap_photo(tmp_path / "a.jpg", Visit.for_test()), tmp_path / "jpeg"),
    ]
    mutants = [tmp_path / str(number) for number in range(60)]
    for mutant in mutants:
        original = rng.choice(originals)
        data, start = bytearray(original.read_bytes()), split_dataset(original)[1]
        for _ in range(rng.randint(1, 4)):
            data[start + rng.randrange(1500)] = rng.choice([0, 255, rng.randrange(256)])
        mutant.write_bytes(data)
    peer = Peer(ae_title="BURNNODE", host="127.0.0.1", port=node.port)
    assert {receipt.status for receipt in store_files(peer, "FUZZ", mutants)} == {"delivered", "refused"}
    with node.store() as store:

        def all_ended():
            with store.reading() as session:
                return "waiting" not in totals(session).analyses

        wait_until(all_ended, explain=lambda: node.log)
    assert "Traceback" not in node.log


def test_thirty_senders_at_once_lose_nothing_but_a_full_disk_refuses(tmp_path):
    sources = [photo_object(picture()) for _ in range(30)]
    with Node(tmp_path) as node, ThreadPoolExecutor(30) as threads:
        assert list(threads.map(lambda it: node.push(it, called="KEEP"), sources)) == [[0]] * 30
        assert "with 30 images" in node.command("status").stdout
        node.stop()
        node.config.write_text(node.config.read_text().replace("[node]", f"[node]\nmin_free_mb = {10**12}"))
        assert answer_to(node.start(), sources[0]).Status == 0xA700
