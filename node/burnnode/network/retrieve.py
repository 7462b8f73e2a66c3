"""Fetching past studies from a PACS, by C-GET or C-MOVE."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import Dataset, uid
from pynetdicom import build_context, build_role, evt

from burnnode.config import NodeSettings, Peer, Sender
from burnnode.dicom.header import read_whole_header
from burnnode.imaging.stills import TRANSFER_SYNTAXES
from burnnode.network import sockets
from burnnode.network.folder import place_of
from burnnode.network.listener import Origin, answer_store, listening
from burnnode.network.query import GET, MOVE, identifier_of, meaning_of, require
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import association_with
from burnnode.network.spool import SpoolFile
from burnnode.routing import PHOTO_CLASSES

# C-GET must name beforehand all that it takes, in 128 contexts. One syntax in each avoids transcoding.
GETTABLE = [
    *(
        (sop_class, syntax)
        for sop_class in sorted({*PHOTO_CLASSES, uid.VLEndoscopicImageStorage})
        for syntax in TRANSFER_SYNTAXES
        if syntax not in uid.MPEGTransferSyntaxes
    ),
    *((uid.VideoEndoscopicImageStorage, syntax) for syntax in uid.MPEGTransferSyntaxes),
    *(
        (sop_class, syntax)
        for sop_class in (
            uid.SegmentationStorage,
            uid.BasicTextSRStorage,
            uid.EnhancedSRStorage,
            uid.ComprehensiveSRStorage,
            uid.EncapsulatedPDFStorage,
            uid.KeyObjectSelectionDocumentStorage,
        )
        for syntax in (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
    ),
]


@dataclass(frozen=True)
class Fetched:
    objects: int
    problem: str | None


def get_studies(peer: Peer, node: NodeSettings, studies: Iterable[str], out: Path) -> Iterator[Fetched]:
    contexts = [build_context(GET), *(build_context(*pair) for pair in GETTABLE)]
    roles = [build_role(sop_class, scp_role=True) for sop_class in dict(GETTABLE)]
    with _spool_in(out) as spool, association_with(peer, node.ae_title, contexts, roles) as association:
        require(association, GET, peer)
        sockets.spool_with(lambda: SpoolFile(spool, node))
        origin = Origin(peer.ae_title, node.ae_title, peer.host)
        association.bind(evt.EVT_C_STORE, answer_store, [origin, _Folder(out)])
        for study in studies:
            require(association, GET, peer)
            yield _tally(association.send_c_get(identifier_of({"StudyInstanceUID": study}), GET))


def move_studies(
    peer: Peer, node: NodeSettings, studies: Iterable[str], out: Path | None
) -> Iterator[Fetched]:
    """The PACS sends to the address that it knows for our title: to a running node, or to us for `out`."""
    with ExitStack() as stack:
        association = stack.enter_context(association_with(peer, node.ae_title, [build_context(MOVE)]))
        require(association, MOVE, peer)
        association.dimse_timeout = association.network_timeout = sockets.MESSAGE_SECONDS
        if out:
            towards_peer = node.model_copy(update={"host": association.requestor.address})
            only_peer = [Sender(ae_title="*", host=peer.host)]
            spool = stack.enter_context(_spool_in(out))
            try:
                stack.enter_context(listening(towards_peer, only_peer, spool, _Folder(out)))
            except OSError as error:
                raise Unreachable(
                    f"cannot listen on port {node.port}: {error.strerror}. If the node is running, "
                    "stop it, or leave out --out or --move"
                ) from None
        for study in studies:
            require(association, MOVE, peer)
            yield _tally(
                association.send_c_move(identifier_of({"StudyInstanceUID": study}), node.ae_title, MOVE)
            )


class _Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def receive(self, spooled: Path, origin: Origin) -> None:
        read_whole_header(spooled)
        spooled.replace(place_of(spooled, self._folder))

    def close(self, origin: Origin) -> None:
        pass


@contextmanager
def _spool_in(out: Path) -> Iterator[Path]:
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".") as spool:
        yield Path(spool)


def _tally(answers: Iterable[tuple[Dataset, Dataset | None]]) -> Fetched:
    final = Dataset()
    for final, _ in answers:  # noqa: B007 - the last one counts
        pass
    objects = (final.get("NumberOfCompletedSuboperations") or 0) + (
        final.get("NumberOfWarningSuboperations") or 0
    )
    if failed := final.get("NumberOfFailedSuboperations"):
        return Fetched(objects, f"{failed} objects did not arrive")
    return Fetched(objects, None if final.get("Status") in (0, 0xB000) else meaning_of(final))
