"""STOW-RS: storing files in a DICOMweb archive."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset, dcmread
from pydicom.errors import InvalidDicomError

from burnnode.config import WebDestination
from burnnode.network.sender import Receipt, Unreachable, unreadable
from burnnode.network.sockets import SILENCE_SECONDS

REFUSED_OBJECT = {400, 409, 413, 415, 422}  # PS3.18 10.5.3.1
SERVER_ERROR = 500  # may be this object's doing; any other error concerns the whole archive

logging.getLogger("dicomweb_client").setLevel(logging.CRITICAL)


def post_files(destination: WebDestination, paths: Sequence[Path]) -> Iterator[Receipt]:
    with _session(destination) as session:
        client = _client(destination, session)
        for path in paths:
            try:
                dataset = dcmread(path)
            except (OSError, InvalidDicomError) as error:
                yield unreadable(error)
            else:
                yield _post(destination, client, dataset)


def _post(destination: WebDestination, client: DICOMwebClient, dataset: Dataset) -> Receipt:
    try:
        answer = client.store_instances([dataset])
    except (requests.RequestException, ValueError, KeyError, SyntaxError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status not in {*REFUSED_OBJECT, SERVER_ERROR}:
            raise _unreachable(destination, error) from None
        return Receipt("busy" if status == SERVER_ERROR else "refused", f"it answered HTTP {status}")
    for failure in answer.get("FailedSOPSequence") or []:
        return Receipt("refused", f"it gave the failure reason 0x{failure.get('FailureReason') or 0:04X}")
    stored = [item.get("ReferencedSOPInstanceUID") for item in answer.get("ReferencedSOPSequence") or []]
    if dataset.SOPInstanceUID not in stored:  # a sign-in page answers 200 too
        raise Unreachable(
            f"{destination.url} answers, but not as a DICOMweb archive; check the url and credentials"
        )
    return Receipt("delivered")


def check_archive(destination: WebDestination) -> None:
    with _session(destination) as session:
        try:
            _client(destination, session).search_for_studies(search_filters={"StudyInstanceUID": "2.25.0"})
        except (requests.RequestException, ValueError) as error:
            raise _unreachable(destination, error) from None


def _session(destination: WebDestination) -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # a proxy set for downloading models must not get patients' results
    session.max_redirects = 0  # a redirected POST becomes a GET, whose success would pass for a delivery
    if destination.token:
        session.headers["Authorization"] = f"Bearer {destination.token.get_secret_value()}"
    elif destination.username:
        session.auth = destination.username, destination.password.get_secret_value()
    tls = destination.tls
    session.verify = str(tls.ca) if tls.ca else True
    if tls.certificate:
        session.cert = str(tls.certificate), str(tls.key or tls.certificate)
    return session


def _client(destination: WebDestination, session: requests.Session) -> DICOMwebClient:
    url = destination.url.rstrip("/")
    client = DICOMwebClient(url, session=session, timeout=SILENCE_SECONDS, chunk_size=1 << 31)
    client.set_http_retry_params(retry=False)  # the delivery job does that, durably
    return client


def _unreachable(destination: WebDestination, error: Exception) -> Unreachable:
    response = getattr(error, "response", None)
    cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
    return Unreachable(f"{destination.url} fails with {cause}; check the url, credentials and certificates")
