import json as jsonlib
from datetime import datetime
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import is_study_number, open_store


def audit(
    config: arguments.ConfigFile = None,
    study: Annotated[
        str | None, typer.Option(metavar="UID", help="Only this Study Instance UID, or number in `status`.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="One JSON line for each event.")] = False,
) -> None:
    """Print the audit trail: what came from where, who saw it, and where its results went."""
    from sqlalchemy import select

    from burnnode.store.tables import AuditEvent, Study

    query = select(AuditEvent).order_by(AuditEvent.id).execution_options(yield_per=1000)
    with open_store(config) as store, store.reading() as session:
        if study and is_study_number(study):
            study = session.scalar(select(Study.uid).filter_by(id=int(study))) or study
        for event in session.scalars(query.filter_by(study_uid=study) if study else query):
            time = datetime.fromtimestamp(event.created_at).astimezone().isoformat(timespec="seconds")
            fields = {"time": time} | {
                key: getattr(event, key) for key in ("action", "actor", "study_uid", "detail", "reason")
            }
            typer.echo(jsonlib.dumps(fields) if json else " ".join(map(terminal.as_field, fields.values())))
