"""C-STORE files to a peer, in a transfer syntax that it takes."""

import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydicom import Dataset
from pydicom.errors import InvalidDicomError
from pydicom.filereader import read_file_meta_info
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import Association, build_context, evt
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import STORAGE_SERVICE_CLASS_STATUS, code_to_category

from burnnode.config import Peer
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.uncompressed import read_uncompressed
from burnnode.network import sockets

VERIFICATION = "1.2.840.10008.1.1"
ALREADY_STORED = 0x0111  # what some archives answer when a crash makes us send again
MAX_CONTEXTS = 128  # PS3.8 9.3.2.2


class Unreachable(Exception):
    """No association could be made. It may work later."""


@dataclass(frozen=True)
class Receipt:
    """`busy` is worth another try; `refused` is the peer's final word."""

    status: Literal["delivered", "busy", "refused"]
    reason: str | None = None


@contextmanager
def association_with(
    peer: Peer, calling_ae: str, contexts: list[PresentationContext], roles: Sequence[Any] = ()
) -> Iterator[Association]:
    """The association has no accepted context, and is closed, if the peer takes none of them."""
    try:
        association = sockets.application_entity(calling_ae).associate(
            peer.host,
            peer.port,
            contexts,
            ae_title=peer.ae_title,
            max_pdu=sockets.MAX_PDU_BYTES,
            ext_neg=list(roles),
            tls_args=(peer.tls.context(ssl.Purpose.SERVER_AUTH), peer.host) if peer.tls else None,
            evt_handlers=[(evt.EVT_CONN_OPEN, sockets.guard_connection)],
        )
    except OSError as error:
        raise Unreachable(f"cannot reach {peer}: {error}") from None
    if association.is_rejected:
        assert association.acceptor.primitive
        reason = association.acceptor.primitive.reason_str
        raise Unreachable(f"{peer} rejected {calling_ae}: {reason}; check both AE titles there")
    if not association.is_established and not association.rejected_contexts:
        also = "port and certificates" if peer.tls else "port, and whether it expects TLS"
        raise Unreachable(f"{peer} does not answer; check that it is running, its host and {also}")
    try:
        yield association
    finally:
        association.release()


def echo(peer: Peer, calling_ae: str) -> None:
    """Raises `Unreachable` unless C-ECHO succeeds."""
    with association_with(peer, calling_ae, [build_context(VERIFICATION)]) as association:
        if not association.is_established or association.send_c_echo().get("Status") != 0:
            raise Unreachable(f"{peer} accepts connections but refuses C-ECHO; allow it for {calling_ae}")


def store_files(peer: Peer, calling_ae: str, paths: Sequence[Path]) -> Iterator[Receipt]:
    """One receipt for each DICOM file, in order. Raises `Unreachable`."""
    encodings = [_encoding(path) for path in paths]
    done = 0
    while done < len(paths):
        if isinstance(problem := encodings[done], Receipt):
            yield problem
            done += 1
            continue
        sendable = (encoding for encoding in encodings[done:] if not isinstance(encoding, Receipt))
        kinds = list(islice(dict.fromkeys(sendable), MAX_CONTEXTS // 2))
        contexts = [build_context(sop_class, syntax) for sop_class, syntax in kinds] + [
            build_context(sop_class, [ExplicitVRLittleEndian, ImplicitVRLittleEndian])
            for sop_class in dict(kinds)
        ]
        with association_with(peer, calling_ae, contexts) as association:
            while done < len(paths) and (encoding := encodings[done]) in kinds:
                yield _store(association, paths[done], *encoding)
                done += 1
                if association.accepted_contexts and not association.is_established:
                    break  # the peer hung up; the other files get a new association


def _encoding(path: Path) -> tuple[UID, UID] | Receipt:
    try:
        meta = read_file_meta_info(path)
        if (
            meta.get("MediaStorageSOPInstanceUID")
            and meta.get("MediaStorageSOPClassUID")
            and meta.get("TransferSyntaxUID")
        ):
            return meta.MediaStorageSOPClassUID, meta.TransferSyntaxUID
    except (OSError, InvalidDicomError) as error:
        return unreadable(error)
    return Receipt("refused", "the file's meta information lacks its class, instance or transfer syntax")


def unreadable(error: Exception) -> Receipt:
    """One file of ours is missing or damaged, perhaps for a moment. That must not hold up the others."""
    return Receipt("busy", f"the file cannot be read ({type(error).__name__})")


def _store(association: Association, path: Path, sop_class: UID, syntax: UID) -> Receipt:
    accepted = [
        cx.transfer_syntax[0] for cx in association.accepted_contexts if cx.abstract_syntax == sop_class
    ]
    if not accepted:
        return Receipt("refused", f"it does not accept {sop_class.name}")
    if not association.is_established:
        return Receipt("busy", "it closed the association")
    try:
        answer = association.send_c_store(path if syntax in accepted else _uncompressed(path))
    except (ValueError, RuntimeError, NotImplementedError) as error:
        if not association.is_established:
            return Receipt("busy", "it closed the association")
        return Receipt("refused", f"it does not accept {sop_class.name} as {syntax.name} ({error})")
    if "Status" not in answer:
        return Receipt("busy", "it closed the association without an answer")
    if code_to_category(answer.Status) in ("Success", "Warning") or answer.Status == ALREADY_STORED:
        return Receipt("delivered")
    meaning = STORAGE_SERVICE_CLASS_STATUS.get(answer.Status, ("", "unknown status"))[1]
    passing = answer.Status >> 8 == 0xA7 or answer.Status in (0x0110, 0x0213)
    return Receipt("busy" if passing else "refused", f"it answered 0x{answer.Status:04X} ({meaning})")


def _uncompressed(path: Path) -> Dataset:
    try:
        return read_uncompressed(path)
    except UnreadableImage as error:
        raise ValueError(error) from None
