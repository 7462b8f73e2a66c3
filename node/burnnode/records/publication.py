"""What a study's destinations must be told now: its reports, and which objects to reject."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from burnnode.dicom.rejection import Rejection
from burnnode.dicom.source import Source
from burnnode.outcome import Outcome, Review, Role
from burnnode.records.current import Current, airway_grade, current
from burnnode.results.contents import AirwayGrading, Contents, Entry, Notice
from burnnode.store.files import Files
from burnnode.store.tables import Delivery, Report, ResultFile, Revision, Study


@dataclass(frozen=True)
class PlannedReport:
    """`summarized` has, by analyzer, the results that it may draw one conclusion from."""

    role: Role
    contents: Contents
    revision_ids: list[int]
    key: str
    """Equal for reports that would say the same."""
    predecessors: list[str]
    """Digests of the reports that it replaces."""
    summarized: dict[str, list[Outcome]] = field(default_factory=dict)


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


def last_report(study: Study, role: Role = Role.REPORT) -> Report | None:
    return next((it for it in reversed(study.reports) if it.role is role and it.covers_study), None)


def problems(study: Study) -> list[str]:
    """Why documents could not be written when the study was last published."""
    return [it.problem for it in {it.role: it for it in study.reports}.values() if it.problem]


def standing_reports(study: Study) -> list[Report]:
    """Once no outline stands, no report replaces the last outline report, but nobody should get it."""
    outlines, text = last_report(study, Role.OUTLINE), last_report(study)
    stands = outlines and outlines.contents_key == _outlines_key(_outlines(study))
    return [it for it in (outlines if stands else None, text) if it and it.file and not it.file.rejection]


def planned_reports(study: Study, files: Files) -> list[PlannedReport]:
    """The study's outline report and its text report, each if it has changed."""
    header = _newest_header(standing_revisions(study), files)
    plans = _outline_report(study, files, header), _text_report(study, files, header)
    return [it for it in plans if (it.contents.entries or it.contents.notices) and not _is_said(study, it)]


def _is_said(study: Study, plan: PlannedReport) -> bool:
    last = last_report(study, plan.role)
    return bool(last and last.file and not last.file.rejection and last.contents_key == plan.key)


def _text_report(study: Study, files: Files, header: Path | None) -> PlannedReport:
    subjects = _subjects(study)
    contents = Contents(
        entries=[entry for it in subjects for entry in _entries(it, files)],
        header=header,
        notices=list(_notices(study, files)),
        left_out=sum(bool(it.version.damage) for it in study.images if it.analyses and it.withdrawal is None),
        airway=_airway_grading(study, files),
    )
    summarized = {
        name: [it.outcome for each in subjects for it in each.analyzed if it.analyzer == name]
        for name in dict.fromkeys(it.analyzed[0].analyzer for it in subjects if it.analyzed and not it.signed)
    }
    ids = [it.id for it in standing_revisions(study)]
    graded = [contents.airway.review.signed_at] if contents.airway else []
    key = _key(ids, [(it.source.name, it.reason) for it in contents.notices], contents.left_out, *graded)
    return PlannedReport(Role.REPORT, contents, ids, key, _last_written(study, Role.REPORT), summarized)


def _airway_grading(study: Study, files: Files) -> AirwayGrading | None:
    if (graded := airway_grade(study)) is None:
        return None
    return AirwayGrading(
        grade=graded.grade,
        review=Review(reviewer=graded.reviewer, signed_at=graded.created_at),
        sources=[files.path(it.version.digest) for it in study.images if it.id in graded.image_ids],
    )


def _outline_report(study: Study, files: Files, header: Path | None) -> PlannedReport:
    outlines = _outlines(study)
    entries = [
        _entry(revision, files).model_copy(update={"outlines": [files.path(it.digest) for it in own]})
        for revision, own in outlines.items()
    ]
    # Up to 0.2.0, each result's own outline file was sent.
    predecessors = _last_written(study, Role.OUTLINE) or [
        it.file.digest for it in study.deliveries if it.file.role is Role.OUTLINE and it.may_have_arrived
    ]
    contents, ids = Contents(entries=entries, header=header), [it.id for it in outlines]
    return PlannedReport(Role.OUTLINE, contents, ids, _outlines_key(outlines), predecessors)


def _outlines(study: Study) -> dict[Revision, list[ResultFile]]:
    """The outline files of what stands: a person's, or else the best analyzer's."""
    found = {
        revision: [
            file
            for file in revision.files
            if file.role is Role.OUTLINE and (revision.reviewer or file.frame not in it.signed)
        ]
        for it in _subjects(study)
        for revision in (*it.unsigned[:1], *it.signed.values())
    }
    return {revision: files for revision, files in found.items() if files}


def _outlines_key(outlines: dict[Revision, list[ResultFile]]) -> str:
    return _key(*(file.id for files in outlines.values() for file in files))


def _key(*said: object) -> str:
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def _last_written(study: Study, role: Role) -> list[str]:
    return [it.file.digest for it in study.reports if it.role is role and it.covers_study and it.file][-1:]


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
