"""The paper's recipe (section 2.1): cross-entropy, Adam at 1e-3 halved on a plateau, and five folds."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.samples import DEPTH_AUGMENTATION, Photo
from burnnode_plugins.neural import calibration, loop

FOLDS = 5
BATCH_SIZE = 8


def best_fold_network(
    new_network: Callable[[], Network],
    photos: Sequence[Photo],
    patients: Sequence[str],
    side: int,
    epochs: int,
    training: bn.Training,
) -> tuple[Network, float]:
    """The network with the best held-out macro-F1, and the temperature fitted on its held-out fold."""
    labels = np.array([photo.depth for photo in photos])
    if len(set(patients)) < FOLDS or np.bincount(labels).max() < FOLDS:
        raise bn.CannotTrain(
            f"{FOLDS} folds need {FOLDS} labelled patients, and as many photos of one depth; add more"
        )
    fold_of = bn.patient_folds(patients, FOLDS, labels=labels, seed=training.seed)
    folds = np.array([fold_of[patient] for patient in patients])
    scores: list[float] = []
    for fold in range(FOLDS):
        train, held_out = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        stage = f"Fold {fold + 1} of {FOLDS}"
        loop.seeded(training, stage)
        network = new_network()
        logits = _fit(
            network, [photos[i] for i in train], [photos[i] for i in held_out], side, epochs, training, stage
        )
        scores.append(f1_score(labels[held_out], logits.argmax(1), average="macro"))
        if scores[-1] == max(scores):
            best = network, calibration.fit_temperature(logits, labels[held_out])
    training.progress.say(f"Depth macro-F1 {np.mean(scores):.3f}, the mean of {FOLDS} folds.")
    return best


def _fit(
    network: Network,
    train: list[Photo],
    held_out: list[Photo],
    side: int,
    epochs: int,
    training: bn.Training,
    stage: str,
) -> np.ndarray:
    """Gives the trained network's logits for the held-out photos."""

    def classify(pictures: list[bn.Pixels]) -> torch.Tensor:
        assert network.depth
        return network.depth(network(network.as_input(pictures))[0]).float().cpu()

    def loss_of(batch: list[Photo], rng: np.random.Generator) -> torch.Tensor:
        logits = classify([DEPTH_AUGMENTATION(photo.pixels, (side, side), rng) for photo in batch])
        return functional.cross_entropy(logits, torch.tensor([photo.depth for photo in batch]))

    @torch.no_grad()
    def held_out_logits() -> np.ndarray:
        return torch.cat([classify([edges.resize(photo.pixels, side, side)]) for photo in held_out]).numpy()

    def error_rate() -> float:
        return np.mean(held_out_logits().argmax(1) != [photo.depth for photo in held_out])

    recipe = loop.Recipe(epochs, BATCH_SIZE, learning_rate=1e-3, schedule="plateau")
    loop.fit(network, train, loss_of, recipe, training, stage, validation_loss=error_rate)
    return held_out_logits()
