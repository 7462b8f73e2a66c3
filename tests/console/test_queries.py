"""The work on the database does not grow with the photos and reviews that a page or an export covers."""

from contextlib import contextmanager

from sqlalchemy import Engine, event

from burnnode.cli.terminal import TerminalProgress
from burnnode.config import read_config
from burnnode.console.context import Console
from burnnode.console.server import serving
from burnnode.research.export import export_reviews
from tests.support.console import Client, analyzed
from tests.support.moody import picture


@contextmanager
def counting_queries():
    """Gives a list that takes each SELECT of this process."""
    queries = []

    def note(connection, cursor, statement, *_):
        if statement.startswith("SELECT"):
            queries.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield queries
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def test_more_reviews_cost_no_more_queries(site, reviewer, tmp_path):
    counts = []
    with (
        site.store() as store,
        serving(Console(read_config(site.config), store, None, None, None, None, None)) as links,
        Client(links.home) as client,
    ):
        client.sign_in()
        for seed in range(2):
            case = analyzed(site, picture(seed=seed), PatientID="TEST-QUERIES", BodyPartExamined="HAND")
            assert reviewer.sign_off(case).ok
            with counting_queries() as queries:
                page = client.get(f"/studies/{case.study}/healing")
                export_reviews(store, tmp_path / str(seed), TerminalProgress())
            assert page.text.count("Burn, signed off") == seed + 1
            counts.append(len(queries))
    assert counts[1] <= counts[0]
