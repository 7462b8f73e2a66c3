"""Read, analyze, encode: the one path behind `serve`, `analyze` and `evaluate`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from burnnode.api import Analyzer, CannotAnalyze, Kind
from burnnode.config import SegGeometry
from burnnode.dicom import overlay
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.source import Source
from burnnode.dicom.sr_text import write_text_report
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.pixels import Frame, read_frames
from burnnode.measure.marker.scale import scaled
from burnnode.outcome import Conclusion, FrameOutcome, Outcome, Status
from burnnode.results import measuring
from burnnode.results.files import ResultFiles
from burnnode.results.pictures import illustrate
from burnnode.runner import calls

_BEST_FIRST: Sequence[Status] = ("ok", "no-finding", "failed", "refused")


def analyze_object(
    source: Path, analyzer: Analyzer, kind: Kind, out: Path, key: str, *, seg_geometry: SegGeometry = "full"
) -> Outcome:
    """Analyze each frame of a DICOM file, and write the results into the empty folder `out`.

    A bad image or a faulty plugin gives a `refused` or `failed` outcome and no files. The same `key` gives
    the same UIDs.
    """
    algorithm = calls.identify(analyzer)
    frames: list[FrameOutcome] = []
    with ResultFiles(out, Source.read(source), Provenance(algorithm, key), seg_geometry) as files:
        try:
            unread = []
            try:
                for frame in read_frames(source, kind=kind):
                    frames.append(_analyze_frame(frame, analyzer, files))
            except UnreadableImage as error:
                if not frames:
                    raise
                unread = [f"Nothing after frame {frames[-1].number} could be read: {error}"]
            conclusion = _conclude(frames, analyzer, files)
            conclusion.notes.extend(unread)
        except (UnreadableImage, CannotAnalyze, calls.AnalyzerFailed) as error:
            files.discard()
            conclusion = calls.stopped_by(error)
            frames = [frame for frame in frames if frame.status == "refused"]
    return Outcome(**dict(conclusion), algorithm=algorithm, kind=kind, frames=frames, outputs=files.names)


def write_report(
    entries: Sequence[tuple[Path, Outcome]],
    analyzer: Analyzer | None,
    out: Path,
    key: str,
    predecessor: Path | None = None,
) -> Conclusion:
    """Write the file `out`: one analyzer's text report on objects of one study and one patient.

    Returns the analyzer's summary if it has one. Otherwise one object's conclusion is the study's, and
    several give only the best status among them, as areas in photos that may overlap cannot be added.
    """
    outcomes = [outcome for _, outcome in entries]
    summary = _study_summary(analyzer, outcomes) if analyzer else None
    best = min(outcomes, key=lambda outcome: _BEST_FIRST.index(outcome.status))
    sources = [(Source.read(path), outcome) for path, outcome in entries]
    write_text_report(sources, summary, Provenance(best.algorithm, key), out, predecessor)
    if summary:
        return summary
    return best.bare() if len(outcomes) == 1 else Conclusion(status=best.status, reason=best.reason)


def _analyze_frame(frame: Frame, analyzer: Analyzer, files: ResultFiles) -> FrameOutcome:
    image, scale_problem = scaled(frame.image)
    photo = overlay.fitted(image.pixels)  # first, as a plugin may draw on what it is given
    try:
        result = calls.analyze(analyzer, image)
    except CannotAnalyze as error:
        return FrameOutcome(**dict(calls.stopped_by(error)), number=frame.number)
    body = measuring.body_of(files.source.header)
    outcome = measuring.measured(result, frame.number, image.scale, body, scale_problem)
    if outcome.scale_source:
        photo = overlay.with_scale(photo, image)
    found = [segment for segment in result.segments if segment.label in outcome.outlined]
    pictures = illustrate(
        photo, replace(result, segments=found), outcome, image.kind, files.provenance.signature
    )
    if calls.summarizes(type(analyzer)):
        files.shelve_pictures(frame.number, pictures)
    else:
        files.write_pictures(frame.number, pictures)
    if found:
        files.write_masks(frame.number, found, image.scale)
    if result.regions:
        files.write_regions(frame.number, result.regions)
    return outcome


def _conclude(frames: Sequence[FrameOutcome], analyzer: Analyzer, files: ResultFiles) -> Conclusion:
    analyzed = _analyzed(frames)
    if not analyzed:
        raise CannotAnalyze("; ".join(dict.fromkeys(str(frame.reason) for frame in frames)))
    if calls.summarizes(type(analyzer)):
        summary = calls.summarize(analyzer, analyzed)
        files.write_shelved(sorted(set(summary.key_images or [0])) if summary else range(len(analyzed)))
        if summary:
            return calls.conclusion_of(summary, analyzed)
    if len(frames) == 1:
        return frames[0].bare()
    return Conclusion(
        status="ok" if any(frame.status == "ok" for frame in analyzed) else "no-finding",
        notes=[f"{len(analyzed)} of {len(frames)} frames were analyzed, each on its own."],
    )


def _study_summary(analyzer: Analyzer, outcomes: Sequence[Outcome]) -> Conclusion | None:
    frames = _analyzed([frame for outcome in outcomes for frame in outcome.frames])
    if not frames or not calls.summarizes(type(analyzer)):
        return None
    try:
        summary = calls.summarize(analyzer, frames)
    except (CannotAnalyze, calls.AnalyzerFailed) as error:
        return calls.stopped_by(error)
    return calls.conclusion_of(summary, frames) if summary else None


def _analyzed(frames: Sequence[FrameOutcome]) -> list[FrameOutcome]:
    return [frame for frame in frames if frame.status != "refused"]
