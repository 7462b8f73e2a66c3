"""A copy of a running node's data folder, which `serve` opens as it is."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import text

from burnnode.api import Progress
from burnnode.config import NodeSettings
from burnnode.store import account_tables  # noqa: F401 - its tables are copied too
from burnnode.store.database import DATABASE_FILE, RECORDED_DIGESTS, Store, StoreError, sqlite_engine
from burnnode.store.files import Files, sync
from burnnode.store.tables import Row

BATCH = 1000


@dataclass(frozen=True)
class Backup:
    """`damaged` has the files that the record names and the copy lacks, each with what is wrong."""

    files: int
    damaged: dict[str, str]


def back_up(store: Store, out: Path, progress: Progress) -> Backup:
    """The database comes last, so a copy that was interrupted is refused rather than taken for whole."""
    if store.folder.resolve() in (out.resolve(), *out.resolve().parents):
        raise StoreError(f"{out} is inside the data folder; give a folder elsewhere")
    out.mkdir(0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise StoreError(f"{out} is not empty; give a new folder")
    out.chmod(0o700)
    copy = Files(out)
    damaged: dict[str, str] = {}
    with TemporaryDirectory(dir=copy.spool) as scratch:
        while True:
            snapshot = _snapshot(store, Path(scratch))
            needed, present = _digests_in(snapshot), store.files.digests()
            # Files with no row go too, as they may be only copies.
            lacking = sorted((needed | present) - copy.digests() - damaged.keys())
            failed = {
                it: why for it in progress.track(lacking, "Copying") if (why := _copy(it, store.files, copy))
            }
            damaged |= failed
            if not failed:  # otherwise it may have been erased since the snapshot
                break
        for erased in copy.digests() - needed - present:
            copy.path(erased).unlink()
        sync(snapshot)
        snapshot.replace(out / DATABASE_FILE)
    sync(out)
    return Backup(len(copy.digests()), {digest: why for digest, why in damaged.items() if digest in needed})


def _copy(digest: str, source: Files, target: Files) -> str | None:
    """Gives what is wrong with the file, if it cannot be copied."""
    if damage := source.damage_of(digest):
        return damage
    try:
        spooled = shutil.copyfile(source.path(digest), target.spool / digest)
    except FileNotFoundError:
        return source.damage_of(digest)
    return None if target.keep(spooled) == digest else "its stored file changed while it was copied"


def _snapshot(store: Store, scratch: Path) -> Path:
    """The tables at one moment, as a SQLite file, whichever database holds them."""
    shutil.rmtree(scratch)
    scratch.mkdir()
    path = scratch / DATABASE_FILE
    if not store.is_shared:
        path.touch(0o600)
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM INTO :path"), {"path": str(path)})
        return path
    with (
        store.engine.connect().execution_options(
            isolation_level="REPEATABLE READ", yield_per=BATCH
        ) as source,
        Store(NodeSettings(data_dir=scratch)) as copy,
        copy.writing_rows() as target,
    ):
        target.execute(text("PRAGMA defer_foreign_keys=ON"))  # a study may refer to a later one
        for table in Row.metadata.sorted_tables:
            for rows in source.execute(table.select()).partitions():
                target.execute(table.insert(), [row._asdict() for row in rows])
        used = source.execute(
            text("SELECT sequencename, last_value FROM pg_sequences WHERE last_value > 0")
        ).all()
        target.execute(text("DELETE FROM sqlite_sequence"))
        for name, last in used:
            target.execute(
                text("INSERT INTO sqlite_sequence VALUES (:table, :last)"),
                {"table": name.removesuffix("_id_seq"), "last": last},
            )
    return path


def _digests_in(snapshot: Path) -> set[str]:
    engine = sqlite_engine(snapshot, "FULL")
    try:
        with engine.connect() as connection:
            return set(connection.scalars(RECORDED_DIGESTS))
    finally:
        engine.dispose()
