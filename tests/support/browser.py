"""Headless Chromium, which reaches nothing but this machine."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.requirements import program

PATIENCE_MS = 90_000
PHONE = {"width": 390, "height": 844}

_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@contextmanager
def new_page(webgl=False, **options):
    """A thread can have only one of these at a time."""
    flags = [*_OFFLINE, *(_WEBGL if webgl else ["--disable-gpu"])]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium"), args=flags).new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield page


@contextmanager
def console_page(**options):
    """Fails on any error in the browser that has none of the words in `page.expected_errors`."""
    errors = []  # a breach of the content security policy is one too
    with new_page(has_touch=True, **options) as page:
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.expected_errors = []
        yield page
    assert [it for it in errors if not any(words in str(it) for words in page.expected_errors)] == []


def share_sign_in(page, client):
    page.context.add_cookies(
        [{"name": it.name, "value": it.value, "url": client.home} for it in client.cookies]
    )


def choose(page, *names):
    for name in names:
        page.get_by_role("radio", name=name, exact=True).check()
