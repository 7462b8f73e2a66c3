"""Which analyzers are installed, and loading them into the children."""

import logging
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

from burnnode.config import Config
from burnnode.runner import tasks
from burnnode.runner.children import ChildPool
from burnnode.runner.messages import Choice, Listing
from burnnode.runner.plugins import plugin_names
from burnnode.runner.process import ChildProcess, Crashed, WorkFailed

log = logging.getLogger(__name__)

IMPORT_SECONDS = 60
LOAD_SECONDS = 900  # the first load may download a backbone


class LoadingPool(ChildPool):
    def __init__(
        self, config: Config, options: Mapping[str, Any] | None = None, jobs: int | None = None
    ) -> None:
        """`options` go to every analyzer, on top of the config's. A batch gives its number of `jobs`."""
        super().__init__(config.node.workers if jobs is None else min(jobs, config.node.workers))
        self.config, self._is_batch = config, jobs is not None
        self._options = dict(options or {})
        self._problems: dict[str, str | None] = {}
        self._loading = threading.Lock()
        self.listings = self._list_analyzers()

    def problem(self, name: str) -> str | None:
        """Load the analyzer with its options, in all children at once, and say why not if that fails."""
        with self._loading, ExitStack() as held:
            if name not in self._problems:
                children = [held.enter_context(self._child()) for _ in self._children]
                problems = list(self.map(partial(self._try_loading, name=name), children))
                self._problems[name] = problems[0] if all(problems) else None
        return self._problems[name]

    def fingerprint(self, name: str) -> str:
        """Equal for two runs that would give the same results. Raises `WorkFailed`."""
        with self._child() as child:
            made = child.call(LOAD_SECONDS, tasks.fingerprint, self._load(child, name))
        return f"{made} {self.config.node.seg_geometry}"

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

    def _is_burn_analyzer(self, name: str) -> bool:
        return name in self.config.node.burn_analyzers
