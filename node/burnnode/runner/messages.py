"""What the node and its child process tell each other. JSON only: a pickle could import a plugin."""

from typing import Any, Literal

from pydantic import BaseModel

from burnnode.api import Kind


class Listing(BaseModel):
    """What an analyzer's class declares, known without loading its model."""

    name: str
    plugin: str
    version: str = ""
    accepts: list[Kind] = []
    description: str = ""
    summarizes: bool = False
    segments: list[str] = []
    problem: str | None = None


class Choice(BaseModel):
    """An analyzer with the options to run it under."""

    listing: Listing
    options: dict[str, Any] = {}
    is_burn_analyzer: bool = False
    """The config names it as one, so it counts as one unless it declares otherwise."""


class Request(BaseModel):
    task: str
    arguments: list[Any]
    keywords: dict[str, Any]
    seconds: float


class Answer(BaseModel):
    """A `storage` error is the machine's fault, such as a full disk, and is worth another try."""

    value: Any = None
    error: str | None = None
    cause: Literal["work", "storage"] = "work"
