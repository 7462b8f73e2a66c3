import pytest

import burnnode as bn
from burnnode_plugins.dense import Dense
from burnnode_plugins.dense.encoder import BACKBONE
from burnnode_plugins.neural import backbones
from tests.support.requirements import lacking


@pytest.fixture(scope="session")
def backbone():
    try:
        backbones.weights_file(BACKBONE)
    except bn.Unavailable as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def dense(backbone):
    analyzer = Dense()
    analyzer.load()
    return analyzer
