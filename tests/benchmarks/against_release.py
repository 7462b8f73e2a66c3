"""Release 0.2.0 and this checkout, in turns on the same inputs, with one interpreter and default settings.

`make bench ONLY=against_release` runs every row, and `ONLY=against_release:cold,analyze` some.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tests.benchmarks.console import STROKE
from tests.benchmarks.measuring import Watch, camera_jpeg, judge, median, show, study_of_jpegs
from tests.benchmarks.pushing import arrived, default_node, send
from tests.support.console import signed_in
from tests.support.node import BURNNODE
from tests.support.requirements import ROOT
from tests.support.waiting import wait_until

RELEASE, COMMIT = "0.2.0", "3be410a"
SCENES = {0.3: 5, 12: 5, 50: 2}  # different photos of each size; drawing one takes longer than analyzing it
STUDY, BACKLOG = 50, 500
PATIENCE_SECONDS = 8  # behind the backlog


@dataclass(frozen=True)
class Version:
    name: str
    root: Path
    reports_per_study: int  # for `STUDY` photos
    review_path: str

    @property
    def folders(self):
        return [self.root / "node", self.root / "plugins"]

    @property
    def environment(self):
        return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, self.folders))}

    @contextmanager
    def node(self):
        """One that has analyzed a study, so that all its workers are warm."""
        with TemporaryDirectory() as folder, default_node(Path(folder), self.environment) as node:
            study = new_study(0.3, 4)
            send(node, study)
            wait_until(lambda: arrived(node, study, "SG") == 4 and arrived(node, study, "SR"))
            yield node


def released():
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT, "node", "plugins"], capture_output=True)
    if archive.returncode:
        sys.exit(
            f"release {RELEASE} (commit {COMMIT}) is not in this clone, so there is nothing to compare with; "
            "run `git fetch --unshallow`, or clone the repository with its history"
        )
    folder = Path(mkdtemp(dir=SCRATCH.name))
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Version(RELEASE, folder, STUDY + 1, "/analyses/{}/review")


@cache
def scenes(megapixels):
    return [camera_jpeg(Path(SCRATCH.name), megapixels) for _ in range(SCENES[megapixels])]


def new_study(megapixels, count):
    return study_of_jpegs(list(islice(cycle(scenes(megapixels)), count)))


def has_results(node, study, count=1):
    return arrived(node, study, "SG") >= count and arrived(node, study, "SC") >= count


def single(version, studies):
    watches = []
    with version.node() as node:
        for study in studies:
            with Watch(node.process.pid) as watch:
                send(node, study)
                wait_until(partial(has_results, node, study))
            wait_until(partial(arrived, node, study, "SR"))
            watches.append(watch)
    return median(watches)


def pushed(version, study):
    with version.node() as node, Watch(node.process.pid) as watch:
        send(node, study)
        wait_until(lambda: arrived(node, study, "SR") >= version.reports_per_study, 300)
        wait_until(lambda: has_results(node, study, STUDY))
    return watch


def analyzed(version, source):
    with TemporaryDirectory() as out, Watch() as watch:
        command = [BURNNODE, "analyze", source, "--out", out, "--json"]
        lines = subprocess.check_output(command, env=version.environment)
    assert {json.loads(line)["status"] for line in lines.splitlines()} == {"ok"}
    return watch


def exported(version, study):
    with version.node() as node:
        client = signed_in(node)
        send(node, study)
        wait_until(lambda: has_results(node, study, STUDY), 300)

        def sign_off(result):
            body, headers = {"edits": {"steps": [STROKE]}, "after": None}, {"X-CSRF-Token": client.csrf}
            client.post(version.review_path.format(result), json=body, headers=headers).raise_for_status()

        with ThreadPoolExecutor(2) as reviewers:
            list(reviewers.map(sign_off, range(5, 5 + STUDY)))  # the first four warmed the node
        node.stop()  # or it would still be reporting on the reviews
        with Watch() as watch:
            node.command("export", "--out", node.folder / "export").check_returncode()
    return watch


def behind(version, backlog, study):
    with version.node() as node:
        send(node, *backlog)
        with Watch(node.process.pid) as watch:
            send(node, study)
            until = time.monotonic() + PATIENCE_SECONDS
            wait_until(lambda: has_results(node, study) or time.monotonic() > until)
        waiting = BACKLOG - sum(arrived(node, it, "SG") for it in backlog)
        is_done = has_results(node, study)
    show(f"  {version.name}: {waiting} of the backlog still waited", "" if is_done else "gave up waiting")
    return watch


def compare(what, measure, *inputs, rounds=1, seconds=None, times=None):
    print(what)
    turns = [[measure(version, *inputs) for version in VERSIONS] for _ in range(rounds)]
    old, new = map(median, zip(*turns, strict=True))
    for version, watch in zip(VERSIONS, (old, new), strict=True):
        show(f"  {version.name}", f"{watch} {watch.seconds * watch.cores:6.1f} s of CPU")
    show("  speed", f"{old.seconds / new.seconds:7.2f} x")
    if seconds:
        judge(f"{seconds} s", new.seconds <= seconds)
    else:
        judge(f"{times} x", old.seconds >= times * new.seconds)


def single_row():
    studies = [study_of_jpegs([jpeg]) for jpeg in scenes(12)]
    compare("1 x 12 MP, C-STORE until its SEG and overlay are in the PACS", single, studies, seconds=0.6)


def push_row():
    compare("50 x 12 MP, C-STORE until all results are in the PACS", pushed, new_study(12, STUDY), times=2)


def analyze_row():
    folder = Path(mkdtemp(dir=SCRATCH.name))
    for number, jpeg in zip(range(STUDY), cycle(scenes(12))):
        shutil.copy(jpeg, folder / f"{number}.jpg")
    compare("50 x 12 MP, analyze with its start-up", analyzed, folder, times=2)


def cold_row():
    compare("1 x 12 MP, analyze from a cold start", analyzed, scenes(12)[0], rounds=3, times=1.5)


def export_row():
    compare("50 x 50 MP, reviewed, export", exported, new_study(50, STUDY), times=3)


def backlog_row():
    backlog = [new_study(0.3, STUDY) for _ in range(BACKLOG // STUDY)]
    what = f"1 x 12 MP, pushed behind {BACKLOG} x 0.3 MP from the same sender"
    compare(what, behind, backlog, new_study(12, 1), seconds=2)


ROWS = {
    "single": single_row,
    "push": push_row,
    "analyze": analyze_row,
    "cold": cold_row,
    "export": export_row,
    "backlog": backlog_row,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - ROWS.keys():
        sys.exit(f"no row is named {', '.join(sorted(unknown))}; the rows are {', '.join(ROWS)}")
    with (SCRATCH := TemporaryDirectory()):
        VERSIONS = [released(), Version("this checkout", ROOT, 2, "/revisions/{}/review")]
        for code in (folder for version in VERSIONS for folder in version.folders):
            compileall.compile_dir(code, quiet=1)  # as pip does, or each start would compile it
        for row in sys.argv[1:] or ROWS:
            ROWS[row]()
