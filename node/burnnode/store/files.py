"""Files named by their content, so no UID ever becomes a path and a repeated write changes nothing."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_SYNCING = ThreadPoolExecutor(32, "fsync")


class Files:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "files"
        self.spool = data_dir / "spool"  # on the same file system, so that keeping a file is a rename
        self._root.mkdir(0o700, exist_ok=True)
        self.spool.mkdir(0o700, exist_ok=True)

    def path(self, digest: str) -> Path:
        return self._root / digest[:2] / digest

    def keep(self, spooled: Path) -> str:
        """Move a file in from the spool, and give its digest once it would survive a power cut."""
        with spooled.open("rb") as file:
            synced = _SYNCING.submit(os.fsync, file.fileno())  # the disk works while we hash
            try:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            finally:
                synced.result()
        target = self.path(digest)
        if not target.parent.exists():
            target.parent.mkdir(exist_ok=True)
            sync_folder(self._root)
        spooled.replace(target)
        sync_folder(target.parent)
        return digest

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.spool) as folder:
            yield Path(folder)

    def clear_spool(self) -> None:
        """Remove what a killed node left half written."""
        shutil.rmtree(self.spool, ignore_errors=True)
        self.spool.mkdir(0o700, exist_ok=True)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
