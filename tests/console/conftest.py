import pytest

from tests.support.browser import console_page
from tests.support.console import PASSWORD, REVIEWER, Client, console_node, first_run_link


@pytest.fixture(scope="session")
def site(tmp_path_factory, pacs):
    """One node for the console's tests, with its first account made."""
    with console_node(tmp_path_factory.mktemp("console"), destinations=[pacs.destination]) as node:
        node.home, node.token = first_run_link(node).split("/first-run?token=")
        with Client(node.home) as first:
            fields = {"username": "Reviewer", "full_name": REVIEWER, "password": PASSWORD}
            assert first.submit("/first-run", token="a guess", **fields).status_code == 403
            assert first.submit("/first-run", token=node.token, **fields).ok
        yield node


@pytest.fixture(scope="session")
def reviewer(site):
    with Client(site.home) as client:
        assert client.sign_in().ok
        yield client


@pytest.fixture
def stranger(site):
    with Client(site.home) as client:
        yield client


@pytest.fixture
def page():
    with console_page(viewport={"width": 1180, "height": 820}) as opened:
        yield opened
