import json as jsonlib
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal

if TYPE_CHECKING:
    from burnnode.store.database import Store

STATE_STYLES = {"failed": "red", "delivered": "green", "analyzed": "green", "kept": "yellow"}


def status(
    config: arguments.ConfigFile = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many of the latest studies to list.")
    ] = 20,
    problems: Annotated[
        bool, typer.Option("--problems", help="Only studies with failed or stuck work.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Show what the node has received, and how far each study has come."""
    from burnnode.jobs.progress import latest_studies, totals

    with open_store(config) as store, store.reading() as session:
        counts, studies = totals(session), latest_studies(session, limit, problems)
    if json:
        typer.echo(
            jsonlib.dumps({"totals": counts.model_dump(), "studies": [it.model_dump() for it in studies]})
        )
        return
    show = terminal.stdout.print
    show(f"Studies: {counts.studies}, with {terminal.counted(counts.images, 'image')}")
    for name, by_status in {
        "Analyses": counts.analyses,
        **{f"To {k}": v for k, v in counts.deliveries.items()},
    }.items():
        show(f"{name}: " + (", ".join(f"{count} {state}" for state, count in by_status.items()) or "none"))
    if studies:
        show(f"\n{'Study':<8}{'Received':<21}{'Images':<8}{'State':<12}Analyzers", style="bold")
    for study in studies:
        received = f"{datetime.fromtimestamp(study.received_at):%Y-%m-%d %H:%M:%S}"
        line = f"{study.id:<8}{received:<21}{study.images:<8}{study.state:<12}{', '.join(study.analyzers)}"
        show(line, style=STATE_STYLES.get(study.state))
        for remark in study.remarks:
            show(f"{'':<8}{remark}")


def retry(
    study: Annotated[
        int | None, typer.Argument(metavar="STUDY", help="A study's number in `status`; all, if left out.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also send this destination all that it has not had.")
    ] = None,
    config: arguments.ConfigFile = None,
) -> None:
    """Run failed analyses again, and send undelivered results now."""
    from burnnode.jobs.retry import requeue, send_missing, stranded
    from burnnode.store.tables import Study

    settings = arguments.load_config(config)
    destinations = settings.destination_names
    if to and to not in destinations:
        terminal.fail(f"no destination is named {to}; the config has: {', '.join(destinations) or 'none'}")
    with open_store(config) as store, store.writing() as session:
        if study is not None and not session.get(Study, study):
            terminal.fail(f"there is no study {study}; `burnnode status` gives their numbers")
        if to:
            send_missing(session, settings.destinations[destinations.index(to)], destinations, study)
        analyses, deliveries = requeue(session, study)
        if problem := stranded(session, destinations):
            terminal.stderr.print(problem, style="yellow")
    if analyses or deliveries:
        terminal.stdout.print(
            f"Queued {terminal.counted(analyses, 'analysis', 'analyses')} and "
            f"{terminal.counted(deliveries, 'delivery', 'deliveries')} for the node."
        )
    else:
        terminal.stdout.print("There is nothing to retry.")


def open_store(config: arguments.ConfigFile) -> "Store":
    from burnnode.store.database import Store, StoreError

    settings = arguments.load_config(config).node
    if not settings.data_dir.is_dir():
        terminal.fail(
            f"no node has run in {settings.data_dir}; give the same --config as to `burnnode serve`"
        )
    with terminal.failing_on(StoreError):
        return Store(settings)
