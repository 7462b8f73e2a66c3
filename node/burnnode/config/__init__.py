"""The TOML file as frozen settings."""

from burnnode.config.file import ConfigError, describe, read_config
from burnnode.config.peers import (
    AnyDestination,
    Destination,
    FolderDestination,
    Peer,
    Sender,
    Tls,
    WebDestination,
    Worklist,
)
from burnnode.config.settings import Config, ConsoleSettings, NodeSettings, Retention, Rule, SegGeometry
from burnnode.config.values import is_loopback

__all__ = [
    "AnyDestination",
    "Config",
    "ConfigError",
    "ConsoleSettings",
    "Destination",
    "FolderDestination",
    "NodeSettings",
    "Peer",
    "Retention",
    "Rule",
    "SegGeometry",
    "Sender",
    "Tls",
    "WebDestination",
    "Worklist",
    "describe",
    "is_loopback",
    "read_config",
]
