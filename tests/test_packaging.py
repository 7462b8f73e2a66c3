"""The product as users install it: away from the checkout, from a wheel or a git URL."""

import json
import os
import subprocess
import sys
import sysconfig

import PIL.Image
import pytest

from burnnode.demo.synthetic import draw_burn
from tests.support.requirements import ROOT, lacking


def built_wheel(folder):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        lacking("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_installed_copy_runs_the_main_job(tmp_path, source):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", site, source(tmp_path)], check=True, capture_output=True)
    # The dependencies are borrowed; first on the path, the installed copy hides the checkout.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}

    def run(*command):
        return subprocess.check_output([sys.executable, *command], cwd=tmp_path, env=environment, text=True)

    assert run("-c", "import burnnode_plugins as p; print(p.__file__)").startswith(str(site))
    assert "Burn area" in run(site / "bin/burnnode", "demo")
    PIL.Image.fromarray(draw_burn(600, 800, 0)[0]).save(tmp_path / "a.png")
    lines = run(site / "bin/burnnode", "analyze", "a.png", "--analyzer", "tensor", "--out", "out", "--json")
    assert json.loads(lines)["status"] == "ok"
