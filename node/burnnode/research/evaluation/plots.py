"""The report's plots, as SVG."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BytesIO

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from burnnode.research import metrics
from burnnode.research.evaluation.cases import Case
from burnnode.research.evaluation.scores import Classification, Group, Predictions, Scores

BLUE, GREY = "#1f6f8b", "#9aa5ad"
DIAGONAL = [0, 1], [0, 1]


def plots(scores: Scores, cases: Sequence[Case]) -> Iterator[tuple[str, bytes]]:
    """Each with its caption."""
    if scores.segmentation:
        yield "Dice of each photo", _svg(lambda axes: _dice(axes, cases))
        yield "Dice by estimated skin tone", _svg(lambda axes: _tones(axes, scores.skin_tones))
    if (classes := scores.classification) and (predictions := Predictions.of(cases)):
        yield "Confusion matrix", _svg(lambda axes: _confusion(axes, classes))
        yield "ROC curves, with their areas", _svg(lambda axes: _roc(axes, predictions, classes))
        yield "Calibration, with the images in each bin", _svg(lambda axes: _calibration(axes, predictions))


def _svg(draw: Callable[[Axes], None]) -> bytes:
    # Labels are users' text: never formulas, and set by the browser, which has fonts for every script.
    with mpl.rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}):
        figure = Figure((3.7, 3.1), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        figure.savefig(file := BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def _dice(axes: Axes, cases: Sequence[Case]) -> None:
    axes.hist(
        [case.overlap["dice"] for case in cases if case.overlap], 20, range=(0, 1), color=BLUE, rwidth=0.9
    )
    axes.set(xlabel="Dice", ylabel="Photos")
    axes.locator_params(axis="y", integer=True)


def _tones(axes: Axes, tones: Mapping[str, Group]) -> None:
    for row, group in enumerate(tones.values()):
        dice = group.measures["dice"]
        axes.plot(np.array([dice.low, dice.high], float), [row, row], color=GREY, linewidth=2)
        axes.plot(np.array(dice.value), row, "o", color=BLUE, clip_on=False)
    axes.set_yticks(range(len(tones)), [f"{tone} ({group.images})" for tone, group in tones.items()])
    axes.set(xlabel="Mean Dice, with 95% interval", xlim=(0, 1), ylim=(len(tones) - 0.5, -0.5))


def _confusion(axes: Axes, found: Classification) -> None:
    counts = np.array(found.confusion)
    axes.pcolormesh(counts, cmap="Blues", vmin=0, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if count > counts.max() / 2 else "black"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=ink)
    axes.set_xticks(np.arange(counts.shape[1]) + 0.5, [*found.classes, "no answer"], rotation=25, ha="right")
    axes.set_yticks(np.arange(len(counts)) + 0.5, list(found.classes))
    axes.set(xlabel="Top score", ylabel="True class", frame_on=False)
    axes.invert_yaxis()


def _roc(axes: Axes, predictions: Predictions, found: Classification) -> None:
    positives, scores = predictions.positives, predictions.scores
    axes.plot(*DIAGONAL, color=GREY, linewidth=0.8)
    grid, heights = np.linspace(0, 1, 501), []
    for index, (name, group) in enumerate(found.classes.items()):
        if (area := group.measures["auc"].value) is not None:
            curve = metrics.roc_curve(positives[:, index], scores[:, index])
            axes.plot(*curve, label=f"{name} {area:.2f}")
            heights.append(np.interp(grid, *curve))
    if heights:
        micro = metrics.roc_curve(positives.ravel(), scores.ravel())
        axes.plot(*micro, "k--", label=f"micro {found.measures['micro_auc'].value:.2f}")
        axes.plot(
            grid, np.mean(heights, axis=0), "k:", label=f"macro {found.measures['macro_auc'].value:.2f}"
        )
        axes.legend(loc="lower right", frameon=False)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")


def _calibration(axes: Axes, predictions: Predictions) -> None:
    axes.plot(*DIAGONAL, color=GREY, linewidth=0.8)
    for members in metrics.calibration_bins(predictions.scores).T:
        if members.any():
            point = predictions.scores[members].max(axis=1).mean(), predictions.right[members].mean()
            axes.plot(*point, "o", color=BLUE)
            axes.annotate(str(members.sum()), point, (0, 5), textcoords="offset points", ha="center")
    axes.set(xlabel="Top score", ylabel="Share that is right")
