import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from burnnode.config import NodeSettings
from burnnode.store.database import Store, StoreError
from burnnode.store.tables import Row


@pytest.fixture
def settings(tmp_path):
    return NodeSettings(data_dir=tmp_path / "data")


def test_migrations_make_exactly_the_tables(settings):
    with Store(settings) as store, store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []


def test_newer_format_is_refused(settings):
    with Store(settings) as store, store.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(StoreError, match="newer burnnode"):
        Store(settings)


def test_only_the_owner_reads_the_folder(settings):
    settings.data_dir.mkdir(mode=0o755)
    with Store(settings):
        assert settings.data_dir.stat().st_mode & 0o077 == 0


def test_starting_node_clears_leftovers_but_not_a_running_commands_scratch(settings):
    with Store(settings) as command, command.files.scratch() as scratch, Store(settings) as node:
        (node.files.spool / "left").mkdir()
        for path in (scratch / "photo", node.files.spool / "half", node.files.spool / "left/half"):
            path.touch()
        with node.claimed():
            assert set(node.files.spool.rglob("*")) == {scratch, scratch / "photo"}
