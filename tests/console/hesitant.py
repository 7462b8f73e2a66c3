"""A quick plugin whose doubt is the top left pixel's red, in percent. 100 finds nothing, and more fails."""

from dataclasses import replace

import burnnode as bn
from tests.support.patchwork import Patchwork


class Hesitant(Patchwork):
    name = "hesitant"

    def analyze(self, image):
        doubt = image.pixels[0, 0, 0] / 100
        if doubt == 1:
            return bn.Result([bn.Segment(bn.BURN, image.pixels[..., 0] < 0)])
        return replace(super().analyze(image), doubt=doubt)


@bn.hookimpl
def burnnode_analyzers():
    return [Hesitant]
