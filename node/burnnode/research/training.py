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
from burnnode.api.result import require_name
from burnnode.research.fine_tuning import Start, open_start
from burnnode.research.manifest import ManifestError, other_columns, read_manifests
from burnnode.research.manifest.mask_check import SHEET_FILE, MaskCheck
from burnnode.research.splits import head_count, split, without_patients_of
from burnnode.runner.plugins import check_options, kind_for

MAX_PROBLEMS_SHOWN = 20
FEW_IMAGES = 100  # the shipped models learnt from several hundred


@dataclass(frozen=True)
class Trained:
    """`unseen_split` is one that the model did not learn from, for `evaluate --split`.

    `new_to_both` are the images to compare it with its `start` on. `advice` is worth repeating at the end.
    """

    model: Model
    unseen_split: str | None
    start: Start | None
    new_to_both: list[Example]
    advice: list[str]


def train_model(
    analyzer: type[Analyzer],
    manifests: Sequence[Path],
    out: Path,
    options: Mapping[str, Any],
    seed: int,
    progress: Progress,
    name: str | None = None,
    source: str | None = None,
) -> Trained:
    """Train, and save the model in `out`. The same call resumes a run that was interrupted.

    `source` is what `--from` names. Raises `CannotTrain`, `ManifestError`, or `Unavailable` for a wrong
    option or starting model.
    """
    if getattr(analyzer.train, "__func__", None) is vars(Analyzer)["train"].__func__:
        raise CannotTrain(f"{analyzer.name} has nothing to train")
    checked = check_options(analyzer.TrainingOptions, options)
    _require_replaceable(out, analyzer.name)
    name = _valid_name(name or name_after(out))
    start = None if source is None else open_start(analyzer, source)
    everything = read_manifests(manifests, kind_for(analyzer))
    examples, validation = split(everything, seed)
    if not examples:
        raise CannotTrain("every image is marked val or test; mark some as train, or leave the split empty")
    _describe_data(analyzer, everything, progress)
    advice = [] if start else _advice(analyzer, len(examples))
    for line in advice:
        progress.say(line)
    tests = [example for example in everything if example.split == "test"]
    if start and analyzer.cross_validates and not tests:  # or none would be left to compare on
        validation = [replace(example, split="val") for example in validation]

    mask_check = MaskCheck()
    data, digests = _fingerprint([*examples, *validation, *(tests if start else [])], mask_check, progress)
    run = [analyzer.name, analyzer.version, data, len(examples), checked.model_dump(mode="json"), seed]
    run += [start.model.checksum] if start else []
    checkpoints = out / f"checkpoint-{hashlib.sha256(json.dumps(run).encode()).hexdigest()[:16]}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    advice += _show_masks(mask_check, out, progress)
    learnt, held = (head_count(len(it), len({one.patient for one in it})) for it in (examples, validation))
    progress.say(f"Training on {learnt}; validating on {held}.")
    if any(checkpoints.iterdir()):
        progress.say(f"Resuming from {checkpoints}.")

    training = Training(
        examples, validation, checked, seed, checkpoints, progress, start.model if start else None
    )
    try:
        model = analyzer.train(training)
    finally:
        with suppress(OSError):
            checkpoints.rmdir()  # only if it is empty
    if not isinstance(model, Model) or model.analyzer != analyzer.name:
        raise CannotTrain(f"{analyzer.name}: `train` must return a burnnode.Model for {analyzer.name!r}")
    learnt_from = frozenset(digests[example] for example in _learnt_from(analyzer, training))
    model = replace(model, name=name, learnt_from=learnt_from.union(start.model.learnt_from if start else ()))
    if start and start.folder.samefile(out):
        start = replace(start, folder=out / f"start-{start.model.checksum[:12]}")
        start.model.save(start.folder)
        progress.say(f"The starting model is kept in {start.folder}.")
    _save(model, out)
    shutil.rmtree(checkpoints, ignore_errors=True)
    unseen = {example.split for example in everything}
    if validation and not analyzer.cross_validates:
        unseen.add("val")
    known = [example for example, digest in digests.items() if digest in model.learnt_from]
    new = without_patients_of(tests or validation, known)
    return Trained(model, next((it for it in ("test", "val") if it in unseen), None), start, new, advice)


def _valid_name(name: str) -> str:
    try:
        require_name(name, "a model's name")
    except ValueError as error:
        raise CannotTrain(f"{error}; give another --name") from None
    return name


def _advice(analyzer: type[Analyzer], images: int) -> list[str]:
    if images >= FEW_IMAGES or not (analyzer.fine_tunes and analyzer.shipped_model):
        return []
    return [
        f"A model that learns from so few images ({images}) is likely to be worse than the shipped one. "
        "Add --from shipped to start from that, and to compare the two."
    ]


def _show_masks(mask_check: MaskCheck, out: Path, progress: Progress) -> list[str]:
    """Gives the warnings. The sheet holds photos, so it lies beside the model's folder, which gets shared."""
    for warning in (warnings := mask_check.warnings()):
        progress.say(warning)
    sheet = Path(f"{out.resolve()}-{SHEET_FILE}")
    try:
        if mask_check.write_sheet(sheet):
            progress.say(f"The masks as they were read are in {sheet}")
    except OSError as error:
        progress.say(f"The sheet of masks cannot be written to {sheet}: {error.strerror}.")
    return warnings


def _learnt_from(analyzer: type[Analyzer], training: Training) -> list[Example]:
    if not analyzer.cross_validates:
        return list(training.examples)
    marked = [example for example in training.validation if example.split == "val"]
    return [*training.examples, *without_patients_of(training.validation, marked)]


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


def _fingerprint(
    examples: Sequence[Example], mask_check: MaskCheck, progress: Progress
) -> tuple[str, dict[Example, str]]:
    """A digest of all the data, and one of each image's pixels.

    Every file is read, so that all the bad ones are named now, and not one an hour into training.
    """
    digest, images = hashlib.sha256(), {}
    problems = []
    for example in progress.track(examples, "Checking the images"):
        try:
            pixels = example.read_image().pixels
            images[example] = hashlib.sha256(pixels.tobytes()).hexdigest()[:16]
            if example.read_mask:
                tissues = example.read_mask()
                digest.update(tissues.ravel().data)
                mask_check.add(example, pixels, tissues)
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
    return digest.hexdigest(), images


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
