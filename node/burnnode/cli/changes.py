import getpass
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import find_study, open_store

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from burnnode.outcome import Role
    from burnnode.store.tables import Image

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="Its number in `status`, or its UID.")]
ImageNumber = Annotated[
    int | None, typer.Option(metavar="N", help="Only this image, by its number in the console.")
]


def withdraw(
    study: StudyName,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The study's report states it.")],
    image: ImageNumber = None,
    config: arguments.ConfigFile = None,
) -> None:
    """Take back the results of a study or of one image, and tell each destination that had them."""
    from burnnode.records import ChangeRefused, changes

    with open_store(config) as store, terminal.failing_on(ChangeRefused), store.writing() as session:
        count = changes.withdraw(session, _images(session, study, image), reason, getpass.getuser())
    terminal.stdout.print(
        f"Withdrew {terminal.counted(count, 'image')}. The node tells each destination that had the results."
        if count
        else "That is withdrawn already."
    )


def restore(study: StudyName, image: ImageNumber = None, config: arguments.ConfigFile = None) -> None:
    """Undo a withdrawal. The results are made and delivered again, under new UIDs."""
    from burnnode.records import ChangeRefused, changes
    from burnnode.store.files import Damaged

    with open_store(config) as store, terminal.failing_on(ChangeRefused, Damaged):
        with store.reading() as session:
            ids = [it.id for it in _images(session, study, image)]
        count = changes.restore(store, ids, getpass.getuser())
    terminal.stdout.print(
        f"Restored {terminal.counted(count, 'image')}. The node sends the results again."
        if count
        else "Nothing there is withdrawn."
    )


def erase(
    patient_id: Annotated[str, typer.Option(metavar="ID", help="As the PACS has it.")],
    issuer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The id's issuer, if it has several.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Only this name, for an id that several people share."),
    ] = None,
    cohort: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this cohort.")] = None,
    no_cohorts: Annotated[
        bool, typer.Option("--no-cohorts", help="Leave cohorts, where the id is somebody else's.")
    ] = False,
    yes: arguments.Confirmed = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Remove one patient's images, results and identity from the node and its cohorts, for good."""
    from burnnode.dicom.days import day_in_words
    from burnnode.records import ChangeRefused, erasure
    from burnnode.store.database import StoreError

    show, counted = terminal.stdout.print, terminal.counted
    with open_store(config) as store:
        with terminal.failing_on(ChangeRefused):
            request = erasure.Request(patient_id.strip(), issuer, name, cohort, not no_cohorts)
            found = erasure.erase(store, request, getpass.getuser(), dry_run=not yes)
        if found:
            for it in found.patients:
                show(
                    "Patient " + " · ".join(filter(None, [it.patient_id, it.issuer, it.name_in_words])),
                    style="bold",
                )
            for study in found.studies:
                show(f"Study {study.id}, {day_in_words(study.date) or 'no date'}: {study.uid}")
            for held_in, images in found.cohorts.items():
                show(f"In the cohort {held_in}: {counted(images, 'image')}, with the case list's rows")
            if found.cohorts:
                show("A cohort's source files and exports are to be removed by hand.")
            if found.cohorts and not (cohort or yes):
                show("If the id is somebody else's in a cohort, give --cohort NAME or --no-cohorts.")
            _list("Delivered, and to be removed there by hand:", found.delivered)
            _list("Not delivered yet, and never after the erasure:", found.unsent)
        try:
            if yes:
                store.purge()
        except StoreError as error:
            terminal.fail(f"the rows are gone, but traces may remain: {error}; run this command again")
    if not found:
        terminal.fail("the node holds nothing under that patient id; check it, and any --issuer or --name")
    what = f"{counted(len(found.studies), 'study', 'studies')} with {counted(found.images, 'image')}"
    show(f"Erased {what}." if yes else f"This would erase {what}. Nothing is removed without --yes.")


def _list(title: str, objects: dict[tuple[str, str], Counter[Role]]) -> None:
    if objects:
        terminal.stdout.print(title)
    for (destination, study_uid), roles in objects.items():
        kinds = ", ".join(f"{count} {role}" for role, count in roles.items())
        terminal.stdout.print(f"  {destination}, study {study_uid}: {kinds}")


def _images(session: Session, study: str, number: int | None) -> list[Image]:
    images = [it for it in find_study(session, study).images if not it.is_aside]
    if not (chosen := [image for image in images if number in (None, image.id)]):
        has = f"its images are {', '.join(str(it.id) for it in images)}" if images else "it has none"
        terminal.fail(f"study {study} has no such image; {has}")
    return chosen
