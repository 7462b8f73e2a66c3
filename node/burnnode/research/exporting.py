"""What the plain export and the de-identified one share."""

import getpass
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from burnnode.records.cohorts import cohort_named, cohorts_with_images
from burnnode.store.cohort_tables import Cohort
from burnnode.store.database import Store
from burnnode.store.tables import AuditEvent

MAX_THREADS = 4  # each holds a photo twice over


class ExportError(Exception):
    """The message says what to do instead."""


def choose_cohort(store: Store, name: str | None) -> tuple[Cohort | None, list[str]]:
    """The cohort, or None for the ward, and the names of those that are left out. Raises `ChangeRefused`."""
    with store.reading() as session:
        cohort = None if name is None else cohort_named(session, name)
        return cohort, [it.name for it in cohorts_with_images(session) if not cohort or it.id != cohort.id]


def begin_export(store: Store, out: Path, what: str) -> None:
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise ExportError(f"{out} is not empty; give a new folder, so that no older case stays among these")
    with store.writing() as session:
        session.add(AuditEvent(action="exported", actor=getpass.getuser(), detail=what))


def writer_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
