"""Durable receiving from DCMTK's storescu, against Orthanc, in turns. Neither analyzes anything."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.measuring import judge, show
from tests.support.node import Node
from tests.support.objects import save
from tests.support.orthanc import Orthanc
from tests.support.requirements import program
from tests.support.studies import study_of

# Pixels a side, objects in a study, and the speed to reach as a multiple of Orthanc's.
LOADS = {"100 kB": (183, 100, None), "3 MB": (1000, 30, 1), "39 MB": (3606, 4, 2)}
ROUNDS = 7


def seconds_each(files, port):
    command = [program("storescu"), "--max-pdu", "131072", "-aec", "KEEP", "127.0.0.1", str(port), *files]
    start = time.perf_counter()
    subprocess.run(command, check=True, env=os.environ | {"TCP_NODELAY": "1"})
    return (time.perf_counter() - start) / len(files)


def main(folder):
    with Node(folder, cold=True) as node, Orthanc(SyncStorageArea=True, MaximumPduLength=131072) as orthanc:
        for name, (side, count, target) in LOADS.items():
            rounds = []
            for _ in range(ROUNDS):
                noise = np.random.default_rng().integers(0, 256, (side, side, 3), np.uint8)
                files = [
                    save(it, folder / "in" / str(at)) for at, it in enumerate(study_of(*[noise] * count))
                ]
                os.sync()
                rounds.append([seconds_each(files, port) for port in (node.port, orthanc.dicom_port)])
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            show(
                name,
                f"{ours * 1000:7.1f} ms, Orthanc {theirs * 1000:6.1f} ms: {theirs / ours:.2f} x its speed",
            )
            if target:
                judge(f"{target} x", theirs / ours >= target)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
