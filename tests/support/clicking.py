"""A reviewer who corrects an outline by clicks alone, each on the region that helps most."""

import numpy as np

import burnnode as bn
from burnnode.api import dice
from burnnode.results.edits import Edits, RegionClick
from burnnode.results.painting import along_outline, replay


def clicked(result, traced, clicks):
    """The outline after at most that many clicks, as the node replays them."""
    start = result.segments[0].mask if result.segments else np.zeros_like(traced)
    numbers = along_outline(result.regions.numbers, result.regions.tissues, start.view(np.uint8))
    count = len(result.regions.tissues)
    parts = np.ones_like(traced), traced, start, start & traced
    areas, burnt, outlined, right = (np.bincount(numbers[part], minlength=count) for part in parts)
    steps = []
    for _ in range(clicks):
        # For each region: as it would be if made skin, and if made burn.
        sizes, overlaps = np.stack([0 * areas, areas]), np.stack([0 * burnt, burnt])
        dices = (right.sum() - right + overlaps) / (outlined.sum() - outlined + sizes + burnt.sum())
        if dices.max() <= right.sum() / (outlined.sum() + burnt.sum()):
            break
        is_burn, region = np.unravel_index(dices.argmax(), dices.shape)
        outlined[region], right[region] = sizes[is_burn, region], overlaps[is_burn, region]
        steps.append(RegionClick(tool="cluster", region=region, tissue=int(bn.Tissue.SKIN + is_burn)))
    return replay(Edits(steps=steps), {bn.BURN: start.view(np.uint8)}, bn.BURN, numbers)[bn.BURN] > 0


def mean_dice_after(clicks, results, cases):
    pairs = zip(results, cases, strict=True)
    return np.mean([dice(clicked(result, case.wound, clicks), case.wound) for result, case in pairs])
