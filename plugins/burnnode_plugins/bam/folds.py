"""The paper's recipe (section 2.1): cross-entropy, Adam at 1e-3 halved on a plateau, and five folds."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.samples import GRADING, Photo
from burnnode_plugins.neural import calibration, loop

FOLDS = 5
BATCH_SIZE = 8


def best_of_five(
    new_network: Callable[[], Network],
    photos: Sequence[Photo],
    patients: Sequence[str],
    side: int,
    epochs: int,
    training: bn.Training,
) -> tuple[Network, float]:
    """The network that did best on the patients that it left out, and its temperature from them."""
    labels = np.array([photo.depth for photo in photos])
    if len(set(patients)) < FOLDS or np.bincount(labels).max() < FOLDS:
        raise bn.CannotTrain(
            f"{FOLDS} folds need {FOLDS} labelled patients, and as many photos of one depth; add more"
        )
    fold_of = bn.patient_folds(patients, FOLDS, labels=labels, seed=training.seed)
    folds = np.array([fold_of[patient] for patient in patients])
    scores: list[float] = []
    for fold in range(FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        stage = f"Fold {fold + 1} of {FOLDS}"
        loop.seeded(training, stage)
        network = new_network()
        logits = _fit(
            network, [photos[i] for i in seen], [photos[i] for i in unseen], side, epochs, training, stage
        )
        scores.append(f1_score(labels[unseen], logits.argmax(1), average="macro"))
        if scores[-1] == max(scores):
            best = network, calibration.fit_temperature(logits, labels[unseen])
    training.progress.say(f"Depth macro-F1 {np.mean(scores):.3f}, the mean of {FOLDS} folds.")
    return best


def _fit(
    network: Network,
    seen: list[Photo],
    unseen: list[Photo],
    side: int,
    epochs: int,
    training: bn.Training,
    stage: str,
) -> np.ndarray:
    """Gives the trained network's logits for the unseen photos."""

    def classify(pictures: list[bn.Pixels]) -> torch.Tensor:
        assert network.depth
        return network.depth(network(network.as_input(pictures))[0]).float().cpu()

    def loss_of(batch: list[Photo], rng: np.random.Generator) -> torch.Tensor:
        logits = classify([GRADING(photo.pixels, (side, side), rng) for photo in batch])
        return functional.cross_entropy(logits, torch.tensor([photo.depth for photo in batch]))

    @torch.no_grad()
    def unseen_logits() -> np.ndarray:
        return torch.cat([classify([edges.resize(photo.pixels, side, side)]) for photo in unseen]).numpy()

    def error_rate() -> float:
        return np.mean(unseen_logits().argmax(1) != [photo.depth for photo in unseen])

    recipe = loop.Recipe(epochs, BATCH_SIZE, learning_rate=1e-3, schedule="plateau")
    loop.fit(network, seen, loss_of, recipe, training, stage, validation_loss=error_rate)
    return unseen_logits()
