"""The model that `train --from` starts from, and how the new one compares with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from burnnode.api import Analyzer, CannotTrain, Example, Model, Progress
from burnnode.config import Config
from burnnode.research.evaluation import Plan, score
from burnnode.research.evaluation.comparison import MIN_PATIENTS, Difference
from burnnode.research.evaluation.references import Reference, Selection
from burnnode.research.evaluation.tables import measure_name

SHIPPED = "shipped"

# The first verdict that any measure has decides.
CONCLUSIONS = {
    "worse": "The new model is worse. Keep using the starting model.",
    "better": "The new model is better on these images.",
    "no clear difference": "These images show no clear difference between the two models.",
    "too few patients to tell": (
        "There are too few patients to tell which model is better. "
        f"A verdict needs at least {MIN_PATIENTS} who are marked test, or held out for validation."
    ),
}
NOTHING_UNSEEN = (
    "The new model was not compared with the starting model, and may be worse: no image with a mask or a "
    "label is new to both. That needs a patient who is held out, and whose photos the starting model never "
    "learnt from. Add some patients, and mark them test."
)
TUNED = "Training was tuned on these images, which favours the new model; patients marked test would not."
UNRECORDED = (
    "The starting model has no record of its training images. If these are among them, that favours it."
)


@dataclass(frozen=True)
class Start:
    model: Model
    folder: Path


def open_start(analyzer: type[Analyzer], source: str) -> Start:
    """`source` is a folder, or `shipped`. Raises `CannotTrain` or `Unavailable`."""
    if not analyzer.fine_tunes:
        raise CannotTrain(f"{analyzer.name} cannot start from a model; leave out --from")
    if "model" not in analyzer.Options.model_fields:
        raise CannotTrain(f"{analyzer.name} sets `fine_tunes`, so its Options need a `model` folder")
    folder = analyzer.shipped_model if source == SHIPPED else Path(source)
    if folder is None:
        raise CannotTrain(
            f"{analyzer.name} ships no model; give --from the folder of one that you trained, or leave it out"
        )
    return Start(Model.open(folder, analyzer.name), folder)


def compare_with_start(
    analyzer: type[Analyzer],
    out: Path,
    start: Start,
    unseen: Sequence[Example],
    seed: int,
    progress: Progress,
) -> list[str]:
    """The lines that say how the model in `out` does on images that neither learnt from."""
    labelled = [(it, analyzer.label_of(it) if analyzer.classifies else None) for it in unseen]
    references = [Reference(it, it.path.name, label, None) for it, label in labelled if label or it.read_mask]
    if not references:
        return [NOTHING_UNSEEN]
    split = "test" if all(it.example.split == "test" for it in references) else "val"
    plan = Plan(analyzer.name, [], split, {"model": str(out)}, {"model": str(start.folder)}, seed=seed)
    scores, _ = score(analyzer, Selection(split, references, []), plan, Config(), progress)

    cautions = list(scores.warnings)
    if split == "val" and not analyzer.cross_validates:
        cautions.append(TUNED)
    if not start.model.learnt_from and start.folder != analyzer.shipped_model:
        cautions.append(UNRECORDED)
    return [
        f"Against the starting model {start.model.name!r}, on {split} images that neither learnt from:",
        *(f"  {measure_name(key)} {difference}." for key, difference in scores.comparison.items()),
        _conclusion(list(scores.comparison.values())),
        *cautions,
    ]


def _conclusion(differences: Sequence[Difference]) -> str:
    verdicts = {difference.verdict for difference in differences}
    if {"better", "worse"} <= verdicts:
        return "The new model is better in one measure and worse in the other."
    if verdicts == {"better", "too few patients to tell"}:
        return "The new model is better in one measure. There are too few patients to tell for the other."
    return next(words for verdict, words in CONCLUSIONS.items() if verdict in verdicts)
