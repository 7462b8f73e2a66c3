"""What an analyzer says of its results beforehand. Reports and the console's pickers follow it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from burnnode.api.result import MAX_CODE_LENGTH, require_name


@dataclass(frozen=True)
class Code:
    """A concept in a coding scheme, such as `Code("48333001", "SCT", "Burn")`."""

    value: str
    scheme: str
    meaning: str

    def __post_init__(self) -> None:
        require_name(self.value, "a code's value")
        require_name(self.scheme, "a code's scheme", MAX_CODE_LENGTH)
        require_name(self.meaning, "a code's meaning")


@dataclass(frozen=True)
class Declaration:
    """Every part is optional.

    `segments` are the labels that a reviewer can paint, also where the analyzer outlined none.
    `findings` gives each finding's allowed values; `INDETERMINATE` is always allowed.
    `codes` are keyed by a segment's label, a measurement's or finding's name, or a finding's value.
    `cautions` are sentences for every report.
    """

    segments: Sequence[str] = ()
    findings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    codes: Mapping[str, Code] = field(default_factory=dict)
    cautions: Sequence[str] = ()

    def __post_init__(self) -> None:
        for texts in (self.segments, self.cautions, *self.findings.values()):
            if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
                raise TypeError(f"segments, cautions and allowed values must be lists of text, not {texts!r}")
        for name in (*self.segments, *self.findings, *(it for each in self.findings.values() for it in each)):
            require_name(name, "a declared name")
        if not all(isinstance(code, Code) for code in self.codes.values()):
            raise TypeError("each code must be a burnnode.Code(value, scheme, meaning)")
        object.__setattr__(self, "segments", tuple(self.segments))
        object.__setattr__(self, "cautions", tuple(self.cautions))
        object.__setattr__(self, "findings", {name: tuple(values) for name, values in self.findings.items()})
