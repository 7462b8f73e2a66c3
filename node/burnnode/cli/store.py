"""Opening a node's record from a command, and finding a study in it."""

from typing import TYPE_CHECKING

from burnnode.cli import arguments, terminal

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from burnnode.store.database import Store
    from burnnode.store.tables import Study


def open_store(config: arguments.ConfigFile) -> Store:
    from burnnode.store.database import Store, StoreError

    settings = arguments.load_config(config).node
    if not settings.data_dir.is_dir():
        terminal.fail(
            f"no node has run in {settings.data_dir}; give the same --config as to `burnnode serve`"
        )
    with terminal.failing_on(StoreError):
        return Store(settings)


def find_study(session: Session, name: str) -> Study:
    """By its number or its UID."""
    from sqlalchemy import select

    from burnnode.store.tables import Study

    key = {"id": int(name)} if is_study_number(name) else {"uid": name}
    studies = session.scalars(select(Study).filter_by(**key)).all()
    studies = [it for it in studies if not it.patient.cohort_id] or studies  # a cohort may have a copy
    if len(studies) > 1:
        numbers = " or ".join(str(study.id) for study in studies)
        terminal.fail(f"that study holds several patients; give the number {numbers}")
    if not studies:
        terminal.fail(f"there is no study {name}; `burnnode status` gives their numbers")
    return studies[0]


def is_study_number(name: str) -> bool:
    """As `status` shows it, and not a UID."""
    return name.isdecimal() and len(name) < 10
