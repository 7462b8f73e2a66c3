"""The work that the node gives its child processes. Whatever a plugin does fails only its own job."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from burnnode.api import BURN, Kind
from burnnode.burn.cause import subject_of
from burnnode.dicom.header import read_header
from burnnode.dicom.rejection import Rejection
from burnnode.dicom.visit import Visit
from burnnode.outcome import Algorithm, Conclusion, Facts, Outcome, OutputFile, Status
from burnnode.results.assessment.contents import AssessmentContents
from burnnode.results.contents import Contents
from burnnode.results.edits import Correction
from burnnode.routing import Route, Router
from burnnode.runner import tasks
from burnnode.runner.loading import LoadingPool
from burnnode.runner.messages import Choice, PhotoInfo
from burnnode.runner.process import ChildProcess, Crashed, WorkFailed

WRAPPED_PHOTO = "source.dcm"


class AnalyzerPool(LoadingPool):
    def analyze(
        self,
        name: str,
        source: Path,
        kind: Kind,
        out: Path,
        key: str,
        facts: Facts | None = None,
        *,
        is_photo: bool = False,
    ) -> tuple[Outcome, float]:
        """Write one object's results into the empty folder `out`. Also gives the seconds, without loading.

        A photo or video file (`is_photo`) is first written there as DICOM.
        """
        with self._child() as child:
            # A crash may be the machine's doing, such as a kill for memory, so it earns a second try.
            for _ in range(2):
                started = time.perf_counter()
                try:
                    choice = self._load(child, name)
                    started = time.perf_counter()
                    outcome = self._analyze(child, choice, source, kind, out, key, facts, is_photo)
                    break
                except WorkFailed as error:
                    outcome = self._without_result(name, "failed", f"{name}: {error}")
                    shutil.rmtree(out)
                    out.mkdir()
                    if not isinstance(error, Crashed):
                        break
        return outcome, time.perf_counter() - started

    @cached_property
    def router(self) -> Router:
        return Router(
            self.config.node.ae_title, self.config.routes, self.listings, lambda: self.burn_analyzer
        )

    def route_by_pixels(self, source: Path) -> Route:
        """Settle a route that the header left open, by what the burn analyzer takes the picture for."""
        shows = None
        if name := self.burn_analyzer:
            with self._child() as child, suppress(WorkFailed):  # then the header's guess stands
                shows = child.call(self._seconds, tasks.kind_of, self._load(child, name), source)
        return self.router.route(read_header(source), self.router.own_title, shows=shows)

    def photo_info(self, photo: Path) -> PhotoInfo:
        """Raises `WorkFailed`."""
        with self._child() as child:
            return child.call(self._seconds, tasks.photo_info, photo, None)

    def wrap(self, photo: Path, kind: Kind, out: Path, visit: Visit, number: int) -> str | None:
        """Write a photo or video as DICOM, or say why it cannot be read. Raises `WorkFailed`."""
        with self._child() as child:
            return child.call(self._seconds, tasks.wrap, photo, kind, out, visit, number)

    def summarize(self, name: str, outcomes: Sequence[Outcome]) -> Conclusion | None:
        """An analyzer's conclusion from its results on one study, if it draws one."""
        if not (
            name in self.listings and self.listings[name].summarizes and any(it.succeeded for it in outcomes)
        ):
            return None
        with self._child() as child:
            try:
                return child.call(self._seconds, tasks.summarize, self._load(child, name), list(outcomes))
            except WorkFailed as error:  # the images' own results are reported all the same
                return Conclusion(status="failed", reason=f"{name}: {error}")

    def report(
        self, contents: Contents, out: Path, key: str, predecessors: Sequence[Path] = ()
    ) -> str | None:
        """Write the text report `out`, or say why that cannot be done."""
        return self._write("report", out, tasks.report, contents, out, key, list(predecessors))

    def outline_report(self, contents: Contents, out: Path, key: str, predecessors: list[Path]) -> str | None:
        return self._write("outline report", out, tasks.outline_report, contents, out, key, predecessors)

    def rejection_note(self, rejected: list[Path], rejection: Rejection, key: str, out: Path) -> str | None:
        return self._write("rejection note", out, tasks.rejection_note, rejected, rejection, key, out)

    def _write(self, what: str, out: Path, task: Callable[..., None], *arguments: object) -> str | None:
        with self._child() as child:
            for _ in range(2):  # as in `analyze`
                try:
                    child.call(self._seconds, task, *arguments)
                    return None
                except WorkFailed as error:
                    problem = f"the {what} could not be written: {error}"
        out.unlink(missing_ok=True)
        return problem

    def assessment(self, contents: AssessmentContents, out: Path, key: str) -> list[OutputFile]:
        """Write a signed assessment's documents into the empty folder `out`. Raises `WorkFailed`."""
        with self._child_at_once() as child:
            return child.call(self._seconds, tasks.assessment, contents, out, key)

    def review(self, source: Path, correction: Correction, facts: Facts, out: Path, key: str) -> Outcome:
        """Write the results that a reviewer signs off into the empty folder `out`. Loads no plugin.

        If that cannot be done, the outcome is `refused` or `failed`, and lists no files.
        """
        geometry = self.config.node.seg_geometry
        with self._child_at_once() as child:
            try:
                return child.call(self._seconds, tasks.review, source, correction, facts, out, key, geometry)
            except WorkFailed as error:
                reason = f"the review could not be written: {error}"
                return self._without_result(correction.start.algorithm.name, "failed", reason)

    @property
    def _seconds(self) -> float:
        return self.config.node.timeout_seconds

    def _analyze(
        self,
        child: ChildProcess,
        choice: Choice,
        source: Path,
        kind: Kind,
        out: Path,
        key: str,
        facts: Facts | None,
        is_photo: bool,
    ) -> Outcome:
        if kind not in choice.listing.accepts:
            kind = choice.listing.accepts[0]  # who names an analyzer knows what the image shows
        if is_photo:
            if reason := child.call(self._seconds, tasks.wrap, source, kind, out / WRAPPED_PHOTO):
                return self._without_result(choice.listing.name, "refused", reason)
            source = out / WRAPPED_PHOTO
        geometry = self.config.node.seg_geometry
        # Threads change a score's last digits, so a batch's share must not depend on timing.
        jobs = len(self._children) - (0 if self._is_batch else self._idle.qsize())
        return child.call(self._seconds, tasks.analyze, choice, source, kind, out, key, facts, geometry, jobs)

    def _without_result(self, name: str, status: Status, reason: str) -> Outcome:
        listing = self.listings.get(name)
        algorithm = Algorithm(name=name, version=(listing and listing.version) or "unknown")
        labels = (listing and listing.segments) or ([BURN] if self._is_burn_analyzer(name) else [])
        return Outcome(status=status, reason=reason, algorithm=algorithm, subject=subject_of(name, labels))
