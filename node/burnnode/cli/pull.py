from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal

Date = Annotated[
    datetime | None, typer.Option(formats=arguments.DAY_FORMATS, metavar="YYYY-MM-DD", help="Study date.")
]


def pull(
    source: Annotated[
        str, typer.Option("--from", metavar="AET@HOST:PORT", help="The PACS, or a destination's name.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Retrieve into this folder.")] = None,
    move: Annotated[
        bool, typer.Option("--move", help="Use C-MOVE, not C-GET. Without --out, to the running node.")
    ] = False,
    since: Date = None,
    until: Date = None,
    modality: Annotated[str, typer.Option(metavar="CODE", help="Such as XC or ES.")] = "",
    patient_id: Annotated[str, typer.Option(metavar="ID", help="Matched exactly.")] = "",
    accession: Annotated[str, typer.Option(metavar="NUMBER", help="Matched exactly.")] = "",
    study: Annotated[str, typer.Option(metavar="UID", help="A Study Instance UID.")] = "",
    description: Annotated[str, typer.Option(metavar="PATTERN", help="* and ? are wildcards.")] = "",
    config: arguments.ConfigFile = None,
) -> None:
    """List a PACS's past studies; with --out or --move, retrieve them."""
    from burnnode.network import query, retrieve
    from burnnode.network.receipts import Unreachable

    settings = arguments.load_config(config)
    peer = arguments.peer_named(source, settings)
    exact = {"PatientID": patient_id, "AccessionNumber": accession, "StudyInstanceUID": study}
    if any(sign in value for value in exact.values() for sign in "*?\\"):
        terminal.fail("a PACS reads *, ? and \\ as wildcards, so an id cannot hold them")
    dates = "-".join(f"{day:%Y%m%d}" if day else "" for day in (since, until)) if since or until else ""
    criteria = exact | {
        "StudyDate": dates,
        "ModalitiesInStudy": modality.upper(),
        "StudyDescription": description,
    }
    if not any(value.strip("* ") for value in criteria.values()):
        terminal.fail(
            "that would ask for the whole archive; give --since, --modality, --patient-id or the like"
        )

    with terminal.failing_on(Unreachable, OSError):
        found = query.find_studies(peer, settings.node.ae_title, criteria)
        for key, number in found.unchecked.items():
            terminal.stderr.print(
                f"Left out {terminal.counted(number, 'study', 'studies')} whose {key} "
                "the PACS does not give, so the match cannot be checked.",
                style="yellow",
            )
        matches = found.studies
        if found.unchecked and not matches:
            terminal.fail("no study is known to match; ask by other keys, such as --patient-id or --since")
        if not matches or not (out or move):
            if matches:
                terminal.stderr.print("  ".join(query.LISTED), style="bold")
            for match in matches:
                terminal.stdout.print("  ".join(map(terminal.as_field, match.values())))
            terminal.stderr.print(
                f"Found {terminal.counted(len(matches), 'study', 'studies')}."
                + " Give --out to retrieve." * bool(matches)
            )
            return
        uids = [match["StudyInstanceUID"] for match in matches]
        if out and not move:
            fetching = retrieve.get_studies(peer, settings.node, uids, out)
        else:
            fetching = retrieve.move_studies(peer, settings.node, uids, out)
        fetched = list(terminal.TerminalProgress().track(fetching, "Retrieving", len(uids)))
    for uid, outcome in zip(uids, fetched, strict=True):
        if outcome.problem:
            terminal.stderr.print(f"{uid}: {outcome.problem}", style="red")
    objects = sum(outcome.objects for outcome in fetched)
    terminal.stdout.print(
        f"{terminal.counted(objects, 'object')} of {terminal.counted(len(uids), 'study', 'studies')} "
        f"went to {out or settings.node.ae_title}."
    )
    raise typer.Exit(1 if any(outcome.problem for outcome in fetched) else 0)
