import pytest

from tests.support.stepped_node import child_processes

pytest.register_assert_rewrite("tests.support.agreement")


@pytest.fixture(scope="session")
def children(tmp_path_factory):
    with child_processes(tmp_path_factory.mktemp("site")) as pool_and_decoder:
        yield pool_and_decoder
