"""Opening a data folder, and its transactions."""

import fcntl
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import alembic.command
import alembic.config
import alembic.util
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Integer,
    SQLColumnExpression,
    bindparam,
    create_engine,
    delete,
    event,
    inspect,
    make_url,
    select,
    union,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from burnnode.burn.cause import Cause, cause_of
from burnnode.config import NodeSettings
from burnnode.store import account_tables, assessment_tables  # noqa: F401 - so that `Row` knows every table
from burnnode.store.files import Files
from burnnode.store.tables import Removal, ResultFile, Row, Version

DATABASE_FILE = "burnnode.sqlite"
PURGE_BATCH = 200  # files for each turn of the writer's lock
RECORDED_DIGESTS = union(select(Version.digest), select(ResultFile.digest))


class StoreError(Exception):
    """The data folder cannot be used; the message says why."""


def among(column: SQLColumnExpression[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """`in_` for any number of ids. They are written out, as a statement takes only 32,766 parameters."""
    return column.in_(bindparam(None, list(ids), Integer, expanding=True, literal_execute=True))


class Store:
    def __init__(self, settings: NodeSettings) -> None:
        self.folder = settings.data_dir
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            # A folder with other things in it is not ours to close. What we put there is private anyway.
            if not any(self.folder.iterdir()):
                self.folder.chmod(0o700)
            self.files = Files(self.folder)
            self.is_shared = settings.database is not None
            self.engine = (
                _postgres_engine(settings.database.get_secret_value())
                if settings.database
                else sqlite_engine(self.folder / DATABASE_FILE, synchronous="FULL")
            )
        except OSError as error:
            raise StoreError(f"cannot use {self.folder} as the data folder: {error.strerror}") from None
        # SQLite's own wait for a writer sleeps in steps of milliseconds; a lock hands over at once.
        self._writer = threading.Lock()
        try:
            self._migrate(settings)
        except DBAPIError as error:
            raise StoreError(f"cannot open the database {self.engine.url}: {error.orig}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """The only writer until it ends, which commits to disk."""
        with (
            self.writing_rows() as connection,
            Session(connection, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def writing_rows(self) -> Iterator[Connection]:
        """Like `writing`, without the ORM."""
        with self._writer, self.engine.begin() as connection:
            lock = "SELECT pg_advisory_xact_lock(11112)" if self.is_shared else "BEGIN IMMEDIATE"
            connection.exec_driver_sql(lock)
            yield connection

    def remove_unused(self, digests: Collection[str]) -> None:
        """Delete those of the files that no row refers to."""
        with self.writing() as session:
            for digest in _unused(session, digests):
                self.files.path(digest).unlink(missing_ok=True)

    @contextmanager
    def recording(self, digests: Collection[str]) -> Iterator[Session]:
        """`writing`, for rows about files that were just kept. Those that get no row are deleted."""
        try:
            with self.writing() as session:
                for digest in digests:
                    self.files.path(digest).stat()  # an earlier copy may just have been removed
                yield session
                session.flush()
                digests = _unused(session, digests)
        finally:
            if digests:
                self.remove_unused(digests)

    def digests(self) -> set[str]:
        """Of all the files that rows refer to."""
        with self.reading() as session:
            return set(session.scalars(RECORDED_DIGESTS))

    def files_without_rows(self) -> set[str]:
        return self.files.digests() - self.digests()

    def purge(self) -> None:
        """Finish every `Removal`: delete the files, and leave no trace of the rows in the database.

        Raises `StoreError` if a long query is in the way. Calling it again finishes the work.
        """
        with self.reading() as session:
            removals = session.execute(select(Removal.id, Removal.digest)).all()
        if not removals:
            return
        for start in range(0, len(removals), PURGE_BATCH):
            self.remove_unused([it.digest for it in removals[start : start + PURGE_BATCH] if it.digest])
        try:
            with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                (_compact_postgres if self.is_shared else _compact_sqlite)(connection)
        except DBAPIError as error:
            raise StoreError(f"cannot compact the database: {error.orig}") from None
        with self.writing() as session:
            session.execute(delete(Removal).where(Removal.id <= max(it.id for it in removals)))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the one node that serves this folder. The claim ends with the process, however that ends."""
        with (self.folder / "node.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise StoreError(
                    f"another node is serving {self.folder}; stop it, or give this one its own data_dir"
                ) from None
            self.files.clear_spool()
            yield

    def _migrate(self, settings: NodeSettings) -> None:
        config = alembic.config.Config()
        config.set_main_option("script_location", "burnnode.store:migrations")
        with self.writing_rows() as connection:
            if not (inspect(connection).has_table("alembic_version") or self.files.is_empty()):
                raise StoreError(
                    f"{self.folder} holds stored files, but its database is empty or gone. Restore it from "
                    "a backup, or check node.database. To start anew, give another data_dir; "
                    "`burnnode send` takes the images in the old folder's files/"
                )
            config.attributes.update(
                connection=connection,
                burn_analyzers=settings.burn_analyzers,
                names_burn=lambda words: cause_of([words], False) is Cause.NAMED_BURN,
            )
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:
                raise StoreError(
                    f"{self.folder} was written by a newer burnnode ({error}); upgrade burnnode to open it"
                ) from None


def _unused(session: Session, digests: Collection[str]) -> set[str]:
    used = union(*(select(it.digest).where(it.digest.in_(digests)) for it in (Version, ResultFile)))
    return set(digests).difference(session.scalars(used))


def _compact_sqlite(connection: Connection) -> None:
    """Deleted rows stay in free pages and in the write-ahead log, until both are written anew."""
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
        raise StoreError("cannot empty the database's write-ahead log while a long query reads it")


def _compact_postgres(connection: Connection) -> None:
    # Everyone waits behind a request for this lock, so it gives way soon.
    connection.exec_driver_sql("SET lock_timeout = '5s'")
    try:
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(Row.metadata.tables)}")
    finally:
        connection.exec_driver_sql("RESET lock_timeout")


def _postgres_engine(url: str) -> Engine:
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        # A machine that dies inside a transaction must not keep the writer's lock.
        connect_args={"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=60s"},
        max_overflow=25,
        pool_pre_ping=True,
        hide_parameters=True,
    )


def sqlite_engine(path: Path, synchronous: str) -> Engine:
    # Closing a file drops this process's SQLite locks on it, so one that exists is never opened here.
    if not path.exists():
        path.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
        max_overflow=-1,
        hide_parameters=True,  # an error's text reaches the log, and parameters hold names
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON"
        )

    return engine
