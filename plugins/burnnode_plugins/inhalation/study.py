"""The paper's study: each network with and without augmentation (Tables 2 and 3), searched over Table 1."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from scipy.special import softmax

import burnnode as bn
from burnnode_plugins.inhalation import encoders, recipe, samples, scales
from burnnode_plugins.inhalation.options import TrainingOptions
from burnnode_plugins.neural import loop

PAPER_VIEWS = 8  # 125 images became 1000
# The least seconds of budget for each image and network; the side of a picture; and its views.
BUDGET_TIERS = [(7.0, None, PAPER_VIEWS), (1.5, 96, 4), (0.0, 64, 2)]
FIRST_SETTING = {"learning_rate": 1e-3, "drop_period": 8, "drop_factor": 0.1, "epochs": 10, "batch_size": 6}
NO_WEIGHTS = "no pretrained weights"


def experiments(training: bn.Training, seconds: float) -> list[bn.Experiment]:
    training = scales.with_scale(training)
    names = dict.fromkeys(
        encoders.canonical_name(name) for name in training.options.networks.split(",") if name.strip()
    )
    if not names:
        raise bn.CannotTrain("the option networks is empty; name one or more, separated by commas")
    for name in names:
        encoders.require_known(name)
    grades = sorted({scales.grade_of(example, training.options.scale) for example in training.examples})
    allowance = seconds / len(training.examples) / len(names)
    side, views = next(tier[1:] for tier in BUDGET_TIERS if allowance >= tier[0])
    settings = [FIRST_SETTING, *(_from_table_1(training, n) for n in range(1, training.options.trials))]
    return [
        bn.Experiment(table, network.name, settings, partial(network.score, count), network.remarks)
        for network in (_Network(name, grades, side, views, training) for name in names)
        for table, count in [("With augmentation", views), ("Without augmentation", 1)]
    ]


def _from_table_1(training: bn.Training, trial: int) -> dict[str, Any]:
    rng = loop.seeded(training, "search", trial)
    return {
        "learning_rate": float(f"{10 ** rng.uniform(-5, -3):.2g}"),
        "drop_period": int(rng.integers(5, 15, endpoint=True)),
        "drop_factor": round(rng.uniform(0.05, 0.2), 2),
        "epochs": int(rng.integers(10, 50, endpoint=True)),
        "batch_size": int(rng.integers(2, 6, endpoint=True)),
    }


class _Network:
    """Makes each image's views once. A fold learns from those of its own patients, and scores plain ones."""

    def __init__(
        self, name: str, grades: list[str], side: int | None, views: int, training: bn.Training
    ) -> None:
        self.name, self.grades, self.side, self.views, self.study = name, grades, side, views, training
        self.is_frozen = name not in encoders.PLAIN_CONVOLUTIONS
        self.remarks: list[str] = []
        self._inputs: dict[bn.Example, list[Any]] = {}

    def score(self, views: int, setting: Mapping[str, Any], fold: bn.Training) -> Sequence[dict[str, float]]:
        self._inputs = self._inputs or self._prepare()
        classifier = recipe.fit(
            None if self.is_frozen else partial(encoders.build, self.name),
            [self._inputs[example][:views] for example in fold.examples],
            [self.grades.index(str(scales.label_of(example))) for example in fold.examples],
            len(self.grades),
            TrainingOptions(**setting),
            fold,
        )
        logits = classifier.logits([self._inputs[example][0] for example in fold.validation])
        return [dict(zip(self.grades, scores, strict=True)) for scores in softmax(logits, axis=1)]

    def _prepare(self) -> dict[bn.Example, list[Any]]:
        examples, rng = self.study.examples, loop.seeded(self.study, "views")
        try:
            encoder = encoders.build(self.name)
        except bn.Unavailable as error:
            self.study.progress.say(f"{self.name} starts from random weights: {error}")
            self.remarks.append(NO_WEIGHTS)
            encoder = encoders.build(self.name, pretrained=False)
        if self.side:
            if not encoder.pretrained_cfg.get("fixed_input_size"):
                encoder.side = self.side
            self.remarks.append(f"reduced: {encoder.side} px, up to {self.views} views")
        if self.is_frozen:
            embedded = samples.embed(encoder, examples, self.views, self.study)
            return dict(zip(examples, map(list, embedded), strict=True))
        tracked = self.study.progress.track(examples, "Preparing the images")
        return {example: samples.views_of(example, self.views, encoder.side, rng) for example in tracked}
