"""Calling a plugin's methods, and holding it to its contract."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from burnnode.api import INDETERMINATE, Analyzer, CannotAnalyze, Finding, Image, Kind, Result, Summary
from burnnode.burn.cause import Cause, subject_of
from burnnode.outcome import Algorithm, Conclusion, FrameOutcome, Framing

MAX_REASON_LENGTH = 1000


class AnalyzerFailed(Exception):
    """The plugin raised or returned nonsense. The message starts with its name."""


def identify(analyzer: Analyzer) -> Algorithm:
    given = analyzer.options.model_dump()
    return Algorithm(
        name=analyzer.name,
        version=analyzer.version,
        options={
            name: _shown(given[name], it) for name, it in analyzer.options.model_dump(mode="json").items()
        },
        model_name=getattr(analyzer.model, "name", None) or None,
        model_checksum=getattr(analyzer.model, "checksum", None),
    )


def framing_of(analyzer: Analyzer, kind: Kind, cause: Cause) -> Framing:
    subject = subject_of(analyzer.name, analyzer.declaration.segments)
    return Framing(kind=kind, subject=subject, burn_stated=cause is Cause.NAMED_BURN)


def _shown(option: object, as_json: object) -> object:
    return option.name if isinstance(option, Path) else as_json


def analyze(analyzer: Analyzer, image: Image) -> Result:
    """Raises `CannotAnalyze` or `AnalyzerFailed`."""
    rows, columns = image.pixels.shape[:2]
    with _blaming(analyzer):
        result = analyzer.analyze(image)
    if not isinstance(result, Result):
        raise AnalyzerFailed(
            f"{analyzer.name}: analyze returned {type(result).__name__}; it must return a burnnode.Result"
        )
    for segment in result.segments:
        if segment.mask.shape != (rows, columns):
            raise AnalyzerFailed(
                f'{analyzer.name}: mask "{segment.label}" is {segment.mask.shape[0]}x{segment.mask.shape[1]} '
                f"but the image is {rows}x{columns}; resize it to image.pixels.shape[:2]"
            )
    _require_declared(analyzer, result.findings)
    return result


def _require_declared(analyzer: Analyzer, findings: Sequence[Finding]) -> None:
    for finding in findings:
        allowed = analyzer.declaration.findings.get(finding.name)
        if allowed and finding.value not in (*allowed, INDETERMINATE):
            raise AnalyzerFailed(
                f'{analyzer.name}: "{finding.name}" is "{finding.value}", but its declared values are '
                f"{', '.join(allowed)}; give one of those, or declare this one"
            )


def summarizes(analyzer_class: type[Analyzer]) -> bool:
    return analyzer_class.summarize is not Analyzer.summarize


def summarize(analyzer: Analyzer, frames: Sequence[FrameOutcome]) -> Summary | None:
    """Raises `CannotAnalyze` or `AnalyzerFailed`."""
    with _blaming(analyzer):
        summary = analyzer.summarize(
            [Result(findings=f.findings, measurements=f.measurements, notes=f.notes) for f in frames]
        )
    if summary is None:
        return None
    if not isinstance(summary, Summary):
        raise AnalyzerFailed(
            f"{analyzer.name}: summarize returned {type(summary).__name__}; "
            "it must return a burnnode.Summary or None"
        )
    if not all(0 <= index < len(frames) for index in summary.key_images):
        raise AnalyzerFailed(
            f"{analyzer.name}: key_images is {list(summary.key_images)} but there are {len(frames)} results; "
            "count them from 0"
        )
    _require_declared(analyzer, summary.findings)
    return summary


def conclusion_of(summary: Summary, frames: Sequence[FrameOutcome]) -> Conclusion:
    found = summary.findings or summary.measurements or any(frame.outlined for frame in frames)
    return Conclusion(
        status="ok" if found else "no-finding",
        findings=list(summary.findings),
        measurements=list(summary.measurements),
        notes=list(summary.notes),
        analyzer_measurements=list(summary.measurements),
        analyzer_notes=list(summary.notes),
    )


def stopped_by(error: Exception) -> Conclusion:
    reason = str(error)[:MAX_REASON_LENGTH].encode(errors="replace").decode() or "no reason was given"
    return Conclusion(status="failed" if isinstance(error, AnalyzerFailed) else "refused", reason=reason)


def located(error: BaseException, analyzer_class: type[Analyzer]) -> str:
    """The error, with the last line of the plugin's own package that led to it."""
    package = analyzer_class.__module__.partition(".")[0]
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            place = f" ({Path(frame.f_code.co_filename).name}, line {line}, in {frame.f_code.co_name})"
    return f"{type(error).__name__}: {error}{place}"


@contextmanager
def _blaming(analyzer: Analyzer) -> Iterator[None]:
    try:
        yield
    except CannotAnalyze:
        raise
    except (Exception, SystemExit) as error:
        raise AnalyzerFailed(f"{analyzer.name}: {located(error, type(analyzer))}") from error
