import typer

from burnnode.cli import arguments, terminal

models = typer.Typer(help="Pretrained weights.", no_args_is_help=True)


def analyzers(config: arguments.ConfigFile = None) -> None:
    """List the installed analyzers, and say why one is unavailable."""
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
