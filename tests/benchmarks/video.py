"""Time and memory for `burnnode analyze` on ten minutes of 1080p. Arguments: a model folder, then codecs."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from burnnode.dicom.visit import Visit
from burnnode.dicom.wrapping import write_wrapped
from tests.support.airway import injured, on_screen, real_frames
from tests.support.node import BURNNODE
from tests.support.videos import ENCODERS, encode, ffmpeg

SECONDS, RATE = 600, 25


def ten_minutes(folder, codec):
    """A second of a moving scope, repeated by copying its packets."""
    screen, _ = on_screen(injured(real_frames()[50], 3), size=(1080, 1920))
    frames = [np.roll(screen, step, axis=1) for step in range(RATE)]
    second = encode(frames, folder / "second.mp4", codec, "-crf", 24, "-q:v", 6, "-g", RATE)
    ffmpeg("-stream_loop", SECONDS - 1, "-i", second, "-c", "copy", folder / "video.mp4")
    write_wrapped(folder / "video.mp4", folder / "video.dcm", Visit.for_test(), kind="bronchoscopy")
    return folder / "video.dcm"


def measure(command):
    """The command's output, and the CPU seconds and peak memory of all its processes together."""
    spent, peak = {}, 0
    process = psutil.Popen(command, stdout=subprocess.PIPE)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            spent |= {it.pid: sum(it.cpu_times()[:2]) for it in family}
            peak = max(peak, sum(it.memory_info().rss for it in family))
        time.sleep(0.1)
    return process.stdout.read(), sum(spent.values()), peak


def main(model, *codecs):
    for codec in codecs or ENCODERS:
        with tempfile.TemporaryDirectory() as name:
            video = ten_minutes(Path(name), codec)
            started = time.perf_counter()
            options = ["--out", Path(name, "out"), "--option", f"model={model}", "--json"]
            output, cpu, peak = measure([BURNNODE, "analyze", video, *options])
            print(
                f"{codec}, {video.stat().st_size / 1e6:.0f} MB: {time.perf_counter() - started:.0f} s, "
                f"{cpu:.0f} CPU s, {peak / 1e9:.2f} GB, grade {json.loads(output)['findings'][0]['value']}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
