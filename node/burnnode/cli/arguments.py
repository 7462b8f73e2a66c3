"""The arguments that several commands take, and their checks."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli.terminal import fail, failing_on

if TYPE_CHECKING:
    from burnnode.config import Config, Peer

DAY_FORMATS = ["%Y-%m-%d", "%Y%m%d"]

OptionPairs = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An analyzer's setting; may be repeated."),
]
Manifests = Annotated[
    list[Path],
    typer.Option(metavar="MANIFEST", help="A CSV manifest, or a folder per class; may be repeated."),
]
Confirmed = Annotated[bool, typer.Option("--yes", help="Remove it. Without this, only show what would go.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="BURNNODE_CONFIG", help="The node's TOML file."),
]


def load_config(path: Path | None) -> Config:
    from burnnode.config import ConfigError, read_config

    with failing_on(ConfigError):
        return read_config(path)


def peer_named(address: str, config: Config) -> Peer:
    """AET@HOST:PORT, or the name of a DICOM destination in the config, which may have TLS."""
    from pydantic import ValidationError

    from burnnode.config import Destination, Peer, describe

    for destination in config.destinations:
        if isinstance(destination, Destination) and destination.name == address:
            return destination
    if not (parts := re.fullmatch(r"(?P<ae_title>.+)@\[?(?P<host>[^@\[\]]+)\]?:(?P<port>\d+)", address)):
        fail(f"{address!r} is neither AET@HOST:PORT, such as PACS@127.0.0.1:104, nor a destination's name")
    try:
        return Peer.model_validate(parts.groupdict())
    except ValidationError as error:
        fail(f"{address}: {describe(error)}")


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            fail(f"--option takes KEY=VALUE, not {pair!r}")
        options[key.strip()] = value.strip()
    return options


def within(low: float, high: float = math.inf) -> Callable[[float | None], float | None]:
    """An option's callback. Typer's own `min` and `max` would put a formula into the help."""

    def check(number: float | None) -> float | None:
        if number is not None and not low <= number <= high:
            raise typer.BadParameter(f"give {low} or more" if high == math.inf else f"give {low} to {high}")
        return number

    return check


Seed = Annotated[
    int,
    typer.Option(
        metavar="N", callback=within(0, 2**32 - 1), help="Fixes the split, and all else that is random."
    ),
]
