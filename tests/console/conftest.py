import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import PASSWORD, REVIEWER, Client, console_node, first_run_link
from tests.support.ohif import CHROMIUM_FLAGS
from tests.support.requirements import program

PATIENCE_MS = 90_000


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
    flags = ["--disable-gpu", *(flag for flag in CHROMIUM_FLAGS if "swiftshader" not in flag)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1180, "height": 820}, has_touch=True)
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        errors = []  # a breach of the content security policy is one too
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.expected_errors = []
        yield page
    assert [it for it in errors if not any(words in str(it) for words in page.expected_errors)] == []
