import getpass
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import open_store

cohorts = typer.Typer(help="List and remove the sets that `import` has made.", no_args_is_help=True)


def import_(
    cohort: Annotated[str, typer.Option(metavar="NAME", help="A new cohort, or one to add to.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Photos, DICOM files, or folders of them.")
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="A row for each image: patient, date, site, side and any others."),
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="The order in the manifest's dates, if it is open.")
    ] = None,
    analyzer: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="In place of the node's choice; may be repeated.")
    ] = None,
    config: arguments.ConfigFile = None,
) -> None:
    """Bring a retrospective set into a cohort, for review in the console. It is never delivered."""
    from burnnode.intake.importing import Import, ImportStatus
    from burnnode.records import ChangeRefused
    from burnnode.research.case_list import find_cases
    from burnnode.research.manifest import ManifestError
    from burnnode.research.typed_days import DateOrder
    from burnnode.runner.pool import AnalyzerPool
    from burnnode.store.database import Store, StoreError

    settings, given = arguments.load_config(config), paths or []
    if not manifest and (manifest := next((it for it in given if it.suffix.lower() == ".csv"), None)):
        given.remove(manifest)
    if not (given or manifest):
        terminal.fail("give the photos or their folder, or a --manifest that lists them")
    with terminal.failing_on(ManifestError):
        cases, left_out = find_cases(given, manifest, DateOrder(dates) if dates else None)
    if not (cases or left_out):
        terminal.fail(f"there is no photo or DICOM file in {' or '.join(map(str, given))}")
    analyzers = list(dict.fromkeys(name.lower() for name in analyzer or []))
    statuses: Counter[ImportStatus] = Counter()
    with (
        terminal.failing_on(StoreError, ChangeRefused, OSError),
        Store(settings.node) as store,
        AnalyzerPool(settings, jobs=max(1, len(cases))) as pool,
    ):
        for name in analyzers:
            if problem := pool.problem(name):
                terminal.fail(f"{name}: {problem}")
        run = Import(store, pool, cohort, getpass.getuser(), analyzers).run(cases)
        for it in chain(left_out, terminal.TerminalProgress().track(run, "Importing", len(cases))):
            statuses[it.status] += 1
            if it.remark:
                style = "red" if it.status is ImportStatus.REFUSED else "yellow"
                terminal.stderr.print(f"{it.name}: {it.status}: {it.remark}", style=style)
    show = terminal.stdout.print
    show(
        f"Cohort {cohort}: " + ", ".join(f"{statuses[it]} {it}" for it in ImportStatus if statuses[it]) + "."
    )
    if statuses[ImportStatus.ADDED] or statuses[ImportStatus.CHANGED]:
        show(
            f"The node that serves {store.folder} analyzes them; `burnnode cohorts list` shows how far it is."
        )
    if statuses[ImportStatus.REFUSED]:
        terminal.fail("some are left out; mend them and import again, which adds nothing twice")


@cohorts.command("list")
def list_(config: arguments.ConfigFile = None) -> None:
    """Show each cohort, and how many of its images are analyzed and signed off."""
    from burnnode.records.cohorts import cohort_counts

    with open_store(config) as store, store.reading() as session:
        found = cohort_counts(session)
    for it in found:
        terminal.stdout.print(
            f"{it.name}: {terminal.counted(it.patients, 'patient')}, {terminal.counted(it.images, 'image')}, "
            f"{it.analyzed} analyzed, {it.signed} signed off"
        )
    if not found:
        terminal.stdout.print("There is no cohort; `burnnode import` makes one.")


@cohorts.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    yes: arguments.Confirmed = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Remove a cohort's images, results and reviews from the node, for good."""
    from burnnode.records import ChangeRefused
    from burnnode.records.cohorts import remove_cohort
    from burnnode.store.database import StoreError

    with open_store(config) as store:
        with terminal.failing_on(ChangeRefused):
            held = remove_cohort(store, name, getpass.getuser(), dry_run=not yes)
        try:
            if yes:
                store.purge()
        except StoreError as error:
            terminal.fail(f"the cohort is gone, but traces may remain until the node next tidies: {error}")
    what = f"{held.name}, with {terminal.counted(held.images, 'image')} ({held.signed} signed off)"
    terminal.stdout.print(
        f"Removed {what}." if yes else f"This would remove {what}. Nothing is removed without --yes."
    )
