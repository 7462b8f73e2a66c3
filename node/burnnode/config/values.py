"""The kinds of value that settings have, each checked as it is read."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationInfo


def _check_ae_title(title: str) -> str:
    title = title.strip()
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable() and "\\" not in title):
        raise ValueError(f"an AE title has 1 to 16 ASCII characters and no backslash, not {title!r}")
    return title


def check_host(host: str) -> str:
    host = host.strip()
    # A name has a letter in it, which tells 192.0.2.300 from one.
    if not re.fullmatch(r"(?=.*[A-Za-z])[\w.-]+", host):
        try:
            ipaddress.ip_address(host)
        except ValueError:
            raise ValueError(
                f"{host!r} is not one address or host name; a port has a key of its own"
            ) from None
    return host


def beside_config(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("folder", Path()) / path.expanduser()).resolve()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


AeTitle = Annotated[str, AfterValidator(_check_ae_title)]
AnalyzerName = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Host = Annotated[str, AfterValidator(check_host)]
Port = Annotated[int, Field(ge=0, le=65535)]
ConfigPath = Annotated[Path, AfterValidator(beside_config)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
