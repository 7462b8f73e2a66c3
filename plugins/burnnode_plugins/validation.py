"""The scores that a burn analyzer's training ends with, from the code that is deployed. Needs no torch."""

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
    dices, labels, predicted = [], [], []
    for example in training.progress.track(training.validation, "Validating"):
        result = predictor(example.read_image().pixels)
        if example.read_mask:
            truth = example.read_mask() == bn.Tissue.BURN
            dices.append(bn.dice(result.segments[0].mask if result.segments else np.zeros_like(truth), truth))
        if example.label and gives_depth:
            scores = result.findings[0].scores if result.findings else {"": 1.0}
            labels.append(example.label)
            predicted.append(max(scores, key=scores.__getitem__))

    say = training.progress.say
    if dices:
        say(f"Dice {np.mean(dices):.3f} on {_photos(len(dices))}.")
    if labels:
        f1 = f1_score(labels, predicted, labels=sorted(set(labels)), average="macro")
        say(f"Depth macro-F1 {f1:.3f} on {_photos(len(labels))}, by the top score.")
    if negatives:
        declined = sum(not any(it.mask.any() for it in predictor(pixels).segments) for pixels in negatives)
        say(f"No burn was reported in {declined} of {len(negatives)} negatives that were held back.")


def _photos(count: int) -> str:
    return f"{count} validation photo{'s' * (count != 1)}"
