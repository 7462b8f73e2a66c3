"""A node with default settings: from DCMTK's storescu, and from the console, until the results are out."""

import shutil
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from burnnode.config import NodeSettings
from tests.benchmarks.measuring import SIZES, Watch, camera_jpeg, show, study_files
from tests.support.console import PASSWORD, REVIEWER, Case, Client, first_run_link
from tests.support.node import Node
from tests.support.requirements import program
from tests.support.storescp import storescp
from tests.support.waiting import wait_until

DEFAULTS = NodeSettings().model_dump(include={"quiet_seconds", "workers", "burn_analyzers"})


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


def signed_in(node):
    home, token = first_run_link(node).split("/first-run?token=")
    client = Client(home)
    client.submit("/first-run", token=token, username="reviewer", full_name=REVIEWER, password=PASSWORD)
    return client


def upload(node, client, jpeg):
    done = node.log.count(" ok in ")
    with Watch(node.process.pid) as watch:
        page = client.submit("/upload", files={"photos": (jpeg.name, jpeg.read_bytes())})
        wait_until(lambda: node.log.count(" ok in ") > done)
        client.get(page.url.removeprefix(client.home)).raise_for_status()
    return watch


def sign_off(node, client, analysis):
    stroke = {"tool": "brush", "label": "Burn", "radius": 20, "points": [[50, 50], [300, 200]]}
    with Watch(node.process.pid) as watch:
        client.sign_off(Case(None, None, None, analysis), steps=[stroke]).raise_for_status()
    return watch


def median(watches):
    return sorted(watches, key=lambda watch: watch.seconds)[len(watches) // 2]


def main(folder):
    with (
        storescp(folder / "pacs", "--max-pdu", "131072") as pacs,
        Node(folder, DEFAULTS, destinations=[pacs.model_dump(exclude_none=True) | {"name": "pacs"}]) as node,
    ):
        client = signed_in(node)
        for megapixels in SIZES:
            jpeg = camera_jpeg(folder, megapixels)
            show(f"C-STORE to PACS, 1 x {megapixels} MP", median([push(node, jpeg, 1) for _ in range(5)]))
            show(f"C-STORE to PACS, 50 x {megapixels} MP", push(node, jpeg, 50))
            show(f"console sign-off, {megapixels} MP", sign_off(node, client, node.log.count(" ok in ")))
            show(
                f"console upload to result, {megapixels} MP",
                median([upload(node, client, jpeg) for _ in range(3)]),
            )

        with Watch() as watch:
            node.command("export", "--out", folder / "export").check_returncode()
        show("export, one review of each size", f"{watch.seconds:7.2f} s")

        jpeg = camera_jpeg(folder, 0.3)
        push(node, jpeg, 4, "TENSOR")
        for count in (50, 500):
            show(f"backlog of {count} x 0.3 MP, tensor", push(node, jpeg, count, "TENSOR"))

        serving = psutil.Process(node.process.pid)
        processes = [serving, *serving.children()]
        shares = []
        for _ in range(3):
            before = sum(sum(it.cpu_times()[:2]) for it in processes)
            time.sleep(3)
            shares.append((sum(sum(it.cpu_times()[:2]) for it in processes) - before) / 3)
        show("idle node", f"{statistics.median(shares):7.1%} of a core")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
