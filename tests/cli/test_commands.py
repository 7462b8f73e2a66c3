import json
import os
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest
from pydicom import dcmread

from tests.support.moody import picture
from tests.support.node import burnnode
from tests.support.objects import photo_object, save
from tests.support.requirements import ROOT
from tests.support.waiting import wait_until


def analyze(node, *arguments):
    run = node.command("analyze", *arguments, "--json")
    return run.returncode, [json.loads(line) for line in run.stdout.splitlines()]


def test_analyze_goes_on_after_bad_files_and_exits_non_zero(node, tmp_path):
    (tmp_path / "in/deeper").mkdir(parents=True)
    save(photo_object(picture("chatter")), tmp_path / "in/a.dcm")
    PIL.Image.fromarray(picture()).save(tmp_path / "in/a.png")
    (tmp_path / "in/b.dcm").write_text("not an image")
    save(photo_object(picture("segfault")), tmp_path / "in/deeper/c.dcm")
    code, lines = analyze(node, tmp_path / "in", tmp_path / "absent.jpg", "--out", tmp_path / "out")
    assert code == 1
    assert [line["status"] for line in lines] == ["ok", "ok", "refused", "failed", "refused"]
    assert lines[0]["measurements"] == [{"name": "Burn area", "value": 192, "unit": "px"}]
    assert str(tmp_path / "out/a/seg.dcm") in lines[0]["outputs"]
    assert str(tmp_path / "out/a-2/overlay.png") in lines[1]["outputs"]
    assert all(Path(output).is_file() for line in lines for output in line["outputs"])


def test_analyze_again_replaces_its_own_results_and_never_another_inputs(node, tmp_path):
    first, second = (save(photo_object(picture()), tmp_path / patient / "IM0001") for patient in "AB")
    out = tmp_path / "A/out"
    analyze(node, first.parent, "--out", out)
    (out / "IM0001/notes.txt").write_text("mine")
    code, lines = analyze(node, second, first.parent, "--out", out)
    assert code == 0
    assert [Path(line["outputs"][0]).parent.name for line in lines] == ["IM0001-2", "IM0001"]
    assert (out / "IM0001/notes.txt").exists()


def test_own_results_in_a_folder_are_passed_over_but_refused_when_named(node, tmp_path):
    save(photo_object(picture()), tmp_path / "in/a.dcm")
    analyze(node, tmp_path / "in", "--out", tmp_path / "first")
    seg = (tmp_path / "first/a/seg.dcm").rename(tmp_path / "in/seg.dcm")
    code, lines = analyze(node, tmp_path / "in", "--out", tmp_path / "second")
    assert (code, [line["status"] for line in lines]) == (0, ["ok"])
    assert "own results" in analyze(node, seg, "--out", tmp_path / "third")[1][0]["reason"]


def test_linked_folders_are_inputs_and_results_can_be_sent(node, pacs, tmp_path):
    source = photo_object(picture())
    save(source, tmp_path / "elsewhere/a.dcm")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert len(analyze(node, tmp_path / "in", "--out", tmp_path / "out")[1]) == 1
    assert node.command("send", tmp_path / "out", "--to", pacs.name).returncode == 0
    assert len(pacs.of(source)) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--analyzer", "nope"], "installed are"),
        (["--option", "gait=1"], "unknown option 'gait' (known: gate)"),
    ],
)
def test_analyze_names_a_wrong_analyzer_or_option(node, tmp_path, arguments, message):
    source = save(photo_object(picture()), tmp_path / "a.dcm")
    run = node.command("analyze", source, "--out", tmp_path / "out", *arguments)
    assert (run.returncode, run.stdout) == (1, "")
    assert message in run.stderr


def test_send_wraps_photos_as_one_study_of_the_patient(node, pacs, tmp_path):
    for name in ("a.jpg", "b.png"):
        PIL.Image.fromarray(picture()).save(tmp_path / name)
    to = f"BURNNODE@127.0.0.1:{node.port}"
    assert "--patient-id" in burnnode("send", tmp_path, "--to", to).stderr
    assert burnnode("send", tmp_path, "--to", to, "--patient-id", "SENT-1").returncode == 0
    result = wait_until(lambda: next((it for it in pacs.received if it.PatientID == "SENT-1"), None))
    assert node.wait_for(result, "delivered").images == 2


def test_example_plugin_installs_and_runs_from_python(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--target", tmp_path]
    subprocess.run([*pip, ROOT / "tests/example_plugin"], check=True, capture_output=True)
    PIL.Image.fromarray(picture()).save(tmp_path / "a.png")
    program = (
        "import burnnode; print(burnnode.analyze('a.png', 'out', 'redness', {'ratio': 2})[0].measurements)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    assert "name='Red skin area', value=192.0" in printed
    listed = burnnode("analyzers", env=environment).stdout
    assert "redness 1.0 (photo) Outlines whatever" in listed


def test_analyzers_shows_the_settings_of_a_named_one():
    analysis, training = burnnode("analyzers", "tensor").stdout.split("With --option in train:")
    assert "variant = ours (one of ours, paper)" in analysis
    assert "fill_holes = False\n      Count whatever a burn encloses" in analysis
    assert ("rank = 12" in training, "study" in training) == (True, False)
    misspelt = burnnode("analyzers", "tnesor")
    assert (misspelt.returncode, "no analyzer is named 'tnesor'" in misspelt.stderr) == (1, True)


def test_demo_shows_where_its_results_are(tmp_path):
    run = burnnode("demo", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert "synthetic" in run.stdout
    for name in ("1-overlay.png", "assessment.pdf"):
        assert str(next(tmp_path.rglob(name)).relative_to(tmp_path)) in run.stdout
    seg = dcmread(next(tmp_path.rglob("seg-1.dcm")))
    assert 0.03 < seg.pixel_array.mean() < 0.4
    assert "TEST" in seg.PatientID


def test_demo_signs_nothing_for_the_users_own_photo(tmp_path):
    PIL.Image.fromarray(picture()).save(tmp_path / "own.png")
    run = burnnode("demo", "own.png", cwd=tmp_path)
    assert (run.returncode, "own.png" in run.stdout, "TBSA" in run.stdout) == (0, True, False), run.stderr
    assert not [*tmp_path.rglob("assessment*"), *tmp_path.rglob("seg-2.dcm")]


def test_help_imports_nothing_heavy():
    program = "import sys, burnnode.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pydantic", "pydicom", "torch"} & set(modules)


def test_serving_process_holds_no_plugin_or_torch(node):
    assert "torch" not in Path(f"/proc/{node.process.pid}/maps").read_text()
    program = "import sys, burnnode.node; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "timm", "burnnode_plugins"} & set(modules)
