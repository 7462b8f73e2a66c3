"""Read, analyze, build: the one path behind `serve`, `analyze` and `evaluate`."""

from collections.abc import Sequence
from pathlib import Path

from burnnode.api import Analyzer, CannotAnalyze, Kind
from burnnode.burn.cause import Cause, cause_of, judged
from burnnode.config import SegGeometry
from burnnode.dicom.descriptions import descriptions
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.pixels import Frame, read_frames
from burnnode.outcome import Conclusion, Facts, FrameOutcome, Outcome, without_folders
from burnnode.results import measuring
from burnnode.results.builder import Builder, open_source
from burnnode.results.files import ResultFiles
from burnnode.runner import calls


def analyze_object(
    path: Path,
    analyzer: Analyzer,
    kind: Kind,
    out: Path,
    key: str,
    facts: Facts | None = None,
    seg_geometry: SegGeometry = "full",
) -> Outcome:
    """Analyze each frame of a DICOM file, and write the results into the empty folder `out`.

    A bad image or a faulty plugin gives a `refused` or `failed` outcome and no files. The same `key` gives
    the same UIDs.
    """
    source, facts = open_source(path, facts)
    cause = cause_of(descriptions(source.header), facts.patient_has_burn)
    framing = calls.framing_of(analyzer, kind, cause)
    provenance = Provenance(calls.identify(analyzer), key, declaration=analyzer.declaration)
    with ResultFiles(out, source, provenance, seg_geometry, facts) as files:
        body = measuring.body_of(source.header)
        builder = Builder(files, framing, facts, body, shelve=calls.summarizes(type(analyzer)))
        frames = builder.frames
        try:
            unread = []
            try:
                for frame in read_frames(path, kind=kind):
                    _analyze_frame(frame, analyzer, cause, builder)
            except UnreadableImage as error:
                if not frames:
                    raise
                why = without_folders(str(error))
                unread = [f"Nothing after frame {frames[-1].number} could be read: {why}"]
            conclusion = _conclude(frames, analyzer, files)
            conclusion.notes.extend(unread)
        except (UnreadableImage, CannotAnalyze, calls.AnalyzerFailed) as error:
            files.discard()
            conclusion = calls.stopped_by(error)
            frames = [frame for frame in frames if frame.status == "refused"]
    return builder.outcome(conclusion, frames)


def study_summary(analyzer: Analyzer, outcomes: Sequence[Outcome]) -> Conclusion | None:
    """The analyzer's conclusion from its results on one patient's study, if it draws one."""
    frames = _analyzed([frame for outcome in outcomes for frame in outcome.frames])
    if not frames:
        return None
    try:
        summary = calls.summarize(analyzer, frames)
    except (CannotAnalyze, calls.AnalyzerFailed) as error:
        return calls.stopped_by(error)
    return calls.conclusion_of(summary, frames) if summary else None


def _analyze_frame(frame: Frame, analyzer: Analyzer, cause: Cause, builder: Builder) -> None:
    try:
        builder.add(frame, lambda image: judged(calls.analyze(analyzer, image), cause))
    except CannotAnalyze as error:
        builder.frames.append(FrameOutcome(**dict(calls.stopped_by(error)), number=frame.number))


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


def _analyzed(frames: Sequence[FrameOutcome]) -> list[FrameOutcome]:
    return [frame for frame in frames if frame.status != "refused"]
