"""The training loop: seeded, and resumed from the last whole epoch with the same outcome."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

import burnnode as bn
from burnnode_plugins.neural import hardware

WARM_UP = 0.08  # of all steps
PATIENCE = 2  # epochs on a plateau
MAX_GRADIENT_NORM = 2.0
OPTIMIZERS: dict[str, Any] = {"adam": torch.optim.AdamW, "sgd": partial(torch.optim.SGD, momentum=0.9)}


@dataclass(frozen=True)
class Recipe:
    """`cosine` warms up and then decays to zero; `plateau` halves the rate when the loss stops falling."""

    epochs: int
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    optimizer: Literal["adam", "sgd"] = "adam"
    schedule: Literal["cosine", "plateau", "constant"] = "cosine"


def seeded(training: bn.Training, stage: str, step: int = 0) -> np.random.Generator:
    """Seed torch for this point of the run, and give a generator for it. Call it before making a network."""
    rng = np.random.default_rng([training.seed % 2**32, zlib.crc32(stage.encode()), step])
    torch.manual_seed(int(rng.integers(2**32)))
    return rng


def fit[T](
    network: torch.nn.Module,
    items: Sequence[T],
    loss_of: Callable[[list[T], np.random.Generator], torch.Tensor],
    recipe: Recipe,
    training: bn.Training,
    stage: str,
    *,
    validation_loss: Callable[[], float] | None = None,
    parameters: Sequence[dict[str, Any]] | None = None,
) -> None:
    """Train the network in place on shuffled batches of items, and leave it in evaluation mode.

    `loss_of` must take its randomness from torch or from the generator that it is given. `stage` names
    the progress bar and the checkpoint, so each call in a run needs its own. `parameters` are torch's
    parameter groups, for rates that differ by layer.
    """
    network.to(hardware.device())
    optimizer = OPTIMIZERS[recipe.optimizer](
        parameters or network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay
    )
    batches = math.ceil(len(items) / recipe.batch_size)
    scheduler = _scheduler(optimizer, recipe, recipe.epochs * batches)
    parts = {"network": network, "optimizer": optimizer, "scheduler": scheduler}
    done = _resume(parts, training, stage)

    for epoch in training.progress.track(range(done, recipe.epochs), stage):
        rng = seeded(training, stage, epoch + 1)
        network.train()
        losses = []
        for batch in np.array_split(rng.permutation(len(items)), batches):
            with hardware.fast_precision():
                loss = loss_of([items[index] for index in batch.tolist()], rng)
            if not loss.isfinite():
                raise bn.CannotTrain(f"{stage}: the loss is no longer a number; lower the learning rate")
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
            optimizer.step()
            losses.append(loss.item())
            if recipe.schedule == "cosine":
                scheduler.step()

        monitored = float(np.mean(losses))
        report = f"{stage}: epoch {epoch + 1} of {recipe.epochs}, loss {monitored:.3f}"
        if validation_loss:
            network.eval()
            with torch.no_grad(), hardware.fast_precision():
                monitored = float(validation_loss())
            report += f", validation loss {monitored:.3f}"
        if recipe.schedule == "plateau":
            scheduler.step(monitored)
        _save(
            {name: part.state_dict() for name, part in parts.items()} | {"done": epoch + 1}, training, stage
        )
        training.progress.say(report)
    network.eval()


def checkpointed[T](training: bn.Training, stage: str, compute: Callable[[], T]) -> T:
    """Compute tensors, or lists and dicts of them, once: a resumed run reads them back, memory-mapped."""
    path = training.checkpoints / f"{stage}.pt"
    if not path.exists():
        _save(compute(), training, stage)
    return torch.load(path, "cpu", weights_only=True, mmap=True)


def _scheduler(optimizer: torch.optim.Optimizer, recipe: Recipe, steps: int) -> Any:
    if recipe.schedule == "plateau":
        return ReduceLROnPlateau(optimizer, factor=0.5, patience=PATIENCE)

    def share(step: int) -> float:
        if recipe.schedule == "constant":
            return 1.0
        return min(1, (step + 1) / (WARM_UP * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

    return torch.optim.lr_scheduler.LambdaLR(optimizer, share)


def _resume(parts: dict[str, Any], training: bn.Training, stage: str) -> int:
    path = training.checkpoints / f"{stage}.pt"
    if not path.exists():
        return 0
    state = torch.load(path, "cpu", weights_only=True)
    for name, part in parts.items():
        part.load_state_dict(state[name])
    training.progress.say(f"{stage}: resuming after epoch {state['done']}")
    return state["done"]


def _save(state: object, training: bn.Training, stage: str) -> None:
    training.checkpoints.mkdir(parents=True, exist_ok=True)
    unfinished = training.checkpoints / f"{stage}.part"
    torch.save(state, unfinished)
    unfinished.replace(unfinished.with_suffix(".pt"))
