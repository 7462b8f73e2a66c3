"""Installing test plugins: an entry point in a folder on the path, as pip would leave it."""

import os

from tests.support.requirements import ROOT


def install(folder, **modules):
    """Register each `name="module"`, and give the PYTHONPATH under which they are found."""
    info = folder / "test_plugins-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: test-plugins\nVersion: 1.0\n")
    lines = [f"{name} = {module}" for name, module in modules.items()]
    (info / "entry_points.txt").write_text("\n".join(["[burnnode]", *lines]))
    return os.pathsep.join(filter(None, [str(folder), str(ROOT), os.environ.get("PYTHONPATH")]))
