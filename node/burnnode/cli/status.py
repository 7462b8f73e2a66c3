import json as jsonlib
from datetime import datetime
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import find_study, open_store

STATE_STYLES = {"failed": "red", "delivered": "green", "analyzed": "green", "kept": "yellow"}


def status(
    config: arguments.ConfigFile = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many of the latest studies to list.")
    ] = 20,
    problems: Annotated[bool, typer.Option("--problems", help="Only studies that need a person.")] = False,
    json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Show what the node has received, and how far each study has come."""
    from burnnode.records.progress import latest_studies, totals

    with open_store(config) as store, store.reading() as session:
        counts, studies = totals(session), latest_studies(session, limit, problems)
    if json:
        typer.echo(
            jsonlib.dumps(
                {"totals": counts.model_dump(), "studies": [it.model_dump(mode="json") for it in studies]}
            )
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
        line += f" (cohort {study.cohort})" if study.cohort else ""
        show(line, style="red" if study.is_problem else STATE_STYLES.get(study.state))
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
    from burnnode.records.retry import requeue, send_missing, stranded

    settings = arguments.load_config(config)
    destinations = settings.destination_names
    if to and to not in destinations:
        terminal.fail(f"no destination is named {to}; the config has: {', '.join(destinations) or 'none'}")
    with open_store(config) as store:
        if study is not None:
            with store.reading() as session:
                find_study(session, str(study))
        if to:
            send_missing(store, settings.destinations[destinations.index(to)], destinations, study)
        analyses, deliveries = requeue(store, study)
        with store.reading() as session:
            if problem := stranded(session, destinations):
                terminal.stderr.print(problem, style="yellow")
    if analyses or deliveries:
        terminal.stdout.print(
            f"Queued {terminal.counted(analyses, 'analysis', 'analyses')} and "
            f"{terminal.counted(deliveries, 'delivery', 'deliveries')} for the node."
        )
    else:
        terminal.stdout.print(
            f"The node sends {to} all that it has not had." if to else "There is nothing to retry."
        )
