"""One study's reviewed photos, with their SEGs and reports written anew from the stored masks and figures."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from burnnode.api import Segment
from burnnode.dicom.codes import area_name
from burnnode.dicom.provenance import NODE, Provenance
from burnnode.dicom.seg import write_segs
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.dicom.sr_outline import Outlined, read_outlines, write_outlines
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.measure.shapes import Area
from burnnode.outcome import Facts, FrameOutcome, Outcome, Role
from burnnode.records.airway import grade_on, key_frames
from burnnode.records.current import airway_grade, signed_reviews
from burnnode.records.frames import FrameResult
from burnnode.records.identifiable import Identifiable, why_identifiable
from burnnode.research.deidentified.photo import new_photo
from burnnode.research.deidentified.pixel_data import BurnedInText
from burnnode.research.deidentified.profile import copy_result, save_declared
from burnnode.research.deidentified.pseudonymizer import Pseudonymizer
from burnnode.research.deidentified.vocabulary import NAMELESS, plain_labels, plain_outcome
from burnnode.results.contents import AirwayGrading, Contents, Entry
from burnnode.results.overlay import colours
from burnnode.results.report import write_report
from burnnode.store.files import Files
from burnnode.store.tables import Image, Study

_SEEN = Outcome(status="ok", frames=[FrameOutcome(status="ok")], algorithm=NODE, kind="bronchoscopy")


class LeftOut(StrEnum):
    NOT_REVIEWED = "not signed off"
    WITHDRAWN = "withdrawn"
    BURNED_IN = "marked as having burned-in annotation"
    DAMAGED = "with a damaged or missing file"


@dataclass(frozen=True)
class _Signed:
    """What a person has said of a frame. An examination's grade has no `stored` result of its own."""

    outcome: Outcome
    key: tuple[str, int]
    stored: FrameResult | None = None


@dataclass
class StudyWriter:
    study: Study
    pseudonymizer: Pseudonymizer
    files: Files
    out: Path
    photos: int = 0
    unstated: int = 0
    left_out: dict[int, LeftOut | Identifiable] = field(default_factory=dict)
    _entries: list[Entry] = field(default_factory=list)
    _outlined: list[Outlined] = field(default_factory=list)
    _graded: list[Path] = field(default_factory=list)
    _keys: list[str] = field(default_factory=list)

    def write(self) -> None:
        with self.files.scratch() as scratch:
            for image in (it for it in self.study.images if not it.is_aside):
                if reason := self._write_image(image, scratch):
                    self.left_out[image.id] = reason
            if self._entries:
                self._write_reports(scratch)

    def _write_image(self, image: Image, scratch: Path) -> LeftOut | Identifiable | None:
        if not (frames := _signed_frames(image)):
            return LeftOut.NOT_REVIEWED if image.withdrawal is None else LeftOut.WITHDRAWN
        if identifiable := why_identifiable(image, self.files):
            return identifiable
        stored = [it.stored for results in frames.values() for it in results if it.stored]
        masks = [file.digest for it in stored for file in it.files(Role.SEG, Role.OUTLINE)]
        if any(map(self.files.damage_of, [image.version.digest, *masks])):
            return LeftOut.DAMAGED
        reason = None
        for frame, results in frames.items():
            try:
                self._write_frame(image, frame, results, scratch)
            except BurnedInText:
                reason = LeftOut.BURNED_IN
            except UnreadableImage:
                reason = LeftOut.DAMAGED
        return reason

    def _write_frame(self, image: Image, frame: int | None, results: list[_Signed], scratch: Path) -> None:
        original, kind = self.files.path(image.version.digest), results[-1].outcome.kind
        photo = new_photo(image, original, frame, kind, self.pseudonymizer)
        name = self.pseudonymizer.key(photo.SOPInstanceUID)[:12]
        save_declared(photo, path := self._path(f"{name}-photo.dcm"))
        self.photos += 1
        if grade_on(image):
            self._graded.append(path)
        facts = Facts(**Site.of(photo)._asdict(), taken=self.pseudonymizer.shifted(image.taken))
        for number, signed in enumerate(results, 1):
            plain, key = plain_outcome(signed.outcome, facts), self.pseudonymizer.key(name, *signed.key)
            self.unstated += len(signed.outcome.findings) - len(plain.findings)
            self._entries.append(Entry(source=path, outcome=plain))
            self._keys.append(key)
            if signed.stored and signed.stored.outlined:
                stem = scratch / f"{name}-seg{number}"
                for seg in self._write_masks(signed.stored, plain, Source.read(path), key, stem):
                    copy_result(seg, facts.taken, self.pseudonymizer, self._path(seg.name))
                    seg.unlink()

    def _write_masks(
        self, stored: FrameResult, plain: Outcome, photo: Source, key: str, stem: Path
    ) -> list[Path]:
        labels, provenance = (
            plain_labels(stored.revision.outcome),
            Provenance(plain.algorithm, key, plain.review),
        )
        for _, regions in map(read_outlines, stored.paths(self.files, Role.OUTLINE)):
            self._outlined.append(Outlined(photo, {labels[it]: regions[it] for it in regions}, provenance))
        segments = [Segment(labels[label], mask) for label, mask in stored.masks(self.files).items()]
        figures = {it.name: Area(it.value, it.unit) for it in plain.measurements}
        areas = {label: figures[area_name(label)] for label in labels.values()}
        return write_segs(segments, colours(segments), areas, photo, provenance, stem, "full")

    def _write_reports(self, scratch: Path) -> None:
        contents, keys = Contents(entries=self._entries), self._keys
        if self._graded and (grade := airway_grade(self.study)):
            contents.airway = AirwayGrading(grade=grade.grade, review=NAMELESS, sources=self._graded)
            keys = [*keys, f"grade {grade.id}"]
        key, taken = self.pseudonymizer.key(*keys), max(it.outcome.facts.taken for it in self._entries)
        write_report(contents, scratch / "report.dcm", key)
        if outlined := [replace(it, provenance=replace(it.provenance, key=key)) for it in self._outlined]:
            write_outlines(outlined, outlined[-1].source, "outlines", scratch / "outlines.dcm")
        for report in scratch.iterdir():
            copy_result(report, taken, self.pseudonymizer, self._path(report.name))

    def _path(self, name: str) -> Path:
        study = f"study-{self.pseudonymizer.key('folder', self.study.id)[:12]}"
        return self.out / self.pseudonymizer.pseudonym.person / study / name


def _signed_frames(image: Image) -> dict[int | None, list[_Signed]]:
    """The frames with a review of their own, and the key frames that a clinician saw on grading."""
    frames: dict[int | None, list[_Signed]] = {}
    for review in signed_reviews(image):
        signed = _Signed(review.outcome, ("review", review.id), FrameResult.of(review))
        frames.setdefault(review.frame, []).append(signed)
    if grade := grade_on(image):
        for key in key_frames(image):
            frames.setdefault(key.frame, [_Signed(_SEEN, ("grade", grade.id))])
    return frames
