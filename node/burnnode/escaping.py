"""File names that are not UTF-8. Python reads a stray byte as a lone surrogate, which UTF-8 cannot hold.

Wherever text leaves a process, such a byte is written as in `caf\\udce9.jpg`. That is also JSON's escape,
so Python's `json` reads the real name back.
"""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel

ESCAPE = "backslashreplace"  # for a codec's `errors`


def escaped(text: str) -> str:
    return text.encode(errors=ESCAPE).decode()


def to_json(model: BaseModel, indent: int | None = None) -> str:
    """Like `model_dump_json`, which raises on such a name. NaN becomes null, as it does there."""
    content = json.loads(json.dumps(model.model_dump(mode="json")), parse_constant=lambda _: None)
    separators = None if indent else (",", ":")
    return escaped(json.dumps(content, ensure_ascii=False, indent=indent, separators=separators))
