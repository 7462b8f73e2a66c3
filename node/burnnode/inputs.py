"""The files that a user means by a list of files and folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

OUTCOME_FILE = "outcome.json"  # marks a folder of results, which are never inputs
NOT_IMAGES = {"dicomdir", "thumbs.db", "desktop.ini"}


def find_inputs(paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file once, with its name relative to the folder that it was found under."""
    seen = set()
    for given in paths:
        for path in _walk(given) if given.is_dir() else [given]:
            if (real := path.resolve()) not in seen:
                seen.add(real)
                yield path, Path(path.name) if path == given else path.relative_to(given)


def _walk(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not Path(folder, name, OUTCOME_FILE).exists()
        )
        for name in sorted(names):
            if not name.startswith(".") and name.lower() not in {*NOT_IMAGES, OUTCOME_FILE}:
                yield Path(folder, name)
