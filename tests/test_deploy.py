from pathlib import Path

from burnnode.config import NodeSettings
from tests.support.requirements import ROOT


def unit_values(key):
    lines = (ROOT / "deploy/burnnode.service").read_text().splitlines()
    return [value for line in lines if line.startswith(f"{key}=") for value in line[len(key) + 1 :].split()]


def test_systemd_unit_may_write_the_default_data_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/burnnode")
    for setting in unit_values("Environment"):
        monkeypatch.setenv(*setting.split("=", 1))
    assert NodeSettings().data_dir.is_relative_to(Path("/var/lib", *unit_values("StateDirectory")))
