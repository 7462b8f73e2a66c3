"""What a test needs from outside the checkout. A lack skips the test, except in CI, where it fails it."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REAL_DATA = ROOT.parent / "shared" / "data"


def lacking(reason):
    if os.environ.get("BURNNODE_SKIP_NOTHING"):
        pytest.fail(reason)
    pytest.skip(reason)


def real_data(name):
    path = REAL_DATA / name
    if not path.exists():
        lacking(f"needs the real images of ../shared/data/{name}, which may not be redistributed")
    return path


def program(name):
    """The path of a system program. pynetdicom installs its own storescu beside Python: never that one."""
    folders = [
        folder
        for folder in [*os.get_exec_path(), "/usr/sbin"]
        if not (Path(folder) / "python").exists() or folder in ("/usr/bin", "/bin")
    ]
    path = shutil.which(name, path=os.pathsep.join(folders))
    if path is None:
        lacking(f"needs the program {name}; .ci/run names its Debian package")
    return path
