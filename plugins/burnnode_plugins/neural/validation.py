"""The scores that a burn analyzer's training ends with, from the code that is deployed."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.metrics import f1_score

import burnnode as bn


def report(
    predictor: Callable[[bn.Pixels], bn.Result],
    training: bn.Training,
    negatives: Sequence[bn.Pixels],
    *,
    gives_depth: bool,
) -> None:
    dices, labels, answers = [], [], []
    for example in training.progress.track(training.validation, "Validating"):
        result = predictor(example.read_image().pixels)
        if example.read_mask:
            dices.append(_dice(result, example.read_mask() == bn.Tissue.BURN))
        if example.label and gives_depth:
            scores = result.findings[0].scores if result.findings else {"": 1.0}
            labels.append(example.label)
            answers.append(max(scores, key=scores.__getitem__))

    say = training.progress.say
    if dices:
        say(f"Dice {np.mean(dices):.3f} on {len(dices)} validation photos.")
    if labels:
        f1 = f1_score(labels, answers, labels=sorted(set(labels)), average="macro")
        say(f"Depth macro-F1 {f1:.3f} on {len(labels)} validation photos, by the top score.")
    if negatives:
        declined = sum(not predictor(pixels).segments for pixels in negatives)
        say(f"No burn was reported in {declined} of {len(negatives)} negatives that were held back.")


def _dice(result: bn.Result, traced: bn.Mask) -> float:
    if not result.segments:
        return float(not traced.any())
    found = result.segments[0].mask
    return 2 * (found & traced).sum() / (found.sum() + traced.sum())
