"""How we set up pynetdicom, including every use of its private attributes."""

import logging
import socket
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from pynetdicom import AE, _config, dimse_messages
from pynetdicom.events import Event
from pynetdicom.transport import ThreadedAssociationServer

MAX_PDU_BYTES = 131072
CONNECT_SECONDS = 10
SILENCE_SECONDS = 120

_config.LOG_HANDLER_LEVEL = "none"
_config.STORE_RECV_CHUNKED_DATASET = True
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


def spool_into(folder: Path) -> None:
    """Have incoming objects written to `folder`, for the whole process."""
    dimse_messages.NamedTemporaryFile = partial(NamedTemporaryFile, dir=folder)  # type: ignore[assignment]


def tune_connection(event: Event) -> None:
    """Handle EVT_CONN_OPEN: no waits for delayed acknowledgements, no endless read, no 4 kB reads."""
    transport = event.assoc.dul.socket
    assert transport
    connection = transport.socket
    assert connection
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.settimeout(SILENCE_SECONDS)

    def receive(size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            if hasattr(socket, "TCP_QUICKACK"):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            if not (chunk := connection.recv(min(size - len(received), MAX_PDU_BYTES))):
                break
            received += chunk
        return received

    transport.recv = receive  # type: ignore[method-assign, assignment]


def stop_server(server: ThreadedAssociationServer) -> None:
    """Stop accepting, and abort what is open. Senders repeat whatever was not acknowledged."""
    server.ae._servers.append(server)  # shutdown() expects the entry that only start_server() makes
    server.ae.shutdown()
