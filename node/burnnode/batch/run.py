"""Analyzing files without a network, through the same child processes as a running node."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydicom import Dataset
from pydicom.uid import VLPhotographicImageStorage

from burnnode.api import Unavailable
from burnnode.batch.analyzed import Analyzed
from burnnode.batch.inputs import Input, find_inputs
from burnnode.batch.overview import write_overview
from burnnode.batch.result_folders import ResultFolder, ResultFolders
from burnnode.config import Config
from burnnode.dicom.attributes import text
from burnnode.dicom.header import read_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.containers import is_video
from burnnode.imaging.photo import is_photo
from burnnode.outcome import Conclusion, Outcome, Status
from burnnode.results.contents import REPORT_FILE, Contents, Entry
from burnnode.routing import AIRWAY_ANALYZER, OWN_RESULT, Route
from burnnode.runner.pool import WRAPPED_PHOTO, AnalyzerPool

IMAGE_SUFFIXES = {
    *(".dcm", ".dicom", ".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp"),
    *(".tif", ".tiff", ".bmp", ".mp4", ".mov", ".mpg", ".avi", ".mkv", ".wmv"),
}
UNNAMED_VIDEO = (
    f"a video file does not say what it shows; for a bronchoscopy, give --analyzer {AIRWAY_ANALYZER}"
)

# What routing sees of a photo or video file.
PHOTO_HEADER = Dataset()
PHOTO_HEADER.SOPClassUID = VLPhotographicImageStorage
PHOTO_HEADER.Modality = "XC"
PHOTO_HEADER.PhotometricInterpretation = "RGB"


@dataclass(frozen=True)
class StudyReport:
    """One analyzer's conclusion from several DICOM inputs of one study."""

    analyzer: str
    inputs: list[Path]
    conclusion: Conclusion
    folder: Path


@dataclass(frozen=True)
class _Task:
    path: Path
    header: Dataset | None  # None if the file is not DICOM
    route: Route
    analyzer: str
    folder: ResultFolder


class _Reported(NamedTuple):
    summary: Conclusion | None
    problem: str | None


def analyze(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    analyzer: str | Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    force: bool = False,
) -> list[Analyzed]:
    """Do what `burnnode analyze` does. A bad file is a refused entry; a bad analyzer raises `Unavailable`."""
    given = [paths] if isinstance(paths, str | PathLike) else paths
    names = [analyzer] if isinstance(analyzer, str) else analyzer
    with open_batch(Config(), map(Path, given), Path(out), names, options or {}, force) as batch:
        lines = list(batch)
    if lines:
        write_overview(Path(out), lines)
    return lines


@contextmanager
def open_batch(
    config: Config,
    paths: Iterable[Path],
    out: Path,
    analyzers: Sequence[str],
    options: Mapping[str, Any],
    force: bool,
) -> Iterator[Batch]:
    inputs = list(find_inputs(paths))
    with AnalyzerPool(config, options, jobs=max(1, len(inputs) * max(1, len(analyzers)))) as pool:
        yield Batch(pool, inputs, out, analyzers, force)


