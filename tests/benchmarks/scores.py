"""The docs' table of burn analyzers on the `val` splits: `python -m tests.benchmarks.scores [NAME...]`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

from burnnode.cli.terminal import TerminalProgress
from burnnode.config import Config
from burnnode.research.evaluation import Plan, evaluate
from burnnode.research.manifest import read_manifest
from burnnode_plugins import negatives
from tests.support.requirements import REAL_DATA

VARIANTS = {"dense": [None], "bam": [None, "paper", "gradcam"], "tensor": [None, "paper"]}
GIVE_DEPTH = {"dense", "bam"}
CROPS = {"healthy skin": negatives.healthy_skin, "background": negatives.background}
HEADER = ["Analyzer", "Dice, 256 px", "Dice, 3 MP", "Jaccard", "Depth macro-F1"]
HEADER += [f"No burn on {kind}" for kind in CROPS]


def write_crops(masks, folder):
    """A manifest with one crop of each kind from every `val` photo that has room for it."""
    rng = np.random.default_rng(0)
    lines = ["image,mask,patient,split"]
    for number, example in enumerate(it for it in read_manifest(masks) if it.split == "val"):
        pixels, tissues = example.read_image().pixels, example.read_mask()
        for kind, choose in CROPS.items():
            if window := choose(tissues, rng):
                name = f"{kind}-{number}"
                PIL.Image.fromarray(pixels[window]).save(folder / f"{name}.png")
                PIL.Image.fromarray(np.zeros_like(tissues[window])).save(folder / f"{name}-mask.png")
                lines.append(f"{name}.png,{name}-mask.png,{example.patient},val")
    (folder / "manifest.csv").write_text("\n".join(lines))


def row(name, variant, data, crops):
    def score(manifest, megapixels=None):
        plan = Plan(name, [manifest], "val", {"variant": variant} if variant else {}, megapixels=megapixels)
        scores, cases = evaluate(plan, Config(), progress := TerminalProgress())
        for warning in scores.warnings:
            progress.say(f"{name} {variant or ''} on {manifest.name}: {warning}")
        return scores, cases

    small, large = (score(data / "burn-masks", size)[0].segmentation.measures for size in (None, 3))
    depth = (
        f"{score(data / 'burn-depth')[0].classification.measures['macro_f1']:.2f}"
        if name in GIVE_DEPTH
        else "-"
    )
    _, cases = score(crops)
    clear = [[it.segment is None for it in cases if it.reference.name.startswith(kind)] for kind in CROPS]
    return [
        f"`{name}`" + (f", `variant={variant}`" if variant else ""),
        f"{small['dice']}",
        f"{large['dice']}",
        f"{small['jaccard'].value:.3f}",
        depth,
        *(f"{np.mean(each):.0%} of {len(each)}" if each else "-" for each in clear),
    ]


def show(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(VARIANTS)}")
    parser.add_argument("--data", type=Path, default=REAL_DATA, help="holds burn-masks/ and burn-depth/")
    arguments = parser.parse_args()
    with TemporaryDirectory() as crops:
        write_crops(arguments.data / "burn-masks", Path(crops))
        show(HEADER)
        show(["---"] * len(HEADER))
        for name in arguments.names or VARIANTS:
            for variant in VARIANTS.get(name, [None]):
                show(row(name, variant, arguments.data, Path(crops)))


if __name__ == "__main__":
    main()
