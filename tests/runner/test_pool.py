import pytest

from burnnode.api import Finding
from burnnode.config import Config, NodeSettings
from burnnode.outcome import Algorithm, Facts, Outcome
from burnnode.results.edits import Correction
from burnnode.runner.pool import AnalyzerPool
from tests.support import plugins
from tests.support.moody import picture
from tests.support.objects import photo_object, save

BROKEN_PLUGINS = {
    "no_import": "import a_package_that_is_not_there",
    "dies": "import ctypes; ctypes.string_at(0)",
    "no_hook": "",
    "killed_once": """
import os, pathlib
import burnnode as bn
class KilledOnce(bn.Analyzer):
    name, version, accepts = "killed_once", "1", {"photo"}
    def load(self):
        if not (mark := pathlib.Path(__file__ + ".killed")).exists():
            mark.touch()
            os.kill(os.getpid(), 9)
    def analyze(self, image): ...
@bn.hookimpl
def burnnode_analyzers(): return [KilledOnce]
""",
    "no_list": """
import burnnode as bn
@bn.hookimpl
def burnnode_analyzers(): return bn.Analyzer
""",
    "no_weights": """
import burnnode as bn
class NoWeights(bn.Analyzer):
    name, version, accepts = "no_weights", "1", {"photo"}
    def load(self): open("/nowhere/weights")
    def analyze(self, image): ...
@bn.hookimpl
def burnnode_analyzers(): return [NoWeights]
""",
}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for name, source in BROKEN_PLUGINS.items():
        (site / f"{name}.py").write_text(source)
    path = plugins.install(site, moody="tests.support.moody", **{name: name for name in BROKEN_PLUGINS})
    settings = NodeSettings(workers=1, timeout_seconds=4, burn_analyzers=("absent", "no_weights", "moody"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", path)
        patch.syspath_prepend(site)
        with AnalyzerPool(Config(node=settings)) as pool:
            yield pool


def run(pool, folder, mood):
    out = folder / mood
    out.mkdir()
    source = save(photo_object(picture(mood)), folder / f"{mood}.dcm")
    return pool.analyze("moody", source, "photo", out, "key")[0]


@pytest.mark.parametrize(
    ("mood", "status", "reason"),
    [
        ("raise", "failed", "ZeroDivisionError: no skin to divide by (moody.py, line "),
        ("hang", "failed", "no answer within 4 s"),
        ("segfault", "failed", "crashed (Segmentation fault)"),
        ("exit", "failed", "moody"),
        ("nonsense", "failed", "dict"),
        ("small-mask", "failed", "resize it to image.pixels.shape[:2]"),
        ("decline", "refused", "the lens cap is on"),
    ],
)
def test_misbehaviour_fails_only_its_own_job(pool, tmp_path, mood, status, reason):
    outcome = run(pool, tmp_path, mood)
    assert outcome.status == status
    assert reason in outcome.reason
    assert not list((tmp_path / mood).glob("seg*"))
    assert run(pool, tmp_path, "calm").status == "ok"


def test_plugin_may_print(pool, tmp_path):
    assert run(pool, tmp_path, "chatter").measurements[0].value == 12 * 16


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("no_import", "a_package_that_is_not_there"),
        ("dies", "Segmentation fault"),
        ("no_hook", "burnnode_analyzers"),
        ("no_list", "must return a list"),
        ("no_weights", "'/nowhere/weights' (no_weights.py, line 5, in load)"),
        ("absent", "no such analyzer"),
    ],
)
def test_broken_plugin_is_unavailable_with_its_reason(pool, name, problem):
    assert problem in pool.problem(name)


def test_one_kill_while_loading_does_not_make_an_analyzer_unavailable(pool):
    assert pool.problem("killed_once") is None


def test_photos_go_to_the_first_burn_analyzer_that_loads(pool):
    assert pool.burn_analyzer == "moody"


def test_result_is_signed_off_though_its_analyzer_is_gone(pool, tmp_path):
    source = save(photo_object(picture("calm")), tmp_path / "source.dcm")
    found = {"status": "ok", "findings": [Finding("Risk", "low")]}
    start = Outcome(**found, frames=[found], algorithm=Algorithm(name="absent"))
    correction = Correction(
        start=start, edits={"findings": {"Risk": "high"}}, reviewer="reviewer", signed_at=1e9
    )
    (out := tmp_path / "out").mkdir()
    outcome = pool.review(source, correction, Facts(), out, "key")

    assert (outcome.status, outcome.review.changed) == ("ok", ["Risk"])
    assert sorted(file.name for file in outcome.files) == sorted(path.name for path in out.iterdir())
