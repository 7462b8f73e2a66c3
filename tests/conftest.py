import pytest

from tests.support.archive import Archive
from tests.support.node import Node
from tests.support.orthanc import Orthanc


@pytest.fixture(scope="session")
def pacs():
    with Archive() as archive:
        yield archive


@pytest.fixture(scope="session")
def node(tmp_path_factory, pacs):
    """One node for all the tests that leave it running. Each keeps to studies of its own."""
    with Node(tmp_path_factory.mktemp("node"), destinations=[pacs.destination]) as running:
        yield running


@pytest.fixture(scope="module")
def orthanc():
    with Orthanc() as running:
        yield running
