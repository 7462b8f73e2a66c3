"""A folder of DICOM files, one subfolder per study."""

import hashlib
import os
import re
import shutil
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

from burnnode.dicom.attributes import text
from burnnode.dicom.header import read_header
from burnnode.network.receipts import Receipt, Unreachable, with_error_receipt
from burnnode.store.files import sync


def place_of(path: Path, folder: Path) -> Path:
    header = read_header(path)
    study, instance = (_as_name(text(header, key)) for key in ("StudyInstanceUID", "SOPInstanceUID"))
    (folder / study).mkdir(0o750, exist_ok=True)
    return folder / study / f"{instance}.dcm"


def copy_files(folder: Path, paths: Sequence[Path]) -> Generator[Receipt]:
    """Whoever watches the folder sees only whole files."""
    check_folder(folder)
    for path in paths:
        yield with_error_receipt(partial(_copy, path, folder))


def _copy(path: Path, folder: Path) -> Receipt:
    with path.open("rb") as source:
        try:
            target = place_of(path, folder)
            with NamedTemporaryFile(dir=folder, prefix=".", delete=False) as copy:
                try:
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fchmod(copy.fileno(), 0o640)
                    os.fsync(copy.fileno())
                    Path(copy.name).replace(target)
                finally:
                    Path(copy.name).unlink(missing_ok=True)
            sync(target.parent)
            sync(folder)
        except OSError as error:
            check_folder(folder)
            return Receipt("busy", f"cannot write it to {folder}: {error.strerror}")
    return Receipt("delivered")


def check_folder(folder: Path) -> None:
    try:
        # It is never made here: a missing one may be on a share that is not mounted.
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Unreachable(f"cannot write to {folder}: {error.strerror}") from None


def _as_name(uid: str) -> str:
    return uid if re.fullmatch(r"[0-9][0-9.]{0,63}", uid) else hashlib.sha256(uid.encode()).hexdigest()
