"""Files named by their content, so no UID ever becomes a path and a repeated write changes nothing."""

import fcntl
import hashlib
import os
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

TRUSTED_SECONDS = 300  # a file that has not been touched is hashed once for an image's whole way

_SYNCING = ThreadPoolExecutor(32, "fsync")


class Damaged(Exception):
    """A stored file is missing, or is no longer what was stored."""


class Files:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "files"
        self.spool = data_dir / "spool"  # on the same file system, so that keeping a file is a rename
        self._root.mkdir(0o700, exist_ok=True)
        self.spool.mkdir(0o700, exist_ok=True)

    def path(self, digest: str) -> Path:
        """Where the file belongs. To read it, use `checked`."""
        return self._root / digest[:2] / digest

    def checked(self, digest: str) -> Path:
        """The path of a file that matches its hash. Raises `Damaged`."""
        if damage := self.damage_of(digest):
            raise Damaged(damage)
        return self.path(digest)

    def damage_of(self, digest: str) -> str | None:
        try:
            return None if _recent_digest(self.path(digest)) == digest else "its stored file is damaged"
        except FileNotFoundError:
            return "its stored file is missing"
        except OSError as error:
            return f"its stored file cannot be read ({error.strerror})"

    def is_empty(self) -> bool:
        return not any(self._root.glob("*/*"))

    def digests(self) -> set[str]:
        return {path.name for path in self._root.glob("*/*")}

    def keep(self, spooled: Path) -> str:
        """Move a file in from the spool, and give its digest once it would survive a power cut."""
        with self.keeping(spooled, start_sync(spooled)) as digest:
            return digest

    @contextmanager
    def keeping(self, spooled: Path, syncing: Future[None]) -> Iterator[str]:
        """`keep`, for a caller that can work while the disk does. The file is safe only on leaving."""
        digest = digest_of(spooled)
        syncing.result()
        target = self.path(digest)
        if not target.parent.exists():
            target.parent.mkdir(exist_ok=True)
            sync(self._root)
        spooled.replace(target)
        _recent_digest(target, known=digest)
        syncing = start_sync(target.parent)
        yield digest
        syncing.result()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.spool) as folder, _held(Path(folder)):
            yield Path(folder)

    def clear_spool(self) -> None:
        """Remove what a killed process left half written. A running command keeps its scratch folder."""
        for path in self.spool.iterdir():
            with suppress(OSError):
                if path.is_dir():
                    with _held(path):
                        shutil.rmtree(path)
                else:
                    path.unlink()


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Raises `BlockingIOError` if it is held already. The hold ends with the process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _recent_digest(path: Path, known: str | None = None) -> str:
    status, digests = path.stat(), _digests_in(time.monotonic() // TRUSTED_SECONDS)
    unchanged = path, status.st_ino, status.st_size, status.st_ctime_ns
    digests[unchanged] = known or digests.get(unchanged) or digest_of(path)
    return digests[unchanged]


@lru_cache(maxsize=1)
def _digests_in(_period: float) -> dict[object, str]:
    return {}


def start_sync(path: Path) -> Future[None]:
    """Returns once the disk has the order. Before that, the caller's work would hold it up, by the GIL."""
    descriptor, started = os.open(path, os.O_RDONLY), threading.Lock()

    def run() -> None:
        try:
            started.release()
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    started.acquire()
    syncing = _SYNCING.submit(run)
    started.acquire()
    return syncing


def sync(path: Path) -> None:
    start_sync(path).result()
