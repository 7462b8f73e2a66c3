"""A node with default settings: from DCMTK's storescu until the results are in the PACS."""

import shutil
import statistics
import subprocess
import time
import timeit
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import burnnode
from burnnode.config import NodeSettings
from burnnode.imaging.photo import read_photo
from burnnode_plugins.dense import Dense
from tests.benchmarks.measuring import SIZES, Watch, camera_jpeg, judge, median, show, study_files
from tests.support.node import Node
from tests.support.outlines import loaded
from tests.support.requirements import program
from tests.support.storescp import storescp
from tests.support.waiting import wait_until


@contextmanager
def default_node(folder):
    defaults = NodeSettings().model_dump(include={"quiet_seconds", "workers", "burn_analyzers"})
    with (
        storescp(folder / "pacs", "--max-pdu", "131072") as pacs,
        Node(folder, defaults, destinations=[pacs.model_dump(exclude_none=True) | {"name": "pacs"}]) as node,
    ):
        yield node


def push(node, jpeg, count, title="BURNNODE"):
    """Until the PACS holds every SEG and SR."""
    study, first = study_files(jpeg, count)
    pacs = node.folder / "pacs"
    for path in pacs.iterdir():
        path.unlink()
    command = [program("storescu"), "-xy", "+sd", "-aec", title, "127.0.0.1", str(node.port), study]
    with Watch(node.process.pid) as watch:
        subprocess.run(command, check=True)
        wait_until(lambda: len(list(pacs.glob("S[GR]*"))) >= 2 * count + 1, 300, lambda: node.log)
    node.wait_for(first, "delivered")
    shutil.rmtree(study)
    return watch


def photos(node, dense, megapixels):
    jpeg = camera_jpeg(node.folder, megapixels)
    single = median([push(node, jpeg, 1) for _ in range(5)])
    show(f"C-STORE to PACS, 1 x {megapixels} MP", single)
    if megapixels == 12:
        judge("1.5 s", single.seconds <= 1.5)

    image = burnnode.Image(read_photo(jpeg))
    before = timeit.repeat(lambda: dense.analyze(image), number=1, repeat=7)
    study = push(node, jpeg, 50)
    alone = statistics.median(before + timeit.repeat(lambda: dense.analyze(image), number=1, repeat=7))
    show(f"C-STORE to PACS, 50 x {megapixels} MP", study)
    ratio = study.seconds / 50 / alone
    show("  per photo", f"{study.seconds / 50:7.2f} s, {ratio:.2f} x the {alone:.2f} s of dense alone")
    judge("within 20%", ratio <= 1.2)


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
        analyzer = loaded(Dense)
        for size in SIZES:
            photos(running, analyzer, size)
        backlog(running)
        idle(running)