class Batch:
    """Routes every file when it is made, and analyzes them, in order, when it is iterated.

    After the last file, `studies` holds the reports of the analyzers that conclude from a whole study.
    What an earlier run made in the same way is used again, unless `force`.
    """

    def __init__(
        self,
        pool: AnalyzerPool,
        inputs: Iterable[Input],
        out: Path,
        analyzers: Sequence[str],
        force: bool = False,
    ) -> None:
        self._pool, self._force = pool, force
        self._made_anew: set[Path] = set()
        self._chosen = tuple(dict.fromkeys(name.lower() for name in analyzers))
        self._folders = ResultFolders(out)
        self._outcomes: dict[tuple[Path, str], Outcome] = {}
        self.studies: list[StudyReport] = []
        inputs = list(inputs)
        routes = pool.map(self._route, (found.path for found in inputs))
        self._steps = [
            step for found, routed in zip(inputs, routes, strict=True) for step in self._plan(found, *routed)
        ]
        names = {*self._chosen, *(step.analyzer for step in self._steps if isinstance(step, _Task))}
        for name in names:
            if problem := pool.problem(name):
                raise Unavailable(f"{name}: {problem}")
        self._makers = {name: pool.fingerprint(name) for name in names}

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Analyzed]:
        yield from self._pool.map(
            lambda step: self._run(step) if isinstance(step, _Task) else step, self._steps
        )
        self.studies = [self._report_on(tasks) for tasks in self._tasks_by_study() if len(tasks) > 1]

    def _route(self, path: Path) -> tuple[Dataset | None, Route]:
        try:
            video = is_video(path)
            header = None if video or is_photo(path) else read_header(path)
            if video and not self._chosen:
                raise UnreadableImage(UNNAMED_VIDEO)
        except UnreadableImage as error:
            return None, Route((), str(error))
        router = self._pool.router
        route = router.route(
            PHOTO_HEADER if header is None else header, router.own_title, chosen=self._chosen
        )
        return header, self._pool.route_by_pixels(path) if route.by_pixels else route

    def _plan(self, found: Input, header: Dataset | None, route: Route) -> Sequence[_Task | Analyzed]:
        path, name, named = found
        if route.reason == OWN_RESULT and not named:  # a study pulled from a PACS holds earlier results
            return []
        if not route.analyzers:
            return [
                Analyzed(input=path, analyzer=analyzer, status="refused", reason=route.reason)
                for analyzer in self._chosen or [None]
            ]
        stem = name.with_suffix("") if name.suffix.lower() in IMAGE_SUFFIXES else name
        several = len(route.analyzers) > 1
        return [
            _Task(
                path,
                header,
                route,
                it,
                self._folders.claim(f"{stem}-{it}" if several else str(stem), it, [path]),
            )
            for it in route.analyzers
        ]

    def _run(self, task: _Task) -> Analyzed:
        earlier = self._earlier(task.folder, task.analyzer)
        outcome, outputs, seconds = (*earlier, 0.0) if earlier else self._analyze(task)
        self._outcomes[task.path, task.analyzer] = outcome
        return Analyzed(
            input=task.path,
            analyzer=task.analyzer,
            seconds=round(seconds, 3),
            outputs=outputs,
            doubt=outcome.doubt,
            is_reused=bool(earlier),
            **outcome.model_dump(include=Analyzed.model_fields.keys() & Outcome.model_fields.keys()),
        )

    def _earlier(self, folder: ResultFolder, analyzer: str) -> tuple[Outcome, list[Path]] | None:
        return None if self._force else folder.made_by(self._makers[analyzer])

    def _analyze(self, task: _Task) -> tuple[Outcome, list[Path], float]:
        self._made_anew.add(task.path)
        with task.folder.scratch() as scratch:
            key = uuid.uuid4().hex  # each run's results are new objects
            outcome, seconds = self._pool.analyze(
                task.analyzer, task.path, task.route.kind, scratch, key, is_photo=task.header is None
            )
            started = time.perf_counter()
            source = scratch / WRAPPED_PHOTO if task.header is None else task.path
            if source.exists() and (
                problem := self._report([Entry(source=source, outcome=outcome)], scratch, key).problem
            ):
                outcome = outcome.model_copy(update={"status": "failed", "reason": problem})
            outputs = task.folder.fill(scratch, outcome, self._makers[task.analyzer])
        return outcome, outputs, seconds + time.perf_counter() - started

    def _tasks_by_study(self) -> list[list[_Task]]:
        """Photo and video files are in no study, as nothing says that they show one patient."""
        studies: dict[tuple[str, ...], dict[str, _Task]] = defaultdict(dict)
        for task in self._steps:
            if isinstance(task, _Task) and task.header and self._pool.listings[task.analyzer].summarizes:
                study, image = text(task.header, "StudyInstanceUID"), text(task.header, "SOPInstanceUID")
                if study:
                    studies[task.analyzer, study, *Demographics.of(task.header).key][
                        image or str(task.path)
                    ] = task
        return [list(tasks.values()) for tasks in studies.values()]

    def _report_on(self, tasks: Sequence[_Task]) -> StudyReport:
        entries = [
            Entry(source=task.path, outcome=self._outcomes[task.path, task.analyzer]) for task in tasks
        ]
        inputs, first, analyzer = [task.path for task in tasks], entries[0].outcome, tasks[0].analyzer
        folder = self._folders.claim("study-report", analyzer, inputs)
        if self._made_anew.isdisjoint(inputs) and (earlier := self._earlier(folder, analyzer)):
            return StudyReport(analyzer, inputs, earlier[0].bare(), folder.path)
        with folder.scratch() as scratch:
            summary, problem = self._report(entries, scratch, uuid.uuid4().hex)
            # Areas in photos that may overlap cannot be added, so without a summary there is only a status.
            best = min((entry.outcome for entry in entries), key=lambda it: get_args(Status).index(it.status))
            conclusion = (
                Conclusion(status="failed", reason=problem)
                if problem
                else summary or Conclusion(status=best.status, reason=best.reason)
            )
            outcome = Outcome(**dict(conclusion), algorithm=first.algorithm, kind=first.kind)
            folder.fill(scratch, outcome, self._makers[analyzer])
        return StudyReport(analyzer, inputs, conclusion, folder.path)

    def _report(self, entries: list[Entry], folder: Path, key: str) -> _Reported:
        name = entries[0].outcome.algorithm.name
        summary = self._pool.summarize(name, [entry.outcome for entry in entries])
        contents = Contents(entries=entries, summaries={name: summary} if summary else {})
        return _Reported(summary, self._pool.report(contents, folder / REPORT_FILE, key))
