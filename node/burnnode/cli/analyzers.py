from textwrap import fill, indent
from typing import Annotated, Literal, get_args, get_origin

import typer

from burnnode.cli import arguments, terminal

models = typer.Typer(help="Pretrained weights.", no_args_is_help=True)


def analyzers(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Show this analyzer's settings and their defaults.")
    ] = None,
    config: arguments.ConfigFile = None,
) -> None:
    """List the installed analyzers, and say why one is unavailable."""
    if name:
        _show_options(name)
    else:
        _load_all(config)


@models.command()
def fetch(config: arguments.ConfigFile = None) -> None:
    """Download the backbones that the analyzers need, so that the node can run without internet."""
    import huggingface_hub.constants

    if not _load_all(config):
        terminal.fail("not every analyzer could be prepared")
    terminal.stdout.print(
        f"All weights are in {huggingface_hub.constants.HF_HUB_CACHE}. For a machine without internet, "
        "copy that folder there and name it in the environment variable HF_HUB_CACHE."
    )


def _show_options(name: str) -> None:
    from burnnode.api import Unavailable
    from burnnode.runner.plugins import find_analyzer

    with terminal.failing_on(Unavailable):
        analyzer = find_analyzer(name)
    show = terminal.stdout.print
    show(f"{analyzer.name} {analyzer.version}", style="bold")
    groups = {
        f"analyze and evaluate, or under [analyzers.{analyzer.name}]": analyzer.Options.model_fields,
        "train": analyzer.TrainingOptions.model_fields,
        "study": analyzer.StudyOptions.model_fields,
    }
    if not any(groups.values()):
        show("It has no settings.")
    for commands, fields in groups.items():
        if fields:
            show(f"\nWith --option in {commands}:", style="bold")
        for key, field in fields.items():
            default = "(required)" if field.is_required() else field.get_default(call_default_factory=True)
            line = f"  {key}" if default in (None, ()) else f"  {key} = {default}"
            if get_origin(field.annotation) is Literal:
                line += f" (one of {', '.join(map(str, get_args(field.annotation)))})"
            show(line)
            if field.description:
                show(indent(fill(" ".join(field.description.split())), " " * 6))


def _load_all(config: arguments.ConfigFile) -> bool:
    from burnnode.runner.pool import AnalyzerPool

    with AnalyzerPool(arguments.load_config(config), jobs=1) as pool:
        names = terminal.TerminalProgress().track(sorted(pool.listings), "Loading")
        problems = {name: pool.problem(name) for name in names}
        for name, problem in problems.items():
            listing = pool.listings[name]
            terminal.stdout.print(f"{name} {listing.version}".strip(), style="bold", end="")
            if listing.accepts:
                terminal.stdout.print(f" ({', '.join(listing.accepts)}) {listing.description}", end="")
            terminal.stdout.print(f"\n  unavailable: {problem}" if problem else "", style="red")
    return not any(problems.values())
