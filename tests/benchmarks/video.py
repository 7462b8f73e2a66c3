"""Time and memory for `burnnode analyze` on ten minutes of 1080p."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import write_wrapped
from tests.benchmarks.measuring import Watch, show
from tests.support.airway import injured, on_screen, real_frames, write_manifest
from tests.support.node import burnnode
from tests.support.requirements import REAL_DATA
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


def stand_in_model(folder):
    data = write_manifest(folder / "data", range(0, 42, 4), [1, 3, 6])
    burnnode("train", "inhalation", "--data", data, "--out", folder / "model").check_returncode()
    return folder / "model"


def main(folder):
    model = stand_in_model(folder)
    for codec in ENCODERS:
        (folder / codec).mkdir()
        video = ten_minutes(folder / codec, codec)
        with Watch() as watch:
            run = burnnode("analyze", video, "--out", folder / "out", "--option", f"model={model}", "--json")
        assert json.loads(run.stdout)["findings"], run.stderr
        show(f"analyze, {codec}, {video.stat().st_size / 1e6:.0f} MB", watch)


if __name__ == "__main__":
    if REAL_DATA.is_dir():
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
    else:
        print(f"skipped: it needs the endoscopy frames in {REAL_DATA}")
