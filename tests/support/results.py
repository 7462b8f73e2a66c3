"""Analyzers that answer as a test tells them to, and ways to run them and read their reports."""

import numpy as np
import pydicom

import burnnode as bn
from burnnode.results.contents import Contents, Entry
from burnnode.results.report import write_report
from burnnode.runner.pipeline import analyze_object, study_summary
from tests.support.objects import photo_object, save


class Scripted(bn.Analyzer):
    """Gives its answers in turn, and raises those that are exceptions."""

    name, version, accepts = "scripted", "1.0", frozenset({"photo"})
    declaration = bn.Declaration(segments=[bn.BURN])

    class Options(bn.Options):
        level: int = 1

    def __init__(self, *answers, **options):
        super().__init__(self.Options(**options))
        self.answers = iter(answers)

    def analyze(self, image):
        answer = next(self.answers)
        if isinstance(answer, BaseException):
            raise answer
        return answer


class Summarizing(Scripted):
    def __init__(self, *answers, summarize):
        super().__init__(*answers)
        self._summarize = summarize

    def summarize(self, results):
        return self._summarize(results)


def box(shape=(40, 50), rows=slice(5, 15), columns=slice(10, 30)):
    """By default, 200 pixels."""
    mask = np.zeros(shape, bool)
    mask[rows, columns] = True
    return mask


def burn(mask, **more):
    return bn.Result(segments=[bn.Segment(bn.BURN, mask)], **more)


def plain_photo(shape=(40, 50), **attributes):
    """A shape of three numbers is (frames, rows, columns)."""
    return photo_object(np.full((*shape, 3), (200, 150, 130), np.uint8), **attributes)


def run(analyzer, folder, dataset=None, kind="photo", key="key", **settings):
    """Analyze a photo into `folder`. Returns the (source, outcome) that a report takes."""
    source = save(dataset or plain_photo(), folder.parent / f"{folder.name}.source")
    folder.mkdir()
    return source, analyze_object(source, analyzer, kind, folder, key, **settings)


def report_on(entries, path, analyzer=None, key="key", predecessors=()):
    """Write the text report on what `run` gave. Returns the summary of `analyzer`, if there is one."""
    summary = analyzer and study_summary(analyzer, [outcome for _, outcome in entries])
    contents = Contents(
        entries=[Entry(source=source, outcome=outcome) for source, outcome in entries],
        summaries={analyzer.name: summary} if summary else {},
    )
    write_report(contents, path, key, predecessors)
    return summary


def file_names(outcome):
    return [file.name for file in outcome.files]


def report_lines(path):
    """A structured report as "name: value" lines, with a container as its name alone."""
    return lines_of(pydicom.dcmread(path))


def lines_of(report):
    return list(_lines(report))


def _lines(parent):
    for item in parent.get("ContentSequence", []):
        name = item.ConceptNameCodeSequence[0].CodeMeaning
        match item.ValueType:
            case "TEXT":
                yield f"{name}: {item.TextValue}"
            case "CODE":
                yield f"{name}: {item.ConceptCodeSequence[0].CodeMeaning}"
            case "NUM":
                number = item.MeasuredValueSequence[0]
                yield f"{name}: {number.NumericValue} {number.MeasurementUnitsCodeSequence[0].CodeValue}"
            case "IMAGE":
                image = item.ReferencedSOPSequence[0]
                frame = image.get("ReferencedFrameNumber", "")
                yield f"Image: {image.ReferencedSOPInstanceUID} {frame}".strip()
            case "CONTAINER":
                yield name
        yield from _lines(item)
