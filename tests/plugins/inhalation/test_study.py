import json
from urllib.error import URLError

import PIL.Image
import torchvision

from burnnode_plugins.inhalation import study
from tests.support.airway import write_manifest


def test_reduced_study_fills_both_tables_and_says_what_they_lack(command, monkeypatch, tmp_path):
    def offline(*_, **__):
        raise URLError("no network")

    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", offline)
    monkeypatch.setattr(study, "BUDGET_TIERS", [(0, 48, 2)])
    data = write_manifest(tmp_path / "data", range(0, 36, 6), [1, 6])
    data.write_text(data.read_text().replace("0-6.jpg,6,p0", "0-6.jpg,5,p0"))
    options = ["--option", "networks=SqueezeNet, CNN-13", "--option", "trials=1", "--folds", 2]
    run = command("study", "inhalation", "--data", data, "--out", tmp_path, *options)

    assert run.exit_code == 0, run.output
    assert "Class 5 has only one patient, which is too few to be scored" in run.output
    rows = json.loads((tmp_path / "study.json").read_text())["rows"]
    assert [(row["table"], row["name"], study.NO_WEIGHTS in row["remarks"]) for row in rows] == [
        ("With augmentation", "squeezenet", True),
        ("Without augmentation", "squeezenet", True),
        ("With augmentation", "cnn13", False),
        ("Without augmentation", "cnn13", False),
    ]
    assert rows[2]["accuracy"] > 0.6
    assert "reduced: 48 px, up to 2 views" in (tmp_path / "study.md").read_text()
    with PIL.Image.open(tmp_path / "study.png") as plots:
        assert plots.width > 1000
