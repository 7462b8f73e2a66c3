import pytest
from filelock import FileLock
from typer.testing import CliRunner

import burnnode as bn
from burnnode.cli import app
from burnnode_plugins.inhalation.options import DEFAULT_BACKBONES
from burnnode_plugins.neural import backbones
from tests.support.airway import write_manifest
from tests.support.requirements import lacking


@pytest.fixture(scope="session")
def command():
    """In this process, which has already paid for importing torch."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def backbone():
    try:
        backbones.weights_file(DEFAULT_BACKBONES["ordinal"])
    except bn.Unavailable as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def model(backbone, command, tmp_path_factory, worker_id):
    """Degrees 1, 3 and 6, given as days of ventilation. It has not seen frames 42 to 59."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "stand-in"  # one for all of xdist's workers
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "model").exists():
            data = write_manifest(folder / "data", range(0, 42, 4), [1, 3, 6], by_days=True)
            words = ["--data", data, "--out", folder / "model", "--option", "views=2"]
            trained = command("train", "inhalation", *words)
            assert trained.exit_code == 0, trained.output
    return folder / "model"
