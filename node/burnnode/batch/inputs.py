"""The files that a user means by a list of files and folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

OUTCOME_FILE = "outcome.json"  # marks a folder of results
OVERVIEW_FILE = ".overview.json"  # marks the folder that holds those, with their table and contact sheet
NOT_IMAGES = {"dicomdir", "thumbs.db", "desktop.ini"}


class Input(NamedTuple):
    path: Path
    name: Path  # relative to the folder that it was found under
    named: bool  # by the user, rather than found in a folder


def find_inputs(paths: Iterable[Path], with_results: bool = False) -> Iterator[Input]:
    """Each file once.

    A folder that cannot be read is given like a file, so that it is refused rather than missed.
    Of a folder of results, only the DICOM files are given, and only `with_results`.
    """
    seen: set[Path] = set()

    def walk(path: Path) -> Iterator[Path]:
        if (real := path.resolve()) in seen:
            return
        seen.add(real)
        try:
            entries = sorted(path.iterdir(), key=lambda entry: (entry.is_dir(), entry))
        except OSError:
            yield path
            return
        if path / OUTCOME_FILE in entries:
            entries = [entry for entry in entries if with_results and entry.suffix == ".dcm"]
        if path / OVERVIEW_FILE in entries:
            entries = [entry for entry in entries if entry.suffix not in (".csv", ".html")]
        for entry in entries:
            if not entry.name.startswith(".") and entry.name.lower() not in NOT_IMAGES:
                yield from walk(entry)

    for given in paths:
        for path in walk(given):
            yield Input(path, Path(path.name) if path == given else path.relative_to(given), path == given)
