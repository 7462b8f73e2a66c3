"""The chart's form, filled in and sent through plain HTTP, or shaded in a browser."""

import re
from html import unescape

from tests.support.browser import choose


def form_of(page):
    """What a browser would send of the chart's form on that page."""
    fields = {"cited": []}
    for tag in re.findall(r"<input [^>]*>", page):
        found = {name: unescape(it) for name, it in re.findall(r'(\w+)="(.*?)"', tag)}
        if found.get("type") in ("radio", "checkbox") and "checked" not in tag:
            continue
        if found["name"] == "cited":
            fields["cited"].append(found["value"])
        elif found["name"] != "csrf":
            fields[found["name"]] = found["value"]
    return fields


def open_chart(client, patient=1):
    return form_of(client.get(f"/patients/{patient}/chart").text)


def sign_chart(client, typed, patient=1, form=None):
    return client.submit(f"/patients/{patient}/chart", **(form or open_chart(client, patient)) | typed)


def shade(page, depth, amount, *regions):
    choose(page, depth, amount)
    for region in regions:
        page.get_by_role("button", name=region).tap()
