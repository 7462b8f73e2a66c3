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

from burnnode.api import Kind
from burnnode.config import Config
from burnnode.outcome import Algorithm, Conclusion, Correction, Outcome, Status
from burnnode.runner.messages import Choice, Listing
from burnnode.runner.plugins import plugin_names
from burnnode.runner.worker import Crashed, Worker, WorkFailed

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
        """`options` go to every analyzer, on top of the config's. `jobs` caps the number of workers."""
        self.config = config
        self._options = dict(options or {})
        self._workers = [Worker() for _ in range(config.node.workers)][:jobs]
        self._problems: dict[str, str | None] = {}
        self._loading = threading.Lock()
        # Last in, first out: a quiet node keeps using its warmest worker.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            worker.start()
            self._idle.put(worker)
        self.listings = self._list_analyzers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _list_analyzers(self) -> dict[str, Listing]:
        """Every analyzer by name. A plugin that cannot be imported is listed too, with its problem."""
        listings: dict[str, Listing] = {}
        for plugin in plugin_names():
            try:
                with self._worker() as worker:
                    offered = [
                        Listing(**it) for it in worker.call("list_plugin", IMPORT_SECONDS, plugin=plugin)
                    ]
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
        """Load the analyzer with its options, in all workers at once, and say why not if that fails."""
        with self._loading, ExitStack() as held:
            if name not in self._problems:
                workers = [held.enter_context(self._worker()) for _ in self._workers]
                problems = list(self.map(partial(self._try_loading, name=name), workers))
                self._problems[name] = problems[0] if all(problems) else None
        return self._problems[name]

    def map(self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """In order, from as many threads as there are workers. Ctrl-C waits for none of them."""
        threads = ThreadPoolExecutor(len(self._workers))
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
        self, name: str, source: Path, kind: Kind, out: Path, key: str, *, is_photo: bool = False
    ) -> tuple[Outcome, float]:
        """Write one object's results into the empty folder `out`. Also gives the seconds, without loading.

        A JPEG, PNG or HEIC file (`is_photo`) is first written there as DICOM.
        """
        with self._worker() as worker:
            # A crash may be the machine's doing, such as a kill for memory, so it earns a second try.
            for _ in range(2):
                started = time.perf_counter()
                try:
                    choice = self._load(worker, name)
                    started = time.perf_counter()
                    outcome = self._analyze(worker, choice, source, kind, out, key, is_photo)
                    break
                except WorkFailed as error:
                    outcome = self._without_result(name, "failed", f"{name}: {error}")
                    shutil.rmtree(out)
                    out.mkdir()
                    if not isinstance(error, Crashed):
                        break
        return outcome, time.perf_counter() - started

    def report(
        self, entries: Sequence[tuple[Path, Outcome]], out: Path, key: str, predecessor: Path | None = None
    ) -> Conclusion:
        """Write one analyzer's text report on one study. Its status is `failed` if none could be written."""
        name = entries[0][1].algorithm.name
        arguments = {"entries": entries, "out": out, "key": key, "predecessor": predecessor}
        with self._worker() as worker:
            listing = self.listings.get(name)
            # The second try is without the plugin, so the images' own results are reported if it breaks.
            for summarize in (bool(listing and listing.summarizes), False):
                try:
                    choice = self._load(worker, name) if summarize else None
                    return Conclusion(**self._call(worker, "report", choice=choice, **arguments))
                except WorkFailed as error:
                    reason = f"the report could not be written: {error}"
        out.unlink(missing_ok=True)
        return Conclusion(status="failed", reason=reason)

    def review(
        self,
        source: Path,
        original: Outcome,
        correction: Correction,
        out: Path,
        key: str,
        predecessor: Path | None,
    ) -> Outcome:
        """Write the results that a reviewer signs off into the empty folder `out`. Loads no plugin.

        If that cannot be done, the outcome is `refused` or `failed`, and lists no outputs.
        """
        arguments = {"source": source, "original": original, "correction": correction, "out": out, "key": key}
        geometry = self.config.node.seg_geometry
        with self._worker() as worker:
            try:
                return Outcome(
                    **self._call(worker, "review", predecessor=predecessor, geometry=geometry, **arguments)
                )
            except WorkFailed as error:
                return self._without_result(
                    original.algorithm.name, "failed", f"the review could not be written: {error}"
                )

    def _analyze(
        self, worker: Worker, choice: Choice, source: Path, kind: Kind, out: Path, key: str, is_photo: bool
    ) -> Outcome:
        if kind not in choice.listing.accepts:
            kind = choice.listing.accepts[0]  # who names an analyzer knows what the image shows
        if is_photo:
            if reason := self._call(worker, "wrap", photo=source, kind=kind, out=out / WRAPPED_PHOTO):
                return self._without_result(choice.listing.name, "refused", reason)
            source = out / WRAPPED_PHOTO
        arguments = {"source": source, "kind": kind, "out": out, "key": key}
        geometry = self.config.node.seg_geometry
        return Outcome(**self._call(worker, "analyze", choice=choice, geometry=geometry, **arguments))

    def _call(self, worker: Worker, call: str, **arguments: Any) -> Any:
        return worker.call(call, self.config.node.timeout_seconds, **arguments)

    def _load(self, worker: Worker, name: str) -> Choice:
        listing = self.listings.get(name)
        if listing is None:
            raise WorkFailed(f"no such analyzer; installed are: {', '.join(self.listings)}")
        if listing.problem:
            raise WorkFailed(listing.problem)
        choice = Choice(listing=listing, options=self.config.analyzers.get(name, {}) | self._options)
        worker.call("load", LOAD_SECONDS, choice=choice)
        return choice

    def _try_loading(self, worker: Worker, name: str) -> str | None:
        try:
            with suppress(Crashed):  # as in `analyze`, a crash earns a second try
                self._load(worker, name)
                return None
            self._load(worker, name)
        except WorkFailed as error:
            return str(error)
        return None

    def _without_result(self, name: str, status: Status, reason: str) -> Outcome:
        listing = self.listings.get(name)
        algorithm = Algorithm(name=name, version=(listing and listing.version) or "unknown")
        return Outcome(status=status, reason=reason, algorithm=algorithm)

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)
