"""What `analyze` says of one input."""

from pathlib import Path

from pydantic import BaseModel

from burnnode.api import Finding, Measurement
from burnnode.outcome import Status


class Analyzed(BaseModel):
    """One input in one analyzer: a line of `burnnode analyze --json`."""

    input: Path
    analyzer: str | None
    status: Status
    reason: str | None = None
    seconds: float = 0.0
    findings: list[Finding] = []
    measurements: list[Measurement] = []
    notes: list[str] = []
    outputs: list[Path] = []
    subject: str = ""
    burn_stated: bool = False
    doubt: float = 1.0
    """From 0 to 1: how much the result needs a person's eye."""
    is_reused: bool = False
    """An earlier run made it, from the same file with the same code, model and options."""
