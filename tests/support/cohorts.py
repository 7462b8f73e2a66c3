"""Importing into a `SteppedNode`, as the command does."""

import PIL.Image
from sqlalchemy import select

from burnnode.intake.importing import Import
from burnnode.research.case_list import find_cases
from burnnode.store.tables import Image, Study
from tests.support.moody import picture


def write_photos(folder, *names):
    """Each name has a picture of its own."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(picture(seed=list(name.encode()))).save(folder / name)
    return folder


def importing(node, folder, rows=None, cohort="pilot"):
    manifest = rows and folder / "cases.csv"
    if rows:
        manifest.write_text(rows)
    cases, left_out = find_cases([folder], manifest)
    yield from left_out
    yield from Import(node.store, node.pool, cohort, "tester").run(cases)


def imported(node, folder, rows=None, cohort="pilot"):
    """Each file's fate, by its name."""
    return {it.name: str(it.status) for it in importing(node, folder, rows, cohort)}


def image_named(session, name, cohort="pilot"):
    images = session.scalars(select(Image).join(Study).where(Image.imported.has(name=name)))
    return next(it for it in images if it.study.patient.cohort.name == cohort)
