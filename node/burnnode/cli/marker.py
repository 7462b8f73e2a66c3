"""`burnnode marker`"""

from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli.terminal import fail, failing_on, stdout


def marker(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The PDF file to write.")] = Path("markers.pdf"),
) -> None:
    """Make a sheet of markers to print. One beside a wound gives its area in cm²."""
    from burnnode.measure.marker.sheet import CHECK_LINE_MM, write_sheet

    if out.suffix.lower() != ".pdf":
        fail(f"the sheet is a PDF, so --out must end in .pdf, not {out.name!r}")
    with failing_on(OSError):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_sheet(out)
    stdout.print(
        f"Wrote {out}. Print it at 100% on A4 or Letter, and check that its line is {CHECK_LINE_MM} mm long."
    )
