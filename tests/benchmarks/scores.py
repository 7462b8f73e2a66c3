"""The docs' tables of burn analyzers on the `val` splits: `python -m tests.benchmarks.scores [NAME...]`."""

import argparse
import time
from functools import partial

import cv2
import numpy as np
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

import burnnode as bn
from burnnode.api import dice
from burnnode.cli.terminal import TerminalProgress
from burnnode.config import Config
from burnnode.research.evaluation import Plan, evaluate
from burnnode.runner.plugins import find_analyzer, start_analyzer
from tests.support import hard_sets
from tests.support.clicking import mean_dice_after
from tests.support.requirements import real_data

VARIANTS = {"dense": [None], "bam": [None, "paper", "gradcam"], "tensor": [None, "paper"]}
GIVE_DEPTH = {"dense", "bam"}


def share(answers):
    return f"{np.mean(answers):.0%} of {len(answers)}" if len(answers) else "-"


def evaluated(name, options):
    def score(data, megapixels=None):
        plan = Plan(name, [real_data(data)], "val", options, megapixels=megapixels)
        scores, _ = evaluate(plan, Config(), progress := TerminalProgress())
        for warning in scores.warnings:
            progress.say(f"{name} {options} on {data}: {warning}")
        return scores

    small, large = (score("burn-masks", size).segmentation.measures for size in (None, 3))
    depth = f"{score('burn-depth').classification.measures['macro_f1']:.2f}" if name in GIVE_DEPTH else "-"
    return {
        "Dice, 256 px": f"{small['dice']}",
        "Dice, 3 MP": f"{large['dice']}",
        "Jaccard": f"{small['jaccard'].value:.3f}",
        "Depth macro-F1": depth,
    }


def outlines(analyzer):
    return {
        name.capitalize(): f"{np.mean(hard_sets.dices(analyzer, make())):.2f}"
        for name, make in hard_sets.TO_OUTLINE.items()
        if make is not hard_sets.close_ups
    }


def clicks(analyzer):
    small, cells = hard_sets.close_ups(), {}
    for size, cases in [("256 px", small), ("3 MP", hard_sets.enlarged(small))]:
        results = hard_sets.results_of(analyzer, cases)
        if not all(result.regions for result in results):
            return None
        for count, name in [(1, "One click"), (5, "Five clicks")]:
            cells[f"{name}, {size}"] = f"{mean_dice_after(count, results, cases):.3f}"
    return cells


def doubts(analyzer):
    """How well the review queue's order follows 1 minus Dice."""
    cells = {}
    for name, cases in [("burns", hard_sets.close_ups()), ("ulcers", hard_sets.foot_ulcers())]:
        results = hard_sets.results_of(analyzer, cases)
        doubt = np.array([1 if it.doubt is None else it.doubt for it in results])
        traced = zip(results, cases, strict=True)
        error = np.array(
            [1 - dice(it.segments[0].mask, case.wound) if it.segments else 1 for it, case in traced]
        )
        worst, first = (set(np.argsort(-it, kind="stable")[: len(cases) // 4]) for it in (error, doubt))
        cells[f"Spearman, {name}"] = f"{spearmanr(doubt, error).statistic:.2f}"
        cells[f"Worst quarter in the first, {name}"] = f"{len(worst & first)} of {len(worst)}"
    return cells


def declines(analyzer):
    sets = hard_sets.TO_DECLINE.items()
    return {name.capitalize(): share(hard_sets.declined(analyzer, make())) for name, make in sets}


def judgements(analyzer):
    graded = hard_sets.graded()
    results = hard_sets.results_of(analyzer, graded)
    stated = hard_sets.stated_depths(results, graded)
    others = hard_sets.results_of(analyzer, hard_sets.other_wounds())
    burns = results + hard_sets.results_of(analyzer, hard_sets.other_burns())
    return {
        "Other wounds as `Wound`": share([hard_sets.label_of(it) == bn.WOUND for it in others]),
        "Outlined burns as `Burn`": share([it == bn.BURN for it in map(hard_sets.label_of, burns) if it]),
        "Depth is stated": share(np.arange(len(graded)) < len(stated)) if stated else "-",
        "Stated depth is right": share(stated),
    }


def times(analyzer):
    def seconds(cases, size):
        images = [bn.Image(cv2.resize(case.pixels, size, interpolation=cv2.INTER_CUBIC)) for case in cases]
        with threadpool_limits(1):
            start = time.process_time()
            for image in images:
                analyzer.analyze(image)
        return f"{(time.process_time() - start) / len(images):.2f} s"

    return {
        f"{name}, {megapixels} MP": seconds(cases[::step], size)
        for name, cases in [("Close-up", hard_sets.close_ups()), ("Wide shot", hard_sets.limbs(1 / 3))]
        for megapixels, size, step in [(0.8, hard_sets.WARD, 1), (12, (4000, 3000), 3)]
    }


def by_default(table, name, options):
    return None if "variant" in options else table(start_analyzer(find_analyzer(name), options))


TABLES = {"close-ups": evaluated} | {
    table.__name__: partial(by_default, table)
    for table in (outlines, clicks, doubts, declines, judgements, times)
}


def show(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(VARIANTS)}")
    parser.add_argument("--table", action="append", choices=TABLES, help="only this table; may be repeated")
    parser.add_argument("--model", help="a model folder to score in place of the shipped one")
    arguments = parser.parse_args()
    runs = [(name, it) for name in arguments.names or VARIANTS for it in VARIANTS.get(name, [None])]
    for table in arguments.table or TABLES:
        headed = False
        for name, variant in runs:
            options = {key: it for key, it in [("variant", variant), ("model", arguments.model)] if it}
            if cells := TABLES[table](name, options):
                if not headed:
                    headed = True
                    show(["Analyzer", *cells])
                    show(["---"] * (1 + len(cells)))
                show([f"`{name}`" + (f", `variant={variant}`" if variant else ""), *cells.values()])
        print()


if __name__ == "__main__":
    main()
