"""What a test hands to an analyzer's training."""

from pathlib import Path

import numpy as np

import burnnode as bn


class Progress:
    """Records steps and messages, and is interrupted at the first of either that holds `stop_at`."""

    def __init__(self, stop_at=None):
        self.steps, self.lines, self.stop_at = [], [], stop_at

    def track(self, items, description, total=None):
        self._note(self.steps, description)
        return items

    def say(self, message):
        self._note(self.lines, message)

    def _note(self, record, text):
        record.append(text)
        if self.stop_at and self.stop_at in text:
            raise KeyboardInterrupt


def example_of(pixels, burn=None, patient=0, label=None):
    """With a binary mask, if `burn` is given."""

    def read_mask():
        return np.where(burn, bn.Tissue.BURN, bn.Tissue.NOT_BURN).astype(np.uint8)

    path = Path(f"{patient}.png")
    return bn.Example(
        path, str(patient), lambda: bn.Image(pixels), None if burn is None else read_mask, label
    )
