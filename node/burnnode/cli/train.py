"""`burnnode train`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli.arguments import Manifests, OptionPairs, Seed, parse_options
from burnnode.cli.terminal import TerminalProgress, failing_on, stderr, stdout

if TYPE_CHECKING:
    from burnnode.research.training import Trained

INTERRUPTED = 130


def train(
    analyzer: Annotated[str, typer.Argument(metavar="NAME", help="The analyzer to train.")],
    data: Manifests,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="shipped|DIR",
            help="Start from this model, keep what the data does not teach, and compare the two at the end.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="What results call the model. By default, the name of its folder."),
    ] = None,
    option: OptionPairs = None,
    seed: Seed = 0,
) -> None:
    """Train an analyzer on your own images.

    `burnnode analyzers NAME` lists an analyzer's settings for --option.
    """
    from burnnode.api import CannotTrain, Unavailable
    from burnnode.research.fine_tuning import compare_with_start
    from burnnode.research.manifest import ManifestError
    from burnnode.research.training import train_model
    from burnnode.runner.plugins import find_analyzer

    options, progress = parse_options(option), TerminalProgress(names_stages=True)
    errors = (CannotTrain, ManifestError, Unavailable, OSError)
    try:
        with failing_on(*errors):
            plugin = find_analyzer(analyzer)
            trained = train_model(plugin, data, out, options, seed, progress, name, source)
    except KeyboardInterrupt:
        stderr.print("Interrupted. Run the same command again to resume from the last checkpoint.")
        raise typer.Exit(INTERRUPTED) from None
    _show_next_steps(trained, data, out, seed)
    for line in trained.advice:
        stdout.print(line)
    if trained.start:
        with failing_on(*errors):
            lines = compare_with_start(plugin, out, trained.start, trained.new_to_both, seed, progress)
        stdout.print("\n".join(["", *lines]))


def _show_next_steps(trained: Trained, data: list[Path], out: Path, seed: int) -> None:
    model, setting = trained.model, shlex.quote(f"model={out}")
    stdout.print(f"Saved the model {model.name!r} in {out} (checksum {model.checksum[:12]}). To use it:")
    stdout.print(f"  burnnode analyze PHOTO --analyzer {model.analyzer} --option {setting} --out results")
    stdout.print(f"or, on a node, set `model` to that folder under [analyzers.{model.analyzer}].")
    if not trained.unseen_split:
        if not trained.start:
            stdout.print(
                "It learnt from every image, so score it on others, or mark some patients test first."
            )
        return
    manifests = " ".join(f"--data {shlex.quote(str(path))}" for path in data)
    stdout.print("To score it on the images that it did not learn from:")
    stdout.print(
        f"  burnnode evaluate {model.analyzer} {manifests} --split {trained.unseen_split} --seed {seed} "
        f"--option {setting} --out scores"
    )
