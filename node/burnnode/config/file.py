"""Reading the TOML file. Whatever is wrong in it is an error that names the key."""

import re
import tomllib
from pathlib import Path

from pydantic import ValidationError

from burnnode.config.settings import Config

_WORDING = {
    "extra_forbidden": "unknown key",
    "tuple_type": 'expected a list such as ["a"], or tables in [[double brackets]]',
}


class ConfigError(Exception):
    """The message names the file, the key and what is expected."""


def read_config(path: Path | None) -> Config:
    """The defaults when there is no file. Relative paths in the file start at its folder."""
    if path is None:
        return Config()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(table, context={"folder": path.parent})
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a path with "
            "backslashes needs single ones"
        ) from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        key = re.sub(r"\.\(\w+\)", "", key)  # a destination's kind is no key
        message = _WORDING.get(problem["type"], problem["msg"])
        problems.append(f"{key[1:]}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)
