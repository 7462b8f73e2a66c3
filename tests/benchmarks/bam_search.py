"""BAM's search and threshold against the plain `spearmanr` version, at the paper's 64 channels of 300x300.

    python -m tests.benchmarks.bam_search [PHOTO]

The channels are the shipped network's 16, of the photo under four orders of its colours.
"""

import statistics
import sys
from itertools import islice, permutations
from pathlib import Path

import numpy as np

from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode.imaging.photo import read_photo
from burnnode_plugins.bam import Bam, grad_cam
from burnnode_plugins.bam.activations import Activations
from burnnode_plugins.bam.combination import combine
from burnnode_plugins.bam.thresholds import best_threshold
from tests.benchmarks.measuring import judge
from tests.plugins.bam import plain
from tests.support.outlines import loaded
from tests.support.timing import timed

SIDE = 300
REPEATS = 7


def plainly(channels, heat):
    fine, _ = plain.search(channels, heat)
    return fine, fine > plain.threshold(fine, heat > grad_cam.THRESHOLD)


def quickly(channels, heat):
    fine = combine(channels, heat, np.ones(heat.shape, bool))
    return fine, fine > best_threshold(fine.ravel(), heat.ravel() > grad_cam.THRESHOLD)


def main():
    pixels = read_photo(Path(sys.argv[1])) if sys.argv[1:] else draw_burn(600, 600)[0]
    network = loaded(Bam).predictor.network
    orders = islice(permutations(range(3)), 4)
    activations = [Activations(network, pixels.take(order, axis=2), SIDE) for order in orders]
    channels, heat = np.concatenate([each.first_layer() for each in activations]), activations[0].grad_cam()

    (expected, expected_mask), plain_wall, plain_cpu = timed(plainly, channels, heat)
    results, walls, cpus = zip(*(timed(quickly, channels, heat) for _ in range(REPEATS)), strict=True)
    (fine, mask), wall, cpu = results[0], statistics.median(walls), statistics.median(cpus)
    print(f"plain {plain_wall:7.3f} s {plain_cpu:7.3f} CPU s  rho {plain.rho(expected, heat):.3f}")
    print(f"ours  {wall:7.3f} s {cpu:7.3f} CPU s  rho {plain.rho(fine, heat):.3f}")
    print(f"{plain_wall / wall:.0f}x, by CPU {plain_cpu / cpu:.0f}x")
    judge("20 x", plain_wall >= 20 * wall)
    print(f"Dice between the two masks {dice(mask, expected_mask):.3f}")


if __name__ == "__main__":
    main()
