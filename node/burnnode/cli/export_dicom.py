"""What `export --dicom` does and says."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from burnnode.cli import terminal

if TYPE_CHECKING:
    from burnnode.store.database import Store

MAX_LISTED = 50


def write_dicom(store: Store, out: Path, cohort: str | None) -> None:
    from burnnode.research.deidentified import export_dicom
    from burnnode.research.deidentified.study import LeftOut

    exported = export_dicom(store, out, terminal.TerminalProgress(), cohort)
    show = terminal.stdout.print
    show(f"{out}: {terminal.counted(exported.photos, 'de-identified photo')}, with their results")
    images: defaultdict[str, list[int]] = defaultdict(list)
    for image, reason in exported.left_out.items():
        images[reason].append(image)
    for reason, ids in images.items():
        more = f" and {len(ids) - MAX_LISTED} more" if ids[MAX_LISTED:] else ""
        show(f"Left out, {reason}: image{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:MAX_LISTED]))}{more}")
    if exported.unstated:
        show(f"Left out, as it may be free text: {terminal.counted(exported.unstated, 'finding')}")
    if exported.other_cohorts and cohort is None:
        show(f"Cohorts are left out. Give --cohort for one of: {', '.join(exported.other_cohorts)}.")
    if exported.photos:
        show("Look at the photos before sharing them: a face, a tattoo or a label can identify a patient.")
    if LeftOut.DAMAGED in images:
        terminal.fail("the export lacks the damaged images; send them to the node again, and repeat it")
