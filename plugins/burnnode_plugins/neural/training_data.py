"""What a neural burn analyzer can learn from a manifest: outlines from masks, and depths from labels."""

from collections.abc import Sequence

import burnnode as bn

NO_MASKS = "There are no masks, so only depth is learnt; outlines stay the shipped model's."
NO_LABELS = "There are no labels, so this model outlines burns and gives no depth."


def depths_in(examples: Sequence[bn.Example]) -> list[str]:
    return list(dict.fromkeys(example.label for example in examples if example.label))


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
