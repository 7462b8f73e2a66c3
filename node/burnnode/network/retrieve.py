"""Finding past studies in a PACS (C-FIND), and fetching them (C-GET or C-MOVE)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import Dataset, uid
from pynetdicom import Association, build_context, build_role, evt
from pynetdicom.status import code_to_category

from burnnode.config import NodeSettings, Peer, Sender
from burnnode.dicom.attributes import text
from burnnode.dicom.header import read_whole_header
from burnnode.imaging.stills import TRANSFER_SYNTAXES
from burnnode.network import sockets
from burnnode.network.folder import place_of
from burnnode.network.listener import Origin, answer_store, listening
from burnnode.network.matching import MODALITIES, STUDY_UID, check, unknown
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import association_with
from burnnode.network.spool import SpoolFile
from burnnode.routing import PHOTO_CLASSES

FIND, MOVE, GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))  # study root
LISTED = ("StudyInstanceUID", "StudyDate", "PatientID", "AccessionNumber", "StudyDescription")
MAX_STUDIES = 100_000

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
class Found:
    """The `LISTED` attributes of the studies that match. `unchecked` counts others by the key they lack."""

    studies: list[dict[str, str]]
    unchecked: Counter[str]


@dataclass(frozen=True)
class Fetched:
    objects: int
    problem: str | None


def find_studies(peer: Peer, calling_ae: str, criteria: Mapping[str, str]) -> Found:
    """Raises `Unreachable`, also if the PACS cuts the list short."""
    keys = {keyword: value for keyword, value in criteria.items() if value}
    found = Found([], Counter())
    with association_with(peer, calling_ae, [build_context(FIND)]) as association:
        require(association, FIND, peer)
        studies, problem = _find(association, "STUDY", dict.fromkeys(LISTED, "") | keys)
        if problem:
            raise Unreachable(f"{peer} did not finish the query: {problem}")
        for study in studies:
            verdicts = check(study, keys)
            if unknown(verdicts) == [MODALITIES] and False not in verdicts.values():
                require(association, FIND, peer)
                verdicts = check(study | {MODALITIES: _modalities(association, study[STUDY_UID])}, keys)
            if all(verdicts.values()):
                found.studies.append({keyword: study[keyword] for keyword in LISTED})
            elif False not in verdicts.values():
                found.unchecked[unknown(verdicts)[0]] += 1
    return found


def _modalities(association: Association, study: str) -> str:
    """ModalitiesInStudy is an optional key, but every PACS must give a series' Modality."""
    series, _ = _find(association, "SERIES", {STUDY_UID: study, "SeriesInstanceUID": "", "Modality": ""})
    return "\\".join(it["Modality"] for it in series if it[STUDY_UID] == study and it["Modality"])


def _find(
    association: Association, level: str, keys: Mapping[str, str]
) -> tuple[list[dict[str, str]], str | None]:
    """Each answer's values for the keys, and why the list is not whole."""
    answers = []
    for status, answer in association.send_c_find(identifier_of(keys, level), FIND):
        if answer is not None:
            answers.append({keyword: text(answer, keyword) for keyword in keys})
        elif status.get("Status") != 0:
            return answers, meaning_of(status)
        if len(answers) > MAX_STUDIES:
            association.abort()
            raise Unreachable(f"more than {MAX_STUDIES:,} studies match; narrow the query")
    return answers, None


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


def identifier_of(attributes: Mapping[str, str], level: str | None = "STUDY") -> Dataset:
    identifier = Dataset()
    if level:
        identifier.QueryRetrieveLevel = level
    if not "".join(attributes.values()).isascii():
        identifier.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in attributes.items():
        setattr(identifier, keyword, value)
    return identifier


def require(association: Association, service: uid.UID, peer: Peer) -> None:
    if service not in [context.abstract_syntax for context in association.accepted_contexts]:
        raise Unreachable(f"{peer} does not offer {service.name} to us")
    if not association.is_established:
        raise Unreachable(f"{peer} hung up; check that it lets our AE title query and retrieve")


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


def meaning_of(status: Dataset) -> str:
    if "Status" not in status:
        return "it hung up; check that it lets our AE title query and retrieve"
    if status.Status == 0xA801:
        return "it knows no address for our AE title; add one there"
    return f"status 0x{status.Status:04X} ({code_to_category(status.Status)})"
