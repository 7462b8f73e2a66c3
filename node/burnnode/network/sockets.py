"""How we set up and guard pynetdicom. Every use of its private attributes is here."""

import logging
import select
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

from pydicom.uid import UID
from pynetdicom import AE, Association, _config, dimse_messages, evt
from pynetdicom.dsutils import create_file_meta, encode_file_meta
from pynetdicom.events import Event
from pynetdicom.pdu_primitives import P_DATA as P_DATA_PRIMITIVE
from pynetdicom.transport import ThreadedAssociationServer

from burnnode.network.spool import MB, SpoolFile

MAX_PDU_BYTES = 131072
TOLERATED_PDU_BYTES = 4 * MB  # some senders ignore the size that we ask for
MAX_MESSAGE_BYTES = 16 * MB  # of anything that is held in memory, which is all but stored objects
CONNECT_SECONDS = 10
PDU_SECONDS = 30
MESSAGE_SECONDS = 3600
SILENCE_SECONDS = 120
QUEUED_PDUS = 64

PDU_HEADER, FRAGMENT_HEADER, P_DATA = struct.Struct(">BxL"), struct.Struct(">LBB"), 4  # PS3.8 9.3.5

_config.LOG_HANDLER_LEVEL = "none"
_config.STORE_SEND_CHUNKED_DATASET = True
# Any storage class is accepted, in the syntax that its sender lists first, so nothing is transcoded for us.
_config.UNRESTRICTED_STORAGE_SERVICE = True
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)  # its messages can quote data sets


def application_entity(title: str) -> AE:
    entity = AE(title)
    entity.maximum_pdu_size = MAX_PDU_BYTES
    entity.connection_timeout = CONNECT_SECONDS
    entity.network_timeout = entity.dimse_timeout = SILENCE_SECONDS
    return entity


def spool_with(new_file: Callable[[], SpoolFile]) -> None:
    """Have incoming objects written to such files, for the whole process."""
    _config.STORE_RECV_CHUNKED_DATASET = True
    messages: Any = dimse_messages
    messages.NamedTemporaryFile = lambda **_: new_file()
    messages.create_file_meta = _file_meta
    messages.write_file_meta_info = lambda file, encoded: file.write(encoded)


def _file_meta(sop_class_uid: UID, sop_instance_uid: UID, transfer_syntax: UID) -> bytes:
    """Encoding it anew for each object would take a tenth of a small one's time."""
    instance = str(sop_instance_uid).encode("ascii", "replace")  # a backslash in a UID makes it a list
    blank = "#" * len(instance)
    template = _encoded_meta(
        sop_class_uid=str(sop_class_uid), sop_instance_uid=blank, transfer_syntax=transfer_syntax
    )
    return template.replace(blank.encode(), instance, 1)


@lru_cache
def _encoded_meta(**uids: Any) -> bytes:
    return encode_file_meta(create_file_meta(**uids))


def spool_file_of(event: Event) -> SpoolFile | None:
    return cast(SpoolFile | None, cast(Any, event.request)._dataset_file)


def discard_unfinished(association: Association) -> None:
    """Remove the files of objects that were cut off or never answered."""
    dimse = association.dimse
    files: list[Any] = [dimse.message and dimse.message._data_set_file]
    files += [getattr(message, "_dataset_file", None) for _, message in dimse.msg_queue.queue]
    for file in filter(None, files):
        file.close()


def guard_connection(event: Event) -> None:
    """Handle EVT_CONN_OPEN."""
    reader = _Reader(event.assoc)
    cast(Any, event.assoc.dul.socket).recv = reader.read
    event.assoc.bind(evt.EVT_DIMSE_RECV, reader.start_message)
    if event.assoc.is_requestor:
        # Under load, pynetdicom's polling thread can take the answer that a request is waiting for.
        dimse: Any = event.assoc.dimse
        wait_for_message = dimse.get_msg
        dimse.get_msg = lambda block=False: wait_for_message(True) if block else (None, None)


def send_in_pieces(association: Association) -> None:
    """Read a file only as fast as the peer takes it.

    pynetdicom would queue all of it in memory, and start to wait for the answer while most is still unsent.
    """
    dul, accepted = association.dul, association.acceptor.primitive
    enqueue = dul.send_pdu
    if accepted and accepted.maximum_length_received == 0:  # no limit, so a whole object would be one PDU
        accepted.maximum_length_received = MAX_PDU_BYTES

    def enqueue_when_there_is_room(primitive: Any) -> None:
        while isinstance(primitive, P_DATA_PRIMITIVE) and dul.to_provider_queue.qsize() >= QUEUED_PDUS:
            if not dul.is_alive() or not association.is_established:
                raise ConnectionAbortedError
            time.sleep(0.001)
        enqueue(primitive)

    cast(Any, dul).send_pdu = enqueue_when_there_is_room


