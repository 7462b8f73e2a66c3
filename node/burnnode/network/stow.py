"""STOW-RS: storing files in a DICOMweb archive. Each goes as it is, a piece at a time."""

import json
import secrets
import ssl
from collections.abc import Generator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import urllib3
from urllib3.exceptions import HTTPError

from burnnode.config import WebDestination
from burnnode.network.receipts import Receipt, Unreachable, for_failure, with_error_receipt
from burnnode.network.sockets import CONNECT_SECONDS, MAX_PDU_BYTES, SILENCE_SECONDS

REFUSED_OBJECT = {400, 409, 413, 415, 422}  # PS3.18 10.5.3.1
GATEWAY_ERRORS = {502, 504}
MAY_BE_THIS_OBJECT = {403, 408, 500, *GATEWAY_ERRORS}  # any other error concerns the whole archive
FAILURE_REASON, STORED = "00081197", "00081199"
MAX_ANSWER_BYTES = 1 << 20


def post_files(destination: WebDestination, paths: Sequence[Path]) -> Generator[Receipt]:
    with _client(destination) as client:
        for path in paths:
            yield (receipt := with_error_receipt(partial(_post, destination, client, path)))
            # An outage must not cost an upload of every waiting object.
            is_in_doubt = receipt.status == "busy" and receipt.may_have_arrived
            if is_in_doubt and (status := _search(destination, client)[0]) in GATEWAY_ERRORS:
                raise _unreachable(destination, f"HTTP {status}")


def check_archive(destination: WebDestination) -> None:
    with _client(destination) as client:
        status, content_type, body = _search(destination, client)
    if not 200 <= status < 300:
        raise _unreachable(destination, f"HTTP {status}")
    if body.strip() and "json" not in content_type:
        raise _no_archive(destination)


def _search(destination: WebDestination, client: urllib3.PoolManager) -> tuple[int, str, bytes]:
    try:
        return _request(destination, client, "GET", "?StudyInstanceUID=2.25.0")
    except HTTPError as error:
        raise _unreachable(destination, type(error).__name__) from None


def _post(destination: WebDestination, client: urllib3.PoolManager, path: Path) -> Receipt:
    boundary = secrets.token_hex(16)
    head, tail = (
        f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode(),
        f"\r\n--{boundary}--\r\n".encode(),
    )
    headers = {
        "Content-Type": f'multipart/related; type="application/dicom"; boundary={boundary}',
        "Content-Length": str(len(head) + path.stat().st_size + len(tail)),
    }
    with path.open("rb") as file:
        pieces = chain([head], iter(partial(file.read, MAX_PDU_BYTES), b""), [tail])
        try:
            status, content_type, body = _request(destination, client, "POST", body=pieces, headers=headers)
        except HTTPError as error:
            if file.tell():  # the connection was made, so this object may be the cause
                return Receipt("busy", "it closed the connection without an answer")
            raise _unreachable(destination, type(error).__name__) from None
    answer = _values_in(content_type, body)
    if reasons := answer.get(FAILURE_REASON):
        return for_failure(int(reasons[0]))
    if status in REFUSED_OBJECT | MAY_BE_THIS_OBJECT:
        return Receipt("refused" if status in REFUSED_OBJECT else "busy", f"it answered HTTP {status}")
    if not 200 <= status < 300:
        raise _unreachable(destination, f"HTTP {status}")
    if STORED not in answer and body.strip() not in (b"", b"{}", b"[]"):  # a sign-in page answers 200 too
        raise _no_archive(destination)
    return Receipt("delivered")


def _values_in(content_type: str, body: bytes) -> dict[str, list[Any]]:
    """By tag, at any depth of a response in DICOM's JSON or XML. Empty for any other body."""
    values: dict[str, list[Any]] = {}

    def note(members: dict[str, Any]) -> dict[str, Any]:
        values.update({tag: it.get("Value", []) for tag, it in members.items() if isinstance(it, dict)})
        return members

    try:
        if "json" in content_type:
            json.loads(body, object_hook=note)
        elif "xml" in content_type:
            attributes = ElementTree.fromstring(body).iterfind(".//{*}DicomAttribute")
            values.update(
                {it.get("tag", ""): [value.text for value in it.iterfind("{*}Value")] for it in attributes}
            )
    except ValueError, SyntaxError:
        return {}
    return values


def _request(
    destination: WebDestination, client: urllib3.PoolManager, method: str, query: str = "", **request: Any
) -> tuple[int, str, bytes]:
    """The answer's status, content type and body."""
    request["headers"] = {**client.headers, **request.get("headers", {})}
    url = f"{destination.url.rstrip('/')}/studies{query}"
    with client.request(method, url, preload_content=False, **request) as answer:
        return answer.status, answer.headers.get("Content-Type", "").lower(), answer.read(MAX_ANSWER_BYTES)


def _client(destination: WebDestination) -> urllib3.PoolManager:
    """It takes no proxy from the environment, and follows no redirect: either could lead results astray."""
    headers = {"Accept": "application/dicom+json"}
    if destination.token:
        headers["Authorization"] = f"Bearer {destination.token.get_secret_value()}"
    elif destination.username:
        account = f"{destination.username}:{destination.password.get_secret_value()}"
        headers |= urllib3.make_headers(basic_auth=account)
    return urllib3.PoolManager(
        headers=headers,
        retries=False,  # the delivery job does that, durably
        timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=SILENCE_SECONDS),
        ssl_context=destination.tls.context(ssl.Purpose.SERVER_AUTH),
    )


def _unreachable(destination: WebDestination, cause: str) -> Unreachable:
    return Unreachable(f"{destination.url} fails with {cause}; check the url, credentials and certificates")


def _no_archive(destination: WebDestination) -> Unreachable:
    return Unreachable(
        f"{destination.url} answers, but not as a DICOMweb archive; check the url and credentials"
    )
