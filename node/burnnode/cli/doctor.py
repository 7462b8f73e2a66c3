import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal

if TYPE_CHECKING:
    from burnnode.config import Config
    from burnnode.store.database import Store

Check = tuple[str, str | None]
"""What was checked, and what to mend if anything."""


def doctor(
    config: arguments.ConfigFile = None,
    alive: Annotated[
        bool, typer.Option("--alive", help="Only ask the running node whether it is well.")
    ] = False,
) -> None:
    """Check the config, the disk, the models and each destination, and say what to mend."""
    settings = arguments.load_config(config)
    terminal.stdout.print(f"ok    config ({config or 'none given, so the defaults'})", style="green")
    healthy = True
    for checks in [_running_node] if alive else [_storage, _destinations, _lookups, _analyzers]:
        for subject, problem in checks(settings):
            healthy &= problem is None
            line = f"MEND  {subject}: {problem}" if problem else f"ok    {subject}"
            terminal.stdout.print(line, style="red" if problem else "green")
    raise typer.Exit(0 if healthy else 1)


def _running_node(config: Config) -> Iterator[Check]:
    import http.client
    import ssl

    console = config.console
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(console.host, console.host)
    connection = http.client.HTTPConnection(host, console.port, timeout=10)
    if console.certificate:
        # The certificate names the host that browsers use, and nothing secret is asked.
        unverified = ssl._create_unverified_context()
        connection = http.client.HTTPSConnection(host, console.port, timeout=10, context=unverified)
    try:
        connection.request("GET", "/healthz", headers={"Host": console.names[0]} if console.names else {})
        answer = connection.getresponse()
        yield "running node", None if answer.status == 200 else answer.read().decode()
    except (OSError, http.client.HTTPException) as error:
        yield "running node", f"nothing answers at {host}:{console.port} ({error}); start `burnnode serve`"


def _storage(config: Config) -> Iterator[Check]:
    from burnnode.records.progress import latest_studies
    from burnnode.records.retry import stranded
    from burnnode.store.database import Store, StoreError

    try:
        with Store(config.node) as store, store.files.scratch(), store.reading() as session:
            with_problems = latest_studies(session, 1, problems_only=True)
            lost = stranded(session, config.destination_names)
            recorded, present = store.digests(), store.files.digests()
    except (StoreError, OSError) as error:
        yield "data folder", str(error)
        return
    yield f"data folder {store.folder} and its database", None
    free_mb = shutil.disk_usage(store.folder).free >> 20
    is_low = free_mb < 2 * config.node.min_free_mb
    remedy = f"images are refused below {config.node.min_free_mb} MB; free some space, or set [retention]"
    yield f"disk, {free_mb:,} MB free", remedy if is_low else None
    yield "jobs", "some studies need a person; see `burnnode status --problems`" if with_problems else None
    if lost:
        yield "deliveries", lost
    if missing := sorted(recorded - present):
        yield "stored files", f"these are missing; copy them from a backup:{_listed(store, missing)}"
    if orphans := sorted(present - recorded):
        yield (
            f"files with no row, which may be only copies and are left alone:{_listed(store, orphans)}",
            None,
        )


def _listed(store: Store, digests: list[str]) -> str:
    return "".join(f"\n      {store.files.path(digest)}" for digest in digests)


def _destinations(config: Config) -> Iterator[Check]:
    from burnnode.network.destinations import check
    from burnnode.network.receipts import Unreachable

    if not config.destinations:
        yield "destinations: none, so results stay in the console", None
    for destination in config.destinations:
        try:
            check(destination, config.node.ae_title)
        except Unreachable as error:
            yield f"destination {destination.name}", str(error)
        else:
            yield f"destination {destination.name}", None


def _lookups(config: Config) -> Iterator[Check]:
    from burnnode.network import lookup

    problems = lookup.ask(config, [{"PatientID": "BURNNODE-DOCTOR"}]).problems
    for peer, source in lookup.sources(config).items():
        problem = problems.get(source)
        if problem and peer is not config.worklist:  # results reach a destination all the same
            yield f"patients cannot be looked up in {source}, so Add photos will say so ({problem})", None
        else:
            yield f"looking patients up in {source}", problem


def _analyzers(config: Config) -> Iterator[Check]:
    from burnnode.runner.pool import AnalyzerPool

    with AnalyzerPool(config, jobs=1) as pool:
        for name in sorted({*pool.listings, *config.named_analyzers}):
            yield f"analyzer {name}", pool.problem(name)
