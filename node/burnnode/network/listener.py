"""The storage SCP: who may connect, and what each C-STORE is answered."""

import ipaddress
import logging
import socket
import ssl
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol, cast

from pydicom import Dataset
from pydicom.uid import MPEGTransferSyntaxes
from pynetdicom import Association, _config, evt
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.events import Event
from pynetdicom.transport import ThreadedAssociationServer

from burnnode.config import NodeSettings, Sender
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.stills import TRANSFER_SYNTAXES
from burnnode.network import sockets
from burnnode.network.sender import VERIFICATION
from burnnode.network.spool import NoRoom, SpoolFile

log = logging.getLogger(__name__)

SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
DECODABLE = {*TRANSFER_SYNTAXES, *MPEGTransferSyntaxes}
CALLING_AE_NOT_RECOGNIZED = (1, 1, 3)  # PS3.8 9.3.4: result, source, reason
MAX_UID_LENGTH = 64

# pynetdicom aborts on a UID that is too long, with an error that quotes it. `answer_store` gives a status.
_config.VALIDATORS["UI"] = lambda value: (bool(value), "must not be empty")


@dataclass(eq=False)
class Origin:
    """One association, or another source of objects that belong together."""

    calling_ae: str
    called_ae: str
    address: str
    chosen: tuple[str, ...] = ()  # analyzers that replace routing
    trial: bool = False  # see Study.trial
    moved_by: str = ""  # who asked for the latest object by C-MOVE, if anyone did


class Receiver(Protocol):
    def receive(self, spooled: Path, origin: Origin) -> object:
        """Take the file over, durably, or raise. `UnreadableImage` tells the sender not to try again."""

    def close(self, origin: Origin) -> None:
        """Nothing more will come from `origin`."""


@contextmanager
def listening(
    settings: NodeSettings, senders: Sequence[Sender], spool: Path, receiver: Receiver
) -> Iterator[int]:
    """Serve C-ECHO and C-STORE in the background; gives the port."""
    sockets.spool_with(lambda: SpoolFile(spool, settings))
    entity = sockets.application_entity(settings.ae_title)
    entity.maximum_associations = settings.max_associations
    entity.acse_timeout = sockets.CONNECT_SECONDS
    entity.add_supported_context(VERIFICATION)
    handlers: Any = [
        (evt.EVT_CONN_OPEN, sockets.guard_connection),
        (evt.EVT_REQUESTED, _admit, [senders, receiver]),
    ]
    server = entity.make_server(
        (settings.host, settings.port), evt_handlers=handlers, server_class=_Server, gate=(settings, senders)
    )
    threading.Thread(target=server.serve_forever, args=[0.2], name="listener", daemon=True).start()
    try:
        yield server.server_address[1]
    finally:
        sockets.stop_server(server)


class _Server(ThreadedAssociationServer):
    request_queue_size = 128
    daemon_threads = True

    def __init__(self, *arguments: Any, gate: tuple[NodeSettings, Sequence[Sender]], **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        settings, self._senders = gate
        self._tls = settings.tls and settings.tls.context(ssl.Purpose.CLIENT_AUTH)
        # Up to this many, a caller is told that the node is busy. Beyond it, the connection is closed.
        self._max_connections = 2 * settings.max_associations + 16
        self._handshakes = threading.Semaphore(self._max_connections)

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Runs in the connection's own thread, so a slow handshake or name lookup holds up no other."""
        address = client_address[0]
        if self._senders and not any(_is_at(address, sender.host) for sender in self._senders):
            raise ConnectionRefusedError("its address is not among [[senders]]")
        if len(self.active_associations) >= self._max_connections or not self._handshakes.acquire(False):
            raise ConnectionRefusedError("too many connections are open")
        try:
            if self._tls:
                request.settimeout(sockets.CONNECT_SECONDS)
                request = self._tls.wrap_socket(request, server_side=True)
        finally:
            self._handshakes.release()
        super().finish_request(request, client_address)

    def service_actions(self) -> None:
        """pynetdicom forces a full garbage collection here, which stops every thread for 0.1 s."""

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.warning("hung up on %s: %s", client_address[0], sys.exception())


def is_allowed(origin: Origin, senders: Sequence[Sender]) -> bool:
    return not senders or any(
        fnmatchcase(origin.calling_ae.upper(), sender.ae_title.upper())
        and _is_at(origin.address, sender.host)
        for sender in senders
    )


def _is_at(address: str, host: str) -> bool:
    caller = ipaddress.ip_address(address.removeprefix("::ffff:"))
    try:
        return caller in ipaddress.ip_network(host, strict=False)
    except ValueError:
        try:
            return any(found[4][0] == str(caller) for found in socket.getaddrinfo(host, None))
        except OSError:
            return False


def _admit(event: Event, senders: Sequence[Sender], receiver: Receiver) -> None:
    association = event.assoc
    request = association.requestor.primitive
    assert request
    origin = Origin(request.calling_ae_title, request.called_ae_title, association.requestor.address)
    allowed = False
    try:
        allowed = is_allowed(origin, senders)
    finally:
        # pynetdicom swallows a handler's exception and would then accept the association.
        if not allowed:
            log.warning("rejected %s at %s: not among [[senders]]", origin.calling_ae, origin.address)
            association.acse.send_reject(*CALLING_AE_NOT_RECOGNIZED)
            association.kill()
    if allowed:
        for context in request.presentation_context_definition_list:  # the first syntax is the one accepted
            context.transfer_syntax.sort(key=lambda it: it not in DECODABLE)
        association.bind(evt.EVT_C_STORE, answer_store, [origin, receiver])
        sockets.serve_without_polling(association)
        threading.Thread(target=_close_after, args=[association, origin, receiver], daemon=True).start()


def _close_after(association: Association, origin: Origin, receiver: Receiver) -> None:
    # No event marks every ending, and EVT_CONN_CLOSE can come while an object is still being stored.
    association.join()
    sockets.discard_unfinished(association)
    receiver.close(origin)


def answer_store(event: Event, origin: Origin, receiver: Receiver) -> int | Dataset:
    file = sockets.spool_file_of(event)
    if file is None:
        return _failure(CANNOT_UNDERSTAND, "the request holds no data set")
    origin.moved_by = getattr(event.request, "MoveOriginatorApplicationEntityTitle", None) or ""
    try:
        if len(cast(C_STORE, event.request).AffectedSOPInstanceUID or "") > MAX_UID_LENGTH:
            raise UnreadableImage(f"its SOP Instance UID is longer than {MAX_UID_LENGTH} characters")
        receiver.receive(file.finish(), origin)
    except (UnreadableImage, NoRoom) as error:
        log.warning("refused an object from %s: %s", origin.calling_ae, error)
        return _failure(OUT_OF_RESOURCES if isinstance(error, NoRoom) else CANNOT_UNDERSTAND, str(error))
    except Exception:
        log.exception("could not keep an object from %s", origin.calling_ae)
        return _failure(OUT_OF_RESOURCES, "the object could not be stored; send it again later")
    finally:
        file.close()
    return SUCCESS


def _failure(code: int, comment: str) -> Dataset:
    status = Dataset()
    status.Status = code
    status.ErrorComment = comment.encode("ascii", "replace").decode().replace("\\", "/")[:64]
    return status
