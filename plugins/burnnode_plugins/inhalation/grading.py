"""From scores to a grade, and from the frames of a video or a study to one conclusion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

import burnnode as bn
from burnnode_plugins.inhalation.scales import Scale, explanation

GRADE = "Inhalation injury grade"
SHARPNESS = "Sharpness"
AGAINST_AIRWAY = "Score against an airway"  # only a frame that is set aside has it
KEY_FRAMES = 3
MAX_SET_ASIDE_SHOWN = 64  # all that are taken from a video
MIN_SCORE_WITH_NEIGHBOUR = 2 / 3
MIN_RATIO_TO_CHANCE = 1.2

NOT_GRADED = "Not graded automatically: no grading model has been trained at this site."
SET_ASIDE = "Not graded: this frame does not look like an airway."


class NoAirway(Exception):
    def __init__(self, margin: float) -> None:
        self.margin = margin


def finding(scores: Mapping[str, float]) -> bn.Finding:
    """The top grade, or indeterminate if the scores are spread over more than two neighbouring grades."""
    best = max(scores, key=lambda grade: scores[grade])
    neighbour = max(scores.get(str(int(best) + step), 0) for step in (-1, 1))
    sure = (
        scores[best] + neighbour >= MIN_SCORE_WITH_NEIGHBOUR
        and scores[best] * len(scores) >= MIN_RATIO_TO_CHANCE
    )
    return bn.Finding(GRADE, best if sure else bn.INDETERMINATE, scores)


def explained(found: bn.Finding, scale: Scale) -> str:
    if found.value == bn.INDETERMINATE:
        return "The scores are too spread out to give a grade."
    return explanation(scale, found.value)


def summarize(results: Sequence[bn.Result], scale: Scale | None) -> bn.Summary:
    """Frames that were set aside are counted and shown, since the worst injury could be among them."""
    is_aside = np.array([any(it.name == AGAINST_AIRWAY for it in result.measurements) for result in results])
    aside, kept = np.flatnonzero(is_aside), np.flatnonzero(~is_aside)
    summary = _conclude([results[index] for index in kept.tolist()], scale) if kept.size else bn.Summary()
    if not aside.size:
        return summary
    shown = [part[0] for part in np.array_split(aside, min(MAX_SET_ASIDE_SHOWN, len(aside)))]
    note = (
        f"Not graded: {len(aside)} of {len(results)} frames did not look like an airway. "
        "A badly injured airway can look so too: check the pictures that are marked as not graded"
        + ("." if len(shown) == len(aside) else f", which show {len(shown)} of them.")
    )
    keys = sorted(map(int, [*kept[list(summary.key_images)], *shown]))
    return replace(summary, notes=[*summary.notes, note], key_images=keys)


def _conclude(results: Sequence[bn.Result], scale: Scale | None) -> bn.Summary:
    """The mean of the frames' scores. Their product would take look-alike frames for separate evidence."""
    sharpness = np.array([result.measurements[0].value for result in results])
    graded = [result.findings[0] for result in results if result.findings]
    if not graded or scale is None:
        return bn.Summary(notes=[NOT_GRADED], key_images=_best_of_each_part(sharpness))
    if len(graded) < len(results) or len({tuple(frame.scores) for frame in graded}) > 1:
        raise bn.CannotAnalyze("the model changed while the study came in; analyze all of its images again")

    grades = list(graded[0].scores)
    scores = np.array([list(frame.scores.values()) for frame in graded])
    found = finding(dict(zip(grades, scores.mean(axis=0), strict=True)))
    notes = [explained(found, scale)]
    keys = _best_of_each_part(sharpness * scores[:, scores.mean(axis=0).argmax()])
    if len(graded) > 1:
        notes.append(f"The scores are the mean of {len(graded)} frames.")
    worst = max(range(len(graded)), key=lambda index: _rank(graded[index]))
    if _rank(graded[worst])[0] > _rank(found)[0]:
        notes.append(f"The worst single frame has grade {graded[worst].value}.")
        keys.append(worst)
    return bn.Summary(findings=[found], notes=notes, key_images=sorted(set(keys)))


def _rank(found: bn.Finding) -> tuple[int, float]:
    return (int(found.value), found.scores[found.value]) if found.value in found.scores else (-1, 0)


def _best_of_each_part(quality: np.ndarray) -> list[int]:
    """Neighbouring frames show the same place, so the key frames come from different stretches."""
    parts = np.array_split(np.arange(len(quality)), min(KEY_FRAMES, len(quality)))
    return [int(part[quality[part].argmax()]) for part in parts]
