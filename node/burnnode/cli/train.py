"""`burnnode train`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli.terminal import (
    Manifests,
    OptionPairs,
    TerminalProgress,
    failing_on,
    parse_options,
    stderr,
    stdout,
)

INTERRUPTED = 130


def train(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The analyzer to train.")],
    data: Manifests,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    option: OptionPairs = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes the split and the training.")] = 0,
) -> None:
    """Train an analyzer on your own images."""
    from burnnode.analysis.plugins import find_analyzer
    from burnnode.api import CannotTrain, Unavailable
    from burnnode.research.manifest import ManifestError
    from burnnode.research.training import train_model

    try:
        with failing_on(CannotTrain, ManifestError, Unavailable, OSError):
            model = train_model(
                find_analyzer(name), data, out, parse_options(option), seed, TerminalProgress()
            )
    except KeyboardInterrupt:
        stderr.print("Interrupted. Run the same command again to resume from the last checkpoint.")
        raise typer.Exit(INTERRUPTED) from None
    setting = shlex.quote(f"model={out}")
    stdout.print(f"Saved the model in {out} (checksum {model.checksum[:12]}). To use it:")
    stdout.print(f"  burnnode analyze PHOTO --analyzer {model.analyzer} --option {setting} --out results")
    stdout.print(f"or, on a node, set `model` to that folder under [analyzers.{model.analyzer}].")
