"""C-STORE files to a peer, in a transfer syntax that it takes."""

import ssl
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydicom import Dataset
from pydicom.filereader import read_file_meta_info
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import Association, build_context, evt
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from burnnode.config import Peer
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.uncompressed import read_uncompressed
from burnnode.network import sockets
from burnnode.network.receipts import Receipt, Unreachable, for_error, for_failure, with_error_receipt

VERIFICATION = "1.2.840.10008.1.1"
MAX_CONTEXTS = 128  # PS3.8 9.3.2.2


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
    sockets.send_in_pieces(association)
    try:
        yield association
    finally:
        association.release()


def echo(peer: Peer, calling_ae: str) -> None:
    """Raises `Unreachable` unless C-ECHO succeeds."""
    with association_with(peer, calling_ae, [build_context(VERIFICATION)]) as association:
        if not association.is_established or association.send_c_echo().get("Status") != 0:
            raise Unreachable(f"{peer} accepts connections but refuses C-ECHO; allow it for {calling_ae}")


def store_files(peer: Peer, calling_ae: str, paths: Sequence[Path]) -> Generator[Receipt]:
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
                yield with_error_receipt(partial(_store, association, paths[done], *encoding))
                done += 1
                if association.accepted_contexts and not association.is_established:
                    break  # the peer hung up; the other files get a new association


def _encoding(path: Path) -> tuple[UID, UID] | Receipt:
    try:
        meta = read_file_meta_info(path)
        if not meta.get("MediaStorageSOPInstanceUID"):
            return Receipt("refused", "the file's meta information lacks its SOP Instance UID")
        # One that cannot be proposed would fail the whole association.
        context = build_context(meta.MediaStorageSOPClassUID, meta.TransferSyntaxUID)
        return UID(str(context.abstract_syntax)), context.transfer_syntax[0]
    except Exception as error:  # noqa: BLE001 - as in `with_error_receipt`
        return for_error(error)


def _store(association: Association, path: Path, sop_class: UID, syntax: UID) -> Receipt:
    accepted = [
        cx.transfer_syntax[0] for cx in association.accepted_contexts if cx.abstract_syntax == sop_class
    ]
    if not accepted:
        return Receipt("refused", f"it does not accept {sop_class.name}")
    try:
        answer = association.send_c_store(path if syntax in accepted else read_uncompressed(path))
    except (ValueError, RuntimeError, NotImplementedError, UnreadableImage) as error:
        if association.is_established:
            return Receipt("refused", f"it does not accept {sop_class.name} as {syntax.name} ({error})")
        answer = Dataset()
    except ConnectionError:
        answer = Dataset()
    except OSError:
        association.abort()  # part of the object may have gone
        raise
    if "Status" not in answer:
        # pynetdicom may not know yet that it has ended, and would wait for the next answer in vain.
        association.abort()
        return Receipt("busy", "it closed the association without an answer")
    if code_to_category(answer.Status) in ("Success", "Warning"):
        return Receipt("delivered")
    return for_failure(answer.Status)
