"""From manifests to a saved model."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from burnnode.api import Analyzer, CannotTrain, Example, Model, Progress, Training
from burnnode.api.model import DESCRIPTION_FILE, WEIGHTS_FILE, name_after
from burnnode.research.manifest import ManifestError, kind_for, other_columns, read_manifests
from burnnode.research.splits import head_count, split
from burnnode.runner.plugins import check_options

MAX_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Trained:
    """`unseen_split` is one that the model did not learn from, for `evaluate --split`."""

    model: Model
    unseen_split: str | None


def train_model(
    analyzer: type[Analyzer],
    manifests: Sequence[Path],
    out: Path,
    options: Mapping[str, Any],
    seed: int,
    progress: Progress,
    name: str | None = None,
) -> Trained:
    """Train, and save the model in `out`. The same call resumes a run that was interrupted.

    Raises `CannotTrain`, `ManifestError`, or `Unavailable` for a wrong option.
    """
    if getattr(analyzer.train, "__func__", None) is vars(Analyzer)["train"].__func__:
        raise CannotTrain(f"{analyzer.name} has nothing to train")
    checked = check_options(analyzer.TrainingOptions, options)
    _require_replaceable(out, analyzer.name)
    try:
        name = Model(analyzer.name, {}, {}, name or name_after(out)).name
    except ValueError as error:
        raise CannotTrain(f"{error}; give another --name") from None
    everything = read_manifests(manifests, kind_for(analyzer))
    examples, validation = split(everything, seed)
    if not examples:
        raise CannotTrain("every image is marked val or test; mark some as train, or leave the split empty")
    _describe_data(analyzer, everything, progress)

    data = _fingerprint([*examples, *validation], progress)
    run = [analyzer.name, analyzer.version, data, len(examples), checked.model_dump(mode="json"), seed]
    checkpoints = out / f"checkpoint-{hashlib.sha256(json.dumps(run).encode()).hexdigest()[:16]}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    learnt, held = (head_count(len(it), len({one.patient for one in it})) for it in (examples, validation))
    progress.say(f"Training on {learnt}; validating on {held}.")
    if any(checkpoints.iterdir()):
        progress.say(f"Resuming from {checkpoints}.")

    try:
        model = analyzer.train(Training(examples, validation, checked, seed, checkpoints, progress))
    finally:
        with suppress(OSError):
            checkpoints.rmdir()  # only if it is empty
    if not isinstance(model, Model) or model.analyzer != analyzer.name:
        raise CannotTrain(f"{analyzer.name}: `train` must return a burnnode.Model for {analyzer.name!r}")
    model = replace(model, name=name)
    _save(model, out)
    shutil.rmtree(checkpoints, ignore_errors=True)
    unseen = {example.split for example in everything}
    if validation and not analyzer.cross_validates:
        unseen.add("val")
    return Trained(model, next((name for name in ("test", "val") if name in unseen), None))


def _require_replaceable(out: Path, name: str) -> None:
    """Only this analyzer's own earlier model may be written over."""
    if out.exists() and not out.is_dir():
        raise CannotTrain(f"{out} is a file; give --out a folder")
    if not any((out / file).exists() for file in (DESCRIPTION_FILE, WEIGHTS_FILE)):
        return
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads((out / DESCRIPTION_FILE).read_bytes())["analyzer"] == name:
            return
    raise CannotTrain(f"{out} holds a model that is not {name}'s, which would be lost; give another --out")


def _fingerprint(examples: Sequence[Example], progress: Progress) -> str:
    """Read every file once, so that all the bad ones are named now, and not one an hour into training."""
    digest = hashlib.sha256()
    problems = []
    for example in progress.track(examples, "Checking the images"):
        try:
            example.read_image()
            if example.read_mask:
                digest.update(example.read_mask().ravel().data)
        except ManifestError as error:
            problems.append(str(error))
            if len(problems) == MAX_PROBLEMS_SHOWN:
                problems.append("The rest were not checked.")
                break
        else:
            digest.update(example.path.read_bytes())
            digest.update(json.dumps([example.label, example.patient, dict(example.columns)]).encode())
    if problems:
        raise ManifestError("\n".join(problems))
    return digest.hexdigest()


def _describe_data(analyzer: type[Analyzer], examples: Sequence[Example], progress: Progress) -> None:
    """What was understood of the manifests, so that a misnamed column shows at once."""
    masks = sum(bool(example.read_mask) for example in examples)
    labels = Counter(filter(None, map(analyzer.label_of, examples)))
    progress.say(f"Images: {len(examples)}, of which {masks} with a mask and {labels.total()} with a label.")
    if labels:
        progress.say("Labels: " + ", ".join(f"{label} ({count})" for label, count in sorted(labels.items())))
    if others := other_columns(examples):
        progress.say(f"Columns not read as image, mask, label, patient or split: {', '.join(others)}.")
    if all(example.patient == str(example.path) for example in examples):
        progress.say("No patients are named, so each image counts as one. Name any who has several images.")


def _save(model: Model, out: Path) -> None:
    """An earlier model stays whole until the new one is fully written."""
    with TemporaryDirectory(dir=out) as staging:
        model.save(Path(staging))
        for file in (DESCRIPTION_FILE, WEIGHTS_FILE):
            Path(staging, file).replace(out / file)
