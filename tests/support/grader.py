"""A quick plugin to be scored. It outlines what is red, and reads its answer from the last pixel."""

from typing import Literal

import burnnode as bn
from tests.support.moody import Moody

print("a plugin may print when it is imported")  # noqa: T201


class Grader(Moody):
    name = "grader"

    class Options(bn.Options):
        variant: Literal["whole", "gradcam"] = "whole"
        """`gradcam` misses every other row."""
        segments: str = "Burn"
        """The first label gets the outline, and any other the rest of the photo."""

    def analyze(self, image):
        mask = super().analyze(image).segments[0].mask
        if self.options.variant == "gradcam":
            mask[::2] = False
        labels = self.options.segments.split()
        segments = [bn.Segment(label, ~mask if index else mask) for index, label in enumerate(labels)]
        deep = min(image.pixels[-1, -1, 2] / 100, 1)
        value = "Deep" if deep > 0.65 else "Shallow" if deep < 0.35 else bn.INDETERMINATE
        findings = [
            bn.Finding("Side", "left"),
            bn.Finding("Depth", value, {"Shallow": 1 - deep, "Deep": deep}),
        ]
        return bn.Result(segments=segments, findings=findings if mask.any() else [])

    @classmethod
    def label_of(cls, example):
        if days := example.columns.get("days"):
            return "deep" if int(days) > 21 else "shallow"
        return example.label


@bn.hookimpl
def burnnode_analyzers():
    return [Grader]
