import pytest

import burnnode as bn
from burnnode_plugins.bam import Bam
from burnnode_plugins.dense import Dense
from burnnode_plugins.dense.encoder import BACKBONE
from burnnode_plugins.neural import backbones
from tests.support.outlines import loaded, unseen
from tests.support.requirements import lacking


@pytest.fixture(scope="session")
def backbone():
    try:
        backbones.weights_file(BACKBONE)
    except bn.Unavailable as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def dense(backbone):
    return loaded(Dense)


@pytest.fixture(scope="session")
def bam():
    return loaded(Bam)


@pytest.fixture(scope="session")
def traced():
    return [(example.read_image().pixels, example.read_mask()) for example in unseen("burn-masks")]
