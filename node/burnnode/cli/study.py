"""`burnnode study`"""

from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.arguments import Seed, within


def study(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The analyzer whose study to repeat.")],
    data: arguments.Manifests,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets the tables and the plots.")],
    budget: Annotated[
        float, typer.Option(metavar="MINUTES", callback=within(0), help="When to stop searching.")
    ] = 30,
    folds: Annotated[
        int,
        typer.Option(metavar="N", callback=within(2), help="How many groups of patients are scored in turn."),
    ] = 3,
    option: arguments.OptionPairs = None,
    seed: Seed = 0,
) -> None:
    """Repeat the experiments of an analyzer's paper on your own images."""
    from burnnode.api import CannotTrain, Unavailable
    from burnnode.research.experiments import run_study
    from burnnode.research.experiments.report import write_study
    from burnnode.research.manifest import ManifestError
    from burnnode.runner.plugins import find_analyzer

    options, progress = arguments.parse_options(option), terminal.TerminalProgress(names_stages=True)
    with terminal.failing_on(CannotTrain, ManifestError, Unavailable, OSError):
        out.mkdir(parents=True, exist_ok=True)
        results = run_study(find_analyzer(name), data, options, budget, folds, seed, progress)
        terminal.stdout.print(write_study(results, out))
    terminal.stdout.print(f"The tables and plots are in {out}.")
    if not all(row.trials for row in results.rows):
        terminal.fail("the budget ran out before every row was scored; give a larger --budget")
