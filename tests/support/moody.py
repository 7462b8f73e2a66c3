"""A quick plugin that misbehaves on request. The top left pixel of an image carries the request."""

import ctypes
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np

import burnnode as bn

MOODS = ["calm", "raise", "hang", "segfault", "exit", "nonsense", "small-mask", "decline", "chatter", "gated"]


def picture(mood="calm", rows=48, columns=64, seed=0):
    """Grey noise with a red patch of rows/4 x columns/4 pixels."""
    pixels = np.random.default_rng(seed).integers(90, 160, (rows, columns, 1), np.uint8).repeat(3, axis=2)
    pixels[8 : 8 + rows // 4, 8 : 8 + columns // 4] = 220, 40, 40
    pixels[0, 0] = 0, 255, MOODS.index(mood)
    return pixels


class Moody(bn.Analyzer):
    name, version, accepts = "moody", "1.0", {"photo"}

    class Options(bn.Options):
        gate: Path = Path("gate")
        """A "gated" image waits for this file, and fails if it says so."""

    def analyze(self, image):
        red, green, code = image.pixels[0, 0]
        mask = image.pixels[..., 0] > 2 * image.pixels[..., 1].astype(np.uint16)
        match MOODS[code] if (red, green) == (0, 255) else "calm":
            case "raise":
                raise ZeroDivisionError("no skin to divide by")
            case "hang":
                threading.Event().wait()
            case "segfault":
                ctypes.string_at(0)
            case "exit":
                sys.exit(3)
            case "nonsense":
                return {"mask": mask}
            case "small-mask":
                mask = mask[::2, ::2]
            case "decline":
                raise bn.CannotAnalyze("the lens cap is on")
            case "chatter":
                os.write(1, b"{not json\n")
            case "gated":
                self.options.gate.with_name("waiting").write_text(str(os.getpid()))
                while not self.options.gate.exists():
                    time.sleep(0.02)
                if self.options.gate.read_text() == "fail":
                    raise RuntimeError("the gate said no")
        return bn.Result(segments=[bn.Segment(bn.BURN, mask)])


@bn.hookimpl
def burnnode_analyzers():
    return [Moody]
