"""Training views, each passed through the backbone once and then kept on disk with the checkpoints."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import documents
from burnnode_plugins.dense import views
from burnnode_plugins.dense.encoder import PATCH, Encoded, Encoder
from burnnode_plugins.neural import loop

Source = Callable[[np.random.Generator], Iterable[views.View]]

DRAWINGS_PER_MASK = 0.1  # of each kind
TARGET_CELLS = 4  # along a patch's side


class Sample(Encoded):
    burnt: bool
    target: torch.Tensor | None  # each `bn.Tissue`'s share of a cell, (4, rows, columns)
    label: str | None
    patient: str


def for_outlining(training: bn.Training, encoder: Encoder, examples: Sequence[bn.Example]) -> list[Sample]:
    count = _views_each(training.options.mask_views, examples)
    sources = [(example, partial(views.for_outlining, example, count)) for example in examples]
    return _encode(training, encoder, "Encoding views to outline", sources)


def for_judging(training: bn.Training, encoder: Encoder, examples: Sequence[bn.Example]) -> list[Sample]:
    count = _views_each(training.options.label_views, [example for example in examples if example.label])
    sources = [(example, partial(views.for_judging, example, count)) for example in examples]
    return _encode(training, encoder, "Encoding views to judge", sources)


def without_burns(
    training: bn.Training, encoder: Encoder, masks: int, others: Sequence[bn.Pixels]
) -> list[Sample]:
    """Drawn documents, and the site's own pictures that hold no burn."""

    def pages(rng: np.random.Generator) -> list[views.View]:
        return [views.whole(draw(rng), rng, burnt=False) for draw in (documents.form, documents.screenshot)]

    def other(pixels: bn.Pixels, rng: np.random.Generator) -> list[views.View]:
        return [views.whole(pixels, rng, burnt=False)]

    drawn = [(None, pages)] * max(2, round(DRAWINGS_PER_MASK * masks))
    encoded = _encode(training, encoder, "Encoding documents", drawn)
    if others:
        # A stage names its checkpoints, whose key does not cover what the folder of negatives holds.
        digest = hashlib.sha256(b"".join(pixels.tobytes() for pixels in others)).hexdigest()[:8]
        given = [(None, partial(other, pixels)) for pixels in others]
        encoded += _encode(training, encoder, f"Encoding negatives {digest}", given)
    return encoded


def _views_each(total: int, examples: Sequence[bn.Example]) -> int:
    return int(np.clip(round(total / max(1, len(examples))), 1, 12))


def _encode(
    training: bn.Training, encoder: Encoder, stage: str, sources: Sequence[tuple[bn.Example | None, Source]]
) -> list[Sample]:
    def encode(index: int) -> list[Sample]:
        example, source = sources[index]
        return [
            Sample(
                **encoder(view.pixels),
                burnt=view.burnt,
                target=None if view.tissues is None else _target(view.tissues),
                label=view.label,
                patient=example.patient if example else f"{stage} {index}",
            )
            for view in source(loop.seeded(training, stage, index))
        ]

    indices = training.progress.track(range(len(sources)), stage)
    return [
        sample
        for index in indices
        for sample in loop.remembered(training, f"{stage} {index}", partial(encode, index))
    ]


def _target(tissues: views.Tissues) -> torch.Tensor:
    shares = functional.one_hot(torch.from_numpy(tissues).long(), len(bn.Tissue)).permute(2, 0, 1).float()
    return functional.adaptive_avg_pool2d(shares, len(tissues) // PATCH * TARGET_CELLS).half()
