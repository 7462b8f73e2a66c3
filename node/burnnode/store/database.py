"""Opening a data folder, and its transactions."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import alembic.command
import alembic.config
import alembic.util
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.orm import Session

from burnnode.config import NodeSettings
from burnnode.store.files import Files


class StoreError(Exception):
    """The data folder cannot be used; the message says why."""


class Store:
    def __init__(self, settings: NodeSettings) -> None:
        self.folder = settings.data_dir
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            self.files = Files(self.folder)
        except OSError as error:
            raise StoreError(f"cannot use {self.folder} as the data folder: {error.strerror}") from None
        self.engine = sqlite_engine(self.folder / "burnnode.sqlite", synchronous="FULL")
        # SQLite's own wait for a writer sleeps in steps of milliseconds; a lock hands over at once.
        self._writer = threading.Lock()
        self._migrate()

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
        with self._writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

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

    def _migrate(self) -> None:
        config = alembic.config.Config()
        config.set_main_option("script_location", "burnnode.store:migrations")
        with self.writing() as session:
            config.attributes["connection"] = session.connection()
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:
                raise StoreError(
                    f"{self.folder} was written by a newer burnnode ({error}); upgrade burnnode to open it"
                ) from None


def sqlite_engine(path: Path, synchronous: str) -> Engine:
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
