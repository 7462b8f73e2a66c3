"""What a neural burn analyzer can learn from a manifest: outlines from masks, and depths from labels."""

from collections.abc import Sequence
from dataclasses import replace

import burnnode as bn

NO_MASKS = "There are no masks, so only depth is learnt; outlines stay the shipped model's."
NO_LABELS = "There are no labels, so this model outlines burns and gives no depth."


def depths_in(examples: Sequence[bn.Example]) -> list[str]:
    return list(dict.fromkeys(example.label for example in examples if example.label))


def without_rare_depths(training: bn.Training, least_patients: int) -> bn.Training:
    """Reviewers outline every photo and label only some. Too few labels must not keep masks from teaching."""
    known = training.start.settings["depths"] if training.start else []
    depths = depths_in(training.examples)
    kept = [
        depth
        for depth in depths
        if depth in known
        or len({it.patient for it in training.examples if it.label == depth}) >= least_patients
    ]
    if len(kept) == 1 and kept[0] not in known:
        kept = []
    if kept == depths or not any(it.read_mask for it in training.examples):
        return training
    rare = ", ".join(repr(depth) for depth in depths if depth not in kept)
    training.progress.say(
        f"There are too few labels to learn {rare}. Those photos teach only their outlines."
    )

    def relabelled(examples: Sequence[bn.Example]) -> list[bn.Example]:
        return [it if it.label in kept else replace(it, label=None) for it in examples]

    examples = [it for it in relabelled(training.examples) if it.label or it.read_mask]
    return replace(training, examples=examples, validation=relabelled(training.validation))


def require_enough(analyzer: str, examples: Sequence[bn.Example]) -> None:
    masks, depths = [example.read_mask for example in examples if example.read_mask], depths_in(examples)
    if not masks and not depths:
        raise bn.CannotTrain(
            f"{analyzer} learns from a `mask` column, a `label` column or both; no image has either"
        )
    if len(depths) == 1:
        raise bn.CannotTrain(f"every label is {depths[0]!r}; give at least two depths, or no labels")
    if masks and not any((read() == bn.Tissue.BURN).any() for read in masks):
        raise bn.CannotTrain(
            "no mask holds a burn; expected 0 background, 1 skin and 2 burn, or binary masks"
        )
