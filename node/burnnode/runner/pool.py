"""The installed analyzers, in a pool of child processes. Whatever a plugin does fails only its own job."""

import logging
import queue
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

from burnnode.api import BURN, Kind
from burnnode.burn.cause import subject_of
from burnnode.config import Config
from burnnode.dicom.header import read_header
from burnnode.dicom.rejection import Rejection
from burnnode.outcome import Algorithm, Conclusion, Facts, Outcome, Status
from burnnode.results.contents import Contents
from burnnode.results.edits import Correction
from burnnode.routing import Route, Router
from burnnode.runner import tasks
from burnnode.runner.messages import Choice, Listing
from burnnode.runner.plugins import plugin_names
from burnnode.runner.process import ChildProcess, Crashed, WorkFailed

log = logging.getLogger(__name__)

IMPORT_SECONDS = 60
LOAD_SECONDS = 900  # the first load may download a backbone
WRAPPED_PHOTO = "source.dcm"

Item = TypeVar("Item")
Done = TypeVar("Done")


class AnalyzerPool:
    def __init__(
        self, config: Config, options: Mapping[str, Any] | None = None, jobs: int | None = None
    ) -> None:
        """`options` go to every analyzer, on top of the config's. `jobs` caps the number of children."""
        self.config = config
        self._options = dict(options or {})
        self._children = [ChildProcess() for _ in range(config.node.workers)][:jobs]
        self._spare, self._spare_turn = ChildProcess(), threading.Lock()  # started when it is first needed
        self._problems: dict[str, str | None] = {}
        self._loading = threading.Lock()
        # Last in, first out: a quiet node keeps using its warmest child.
        self._idle: queue.LifoQueue[ChildProcess] = queue.LifoQueue()
        for child in self._children:
            child.start()
            self._idle.put(child)
        self.listings = self._list_analyzers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for child in (*self._children, self._spare):
            child.close()

    def _list_analyzers(self) -> dict[str, Listing]:
        """Every analyzer by name. A plugin that cannot be imported is listed too, with its problem."""
        listings: dict[str, Listing] = {}
        for plugin in plugin_names():
            try:
                with self._child() as child:
                    offered = child.call(IMPORT_SECONDS, tasks.list_plugin, plugin)
            except (WorkFailed, OSError) as error:
                offered = [Listing(name=plugin.lower(), plugin=plugin, problem=str(error))]
            for listing in offered:
                if listing.name in listings:
                    listing.problem = (
                        f"both {listings[listing.name].plugin} and {plugin} offer it; remove one"
                    )
                listings[listing.name] = listing
        return listings

    def problem(self, name: str) -> str | None:
        """Load the analyzer with its options, in all children at once, and say why not if that fails."""
        with self._loading, ExitStack() as held:
            if name not in self._problems:
                children = [held.enter_context(self._child()) for _ in self._children]
                problems = list(self.map(partial(self._try_loading, name=name), children))
                self._problems[name] = problems[0] if all(problems) else None
        return self._problems[name]

    def map(self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """In order, from as many threads as there are children. Ctrl-C waits for none of them."""
        threads = ThreadPoolExecutor(len(self._children))
        try:
            yield from threads.map(work, items)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def burn_analyzer(self) -> str | None:
        """The most accurate one that can run here. Failing that the first, whose jobs then fail visibly."""
        names = self.config.node.burn_analyzers
        if not self._options:  # a wrong option must be an error, not a quiet change of analyzer
            for name in names:
                if (problem := self.problem(name)) is None:
                    return name
                log.warning("%s is unavailable: %s", name, problem)
        return next(iter(names), None)

    def warm(self) -> None:
        """Load what the config names: a mistake shows at the start, and the first photo waits for nothing."""
        if self.burn_analyzer:
            log.info("photos go to %s", self.burn_analyzer)
        for name in sorted(self.config.named_analyzers):
            if problem := self.problem(name):
                log.warning("%s is unavailable: %s", name, problem)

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
        with self._child() as child:
            for _ in range(2):  # as in `analyze`
                try:
                    child.call(self._seconds, tasks.report, contents, out, key, list(predecessors))
                    return None
                except WorkFailed as error:
                    problem = f"the report could not be written: {error}"
        out.unlink(missing_ok=True)
        return problem

    def rejection_note(self, rejected: Sequence[Path], rejection: Rejection, key: str, out: Path) -> None:
        """Raises `WorkFailed`."""
        with self._child() as child:
            child.call(self._seconds, tasks.rejection_note, list(rejected), rejection, key, out)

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
        return child.call(self._seconds, tasks.analyze, choice, source, kind, out, key, facts, geometry)

    def _load(self, child: ChildProcess, name: str) -> Choice:
        listing = self.listings.get(name)
        if listing is None:
            raise WorkFailed(f"no such analyzer; installed are: {', '.join(self.listings)}")
        if listing.problem:
            raise WorkFailed(listing.problem)
        options = self.config.analyzers.get(name, {}) | self._options
        choice = Choice(listing=listing, options=options, is_burn_analyzer=self._is_burn_analyzer(name))
        child.call(LOAD_SECONDS, tasks.load, choice)
        return choice

    def _try_loading(self, child: ChildProcess, name: str) -> str | None:
        try:
            with suppress(Crashed):  # as in `analyze`, a crash earns a second try
                self._load(child, name)
                return None
            self._load(child, name)
        except WorkFailed as error:
            return str(error)
        return None

    def _without_result(self, name: str, status: Status, reason: str) -> Outcome:
        listing = self.listings.get(name)
        algorithm = Algorithm(name=name, version=(listing and listing.version) or "unknown")
        labels = (listing and listing.segments) or ([BURN] if self._is_burn_analyzer(name) else [])
        return Outcome(status=status, reason=reason, algorithm=algorithm, subject=subject_of(name, labels))

    def _is_burn_analyzer(self, name: str) -> bool:
        return name in self.config.node.burn_analyzers

    @contextmanager
    def _child(self) -> Iterator[ChildProcess]:
        child = self._idle.get()
        try:
            yield child
        finally:
            self._idle.put(child)

    @contextmanager
    def _child_at_once(self) -> Iterator[ChildProcess]:
        """For a person, who must not wait behind analyses that may take minutes."""
        with ExitStack() as held:
            try:
                child = self._idle.get_nowait()
                held.callback(self._idle.put, child)
            except queue.Empty:
                held.enter_context(self._spare_turn)
                child = self._spare
            yield child