def serve_without_polling(association: Association) -> None:
    """Answer each request in the thread that reads it. pynetdicom's two threads poll, at 3 ms an object."""
    patched: Any = association
    dul, inbox = patched.dul, patched.dimse.msg_queue
    hand_over, read_if_ready, kill = inbox.put, dul._is_transport_event, association.kill

    def serve(item: tuple[int, Any]) -> None:
        context_id, request = item
        if request is None or not association.is_established:  # a first request can overtake that flag
            hand_over(item)
            return
        association._reactor_checkpoint.clear()  # the other thread would poll, and take our work for silence
        try:
            association._serve_request(request, context_id)
        finally:
            dul._idle_timer.restart()
            association._reactor_checkpoint.set()

    def read_once_ready() -> bool:
        if read_if_ready():
            return True
        with suppress(OSError, TypeError, ValueError):  # the socket has closed
            select.select([dul.socket.socket], [], [], dul._run_loop_delay)
        return read_if_ready()

    inbox.put, dul._is_transport_event = serve, read_once_ready
    # A request that ends in an abort would have the reading thread wait for its own end.
    patched.kill = lambda: threading.current_thread() is dul or kill()


class _Reader:
    """Replaces pynetdicom's read, which has no deadline or limit, and takes 4 kB at a time.

    pynetdicom treats an OSError from here as a closed connection.
    """

    def __init__(self, association: Association) -> None:
        self._association = association
        self._socket: socket.socket = cast(Any, association.dul.socket).socket
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(SILENCE_SECONDS)
        self._ahead = bytearray()
        self.start_message()

    def start_message(self, *_: Event) -> None:
        self._message_bytes = 0
        self._message_deadline = time.monotonic() + MESSAGE_SECONDS

    def read(self, size: int) -> bytearray:
        """pynetdicom asks for a PDU's header, and then for its body."""
        if size == PDU_HEADER.size and not self._ahead:
            self._spool_fragments()
        received, self._ahead = self._ahead[:size], self._ahead[size:]
        return received + self._receive(size - len(received))

    def _spool_fragments(self) -> None:
        """Write an object's middle fragments straight to its file. pynetdicom would copy each many times."""
        message = self._association.dimse.message
        until = time.monotonic() + 1  # then pynetdicom gets a turn, to see that the peer is not silent
        while message and message._data_set_file and time.monotonic() < until:
            self._ahead = self._receive(PDU_HEADER.size)
            if len(self._ahead) < PDU_HEADER.size:
                return
            kind, length = PDU_HEADER.unpack(self._ahead)
            if kind != P_DATA or length <= FRAGMENT_HEADER.size:
                return
            self._ahead += self._receive(FRAGMENT_HEADER.size)
            # PS3.8 E.2: one value fills the PDU, and it is neither a command nor the last.
            if self._ahead[PDU_HEADER.size :] != FRAGMENT_HEADER.pack(length - 4, message.context_id, 0):
                return
            self._ahead = bytearray()
            cast(SpoolFile, message._data_set_file).write(self._receive(length - FRAGMENT_HEADER.size))

    def _receive(self, size: int) -> bytearray:
        """Fewer bytes mean that the peer has hung up."""
        self._require_within_limits(size)
        seconds = PDU_SECONDS if self._association.is_established else CONNECT_SECONDS
        deadline = min(time.monotonic() + seconds, self._message_deadline)
        received = bytearray(size)
        missing = memoryview(received)
        while missing:
            if hasattr(socket, "TCP_QUICKACK"):  # or a peer without TCP_NODELAY stalls 40 ms per message
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            self._socket.settimeout(max(deadline - time.monotonic(), 0))
            if not (count := self._socket.recv_into(missing)):
                return received[: size - len(missing)]
            missing = missing[count:]
        self._socket.settimeout(SILENCE_SECONDS)
        return received

    def _require_within_limits(self, size: int) -> None:
        self._message_bytes += size
        message = self._association.dimse.message
        in_memory = self._message_bytes
        if message and message._data_set_file:
            in_memory = message.encoded_command_set.tell()
        if (
            size > TOLERATED_PDU_BYTES
            or in_memory > MAX_MESSAGE_BYTES
            or time.monotonic() > self._message_deadline
        ):
            raise ConnectionAbortedError


def stop_server(server: ThreadedAssociationServer) -> None:
    """Stop accepting, and hang up on what is open. Senders repeat whatever was not acknowledged."""
    server.ae._servers.append(server)  # shutdown() expects the entry that only start_server() makes
    server.shutdown()
    for association in server.active_associations:
        association.abort(block=False)
