"""What the node and its child process tell each other. JSON only: a pickle could import a plugin."""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from burnnode.api import Kind
from burnnode.escaping import to_json


class Message(BaseModel):
    def to_line(self) -> bytes:
        return to_json(self).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> Self:
        return cls.model_validate(json.loads(line))  # pydantic's parser refuses a name that is not UTF-8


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


class PhotoInfo(BaseModel):
    """What a camera's file shows at once, or why it cannot be read. `thumbnail` is a JPEG in base64."""

    taken: datetime | None = None
    thumbnail: str = ""
    problem: str | None = None


class Choice(Message):
    """An analyzer with the options to run it under."""

    listing: Listing
    options: dict[str, Any] = {}
    is_burn_analyzer: bool = False
    """The config names it as one, so it counts as one unless it declares otherwise."""


class Request(Message):
    task: str
    arguments: list[Any]
    keywords: dict[str, Any]
    seconds: float


class Answer(Message):
    """A `storage` error is the machine's fault, such as a full disk, and is worth another try."""

    value: Any = None
    error: str | None = None
    cause: Literal["work", "storage"] = "work"
