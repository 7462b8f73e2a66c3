"""A 12 MP JPEG object from file to results, against the same model in the pipeline that one writes first."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import highdicom as hd
import numpy as np
import psutil
import pydicom
import torch
from pydicom.sr.codedict import codes
from torch.nn import functional

from burnnode.runner import pipeline
from burnnode.runner.plugins import find_analyzer, start_analyzer
from burnnode_plugins.dense.encoder import working_size
from tests.benchmarks.measuring import camera_jpeg, judge, show, study_of_jpegs
from tests.support.results import report_on


def ours(source, dense, out):
    outcome = pipeline.analyze_object(source, dense, "photo", out, "benchmark")
    report_on([(source, outcome)], out / "report.dcm", dense, key="benchmark")
    assert outcome.status == "ok"


def plain(source, dense, out):
    """pydicom decodes, torch resizes both ways in float32, and highdicom takes stacked masks. Only a SEG."""
    dataset = pydicom.dcmread(source)
    pixels, network = dataset.pixel_array, dense.predictor.network
    photo = torch.from_numpy(pixels).permute(2, 0, 1)[None].float()
    small = functional.interpolate(
        photo, working_size(pixels, network.encoder.grid), mode="bilinear", antialias=True
    )
    with torch.no_grad():
        logits = network([small[0].permute(1, 2, 0).byte().numpy()])[-1]
    tissues = functional.interpolate(logits, pixels.shape[:2], mode="bilinear")[0].argmax(0).numpy()
    algorithm = hd.AlgorithmIdentificationSequence("dense", codes.DCM.ArtificialIntelligence, "1")
    descriptions = [
        hd.seg.SegmentDescription(number, label, codes.SCT.Tissue, codes.SCT.Skin, "AUTOMATIC", algorithm)
        for number, label in [(1, "Skin"), (2, "Burn")]
    ]
    masks = np.stack([tissues == 1, tissues == 2], axis=-1)[None]
    identity = hd.UID(), 1, hd.UID(), 1, "plain", "plain", "1", "1"
    hd.seg.Segmentation([dataset], masks, "BINARY", descriptions, *identity).save_as(out / "seg.dcm")


def measured(run, *arguments):
    """Seconds, and the megabytes by which the process's peak rose over its size before. Linux only."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = psutil.Process().memory_info().rss >> 10
    with TemporaryDirectory() as out:
        start = time.perf_counter()
        run(*arguments, Path(out))
        seconds = time.perf_counter() - start
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return seconds, (peak - before) >> 10


def main(folder):
    source = study_of_jpegs([camera_jpeg(folder, 12)]).folder / "1.dcm"
    dense = start_analyzer(find_analyzer("dense"), {})
    runs = [[*measured(ours, source, dense), *measured(plain, source, dense)] for _ in range(6)][1:]
    seconds, plain_seconds = (statistics.median(run[at] for run in runs) for at in (0, 2))
    megabytes, plain_megabytes = (max(run[at] for run in runs) for at in (1, 3))
    show("burnnode: SEG, both reports, overlay", f"{seconds:7.2f} s {megabytes:6} MB above the loaded model")
    show("plain: SEG", f"{plain_seconds:7.2f} s {plain_megabytes:6} MB above the loaded model")
    show("ratio", f"{plain_seconds / seconds:7.1f} x {plain_megabytes / max(megabytes, 1):6.1f} x")
    judge("3 x, in half the memory", plain_seconds >= 3 * seconds and plain_megabytes >= 2 * megabytes)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
