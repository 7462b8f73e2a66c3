"""A node with default settings: from DCMTK's storescu until the results are in the PACS."""

import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from burnnode.config import NodeSettings
from tests.benchmarks.measuring import SIZES, Watch, camera_jpeg, judge, median, show, study_of_jpegs
from tests.support.node import Node
from tests.support.requirements import program
from tests.support.storescp import storescp
from tests.support.waiting import wait_until


@contextmanager
def default_node(folder, environment=()):
    defaults = NodeSettings().model_dump(include={"quiet_seconds", "workers", "burn_analyzers"})
    with storescp(folder / "pacs", "--max-pdu", "131072", "--sort-on-study-uid", "study") as pacs:
        node = Node(
            folder, defaults, cold=True, destinations=[pacs.model_dump(exclude_none=True) | {"name": "pacs"}]
        )
        node.environment.update(environment)
        with node:
            yield node


def send(node, *studies, title="BURNNODE"):
    command = [program("storescu"), "-xy", "+sd", "-aec", title, "127.0.0.1", str(node.port)]
    subprocess.run([*command, *(study.folder for study in studies)], check=True)


def arrived(node, study, kind):
    """How many of the study's objects the PACS holds. DCMTK calls them SG, SC and SR."""
    return len(list((node.folder / "pacs" / f"study_{study.first.StudyInstanceUID}").glob(f"{kind}*")))


def push(node, jpeg, count, title="BURNNODE"):
    """Until the PACS holds every SEG, and the study's outline report and text report."""
    study = study_of_jpegs([jpeg] * count)
    with Watch(node.process.pid) as watch:
        send(node, study, title=title)
        wait_until(lambda: arrived(node, study, "SR") >= 2, 300, lambda: node.log)
        wait_until(lambda: arrived(node, study, "SG") >= count)
    node.wait_for(study.first, "delivered")
    for folder in (study.folder, *(node.folder / "pacs").iterdir()):
        shutil.rmtree(folder)
    return watch


def photos(node, megapixels):
    jpeg = camera_jpeg(node.folder, megapixels)
    show(f"C-STORE to PACS, 1 x {megapixels} MP", median([push(node, jpeg, 1) for _ in range(5)]))
    show(f"C-STORE to PACS, 50 x {megapixels} MP", push(node, jpeg, 50))


def backlog(node):
    jpeg = camera_jpeg(node.folder, 0.3)
    push(node, jpeg, 4, "TENSOR")
    usual, tenfold = (push(node, jpeg, count, "TENSOR") for count in (50, 500))
    show("backlog of 50 x 0.3 MP, tensor", usual)
    show("backlog of 500 x 0.3 MP, tensor", tenfold)
    judge(
        "linear time and level memory, to 10%",
        tenfold.seconds <= 11 * usual.seconds and tenfold.peak_mb <= 1.1 * usual.peak_mb,
    )


def idle(node):
    with Watch(node.process.pid) as watch:
        time.sleep(10)
    show("idle node", f"{watch.cores:7.1%} of a core")
    judge("3%", watch.cores < 0.03)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, default_node(Path(scratch)) as running:
        for size in SIZES:
            photos(running, size)
        backlog(running)
        idle(running)
