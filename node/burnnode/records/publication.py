"""What a study's destinations must be told now: its reports, and which objects to reject."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from burnnode.dicom.rejection import Rejection
from burnnode.dicom.source import Source
from burnnode.outcome import Outcome
from burnnode.records.current import Current, current
from burnnode.results.contents import Contents, Entry, Notice
from burnnode.store.files import Files
from burnnode.store.tables import Delivery, Report, ResultFile, Revision, Study


@dataclass(frozen=True)
class PlannedReport:
    """`summarized` has, by analyzer, the results that it may draw one conclusion from."""

    contents: Contents
    revision_ids: list[int]
    covers_study: bool
    summarized: dict[str, list[Outcome]]
    superseded: list[str]
    """Digests of the sign-offs' reports that it replaces, besides the study's last report."""

    @property
    def key(self) -> str:
        said = [
            self.revision_ids,
            [(it.source.name, it.reason) for it in self.contents.notices],
            self.contents.left_out,
        ]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()


@dataclass(frozen=True)
class PlannedNote:
    """One note serves all the destinations that had the same objects."""

    rejection: Rejection
    digests: tuple[str, ...]
    deliveries: list[Delivery]


def standing_revisions(study: Study) -> list[Revision]:
    """All that the study's report cites."""
    return [
        revision for it in _subjects(study) for revision in (*it.unsigned, *it.signed.values(), *it.failures)
    ]


def last_report(study: Study) -> Report | None:
    return next((report for report in reversed(study.reports) if report.covers_study), None)


def verified_report(study: Study, review: Revision, standing: Sequence[Revision]) -> Report | None:
    """The last report that vouches for the review and says nothing that is out of date."""
    verified = (it for it in reversed(study.reports) if it.is_verified and it.file and not it.file.rejection)
    return next(
        (it for it in verified if review in it.revisions and set(it.revisions) <= set(standing)), None
    )


def planned_reports(study: Study, files: Files) -> list[PlannedReport]:
    """The study's report if it has changed. While that is unverified, each sign-off has its own too."""
    subjects = _subjects(study)
    revisions = standing_revisions(study)
    contents = Contents(
        entries=[entry for it in subjects for entry in _entries(it, files)],
        header=_newest_header(revisions, files),
        notices=list(_notices(study, files)),
        left_out=sum(bool(it.version.damage) for it in study.images if it.analyses and it.withdrawal is None),
    )
    unvouched = [it for it in revisions if it.reviewer and not verified_report(study, it, revisions)]
    superseded = {it: _reports_superseded_by(it, study) for it in unvouched}
    own = [
        PlannedReport(Contents(entries=[_entry(it, files)]), [it.id], False, {}, superseded[it])
        for it in ([] if contents.is_verified else unvouched)
    ]
    summarized = {
        name: [it.outcome for each in subjects for it in each.analyzed if it.analyzer == name]
        for name in dict.fromkeys(it.analyzed[0].analyzer for it in subjects if it.analyzed and not it.signed)
    }
    replaced = [digest for digests in superseded.values() for digest in digests]
    whole = PlannedReport(contents, [it.id for it in revisions], True, summarized, replaced)
    last = last_report(study)
    is_said = last is not None and last.file is not None and last.contents_key == whole.key
    return own if is_said or not (contents.entries or contents.notices) else [*own, whole]


def planned_notes(session: Session, study: Study, files: Files) -> list[PlannedNote]:
    """An object whose file is damaged cannot be listed. The report still withdraws it in words."""
    unrevoked = (
        select(Delivery)
        .join(Delivery.file)
        .where(Delivery.study_id == study.id, Delivery.may_have_arrived, ~Delivery.is_revoked)
        .where(ResultFile.rejection.is_not(None))
        .options(joinedload(Delivery.file))
        .order_by(Delivery.file_id)
    )
    by_destination: defaultdict[tuple[str, Rejection], list[Delivery]] = defaultdict(list)
    for delivery in session.scalars(unrevoked):
        assert delivery.file.rejection
        if not files.damage_of(delivery.file.digest):
            by_destination[delivery.destination, delivery.file.rejection].append(delivery)
    notes: dict[tuple[Rejection, tuple[str, ...]], PlannedNote] = {}
    for (_, rejection), deliveries in by_destination.items():
        digests = tuple(dict.fromkeys(delivery.file.digest for delivery in deliveries))
        notes.setdefault((rejection, digests), PlannedNote(rejection, digests, [])).deliveries.extend(
            deliveries
        )
    return list(notes.values())


def _subjects(study: Study) -> list[Current]:
    """A report cannot cite an image whose header is lost."""
    return [it for image in study.images if not image.version.damage for it in current(image)]


def _newest_header(revisions: Sequence[Revision], files: Files) -> Path | None:
    """The last that was received, so that a birth date or an accession number is the corrected one."""
    standing = {revision.version for revision in revisions}
    arrivals = {
        min(it.id for it in each.image.versions if it.digest == each.digest): each for each in standing
    }
    return files.path(arrivals[max(arrivals)].digest) if arrivals else None


def _notices(study: Study, files: Files) -> Iterator[Notice]:
    """For each image whose results were taken back, for as long as no others stand here in their place."""
    last = {version.image: version for version in study.versions if version.notice}
    for version in (it for image, it in last.items() if image.study is not study or not current(image)):
        # Its results name the patient and the study too.
        results = [it.digest for it in version.image.files if it.study_id == study.id and it.role.is_dicom]
        for digest in (it for it in (version.digest, *results) if not files.damage_of(it)):
            name = Source.read(files.path(digest)).name if digest == version.digest else "one image"
            yield Notice(source=files.path(digest), image=name, reason=str(version.notice))
            break


def _entries(standing: Current, files: Files) -> Iterator[Entry]:
    if standing.unsigned:
        best, *others = standing.unsigned
        outcome = without_signed(best.outcome, standing)
        yield Entry(
            source=files.path(best.version.digest), outcome=outcome, others=[it.outcome for it in others]
        )
    for revision in (*standing.signed.values(), *standing.failures):
        yield _entry(revision, files)


def _entry(revision: Revision, files: Files) -> Entry:
    return Entry(source=files.path(revision.version.digest), outcome=revision.outcome)


def without_signed(clip: Outcome, standing: Current) -> Outcome:
    """An analyzer's result on a clip, less the frames and the grade that a person has signed."""
    rest: dict[str, object] = {
        "frames": [frame for frame in clip.frames if frame.number not in standing.signed]
    }
    if clip.findings and any(review.outcome.findings for review in standing.signed.values()):
        rest |= {"findings": [], "notes": []}
    return clip.model_copy(update=rest)


def _reports_superseded_by(review: Revision, study: Study) -> list[str]:
    return [
        report.file.digest
        for report in study.reports
        if report.is_verified
        and report.file
        and any(it.id == review.supersedes_id for it in report.revisions)
    ][-1:]
