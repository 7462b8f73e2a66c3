"""The TOML file as frozen settings. An unknown key is an error that names it."""

import ipaddress
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydicom.datadict import tag_for_keyword

ASSOCIATION_FACTS = ("calling_ae", "called_ae")


class ConfigError(Exception):
    """The message names the file, the key and what is expected."""


def _check_ae_title(title: str) -> str:
    title = title.strip()
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable() and "\\" not in title):
        raise ValueError(f"an AE title has 1 to 16 ASCII characters and no backslash, not {title!r}")
    return title


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("folder", Path()) / path.expanduser()).resolve()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


AeTitle = Annotated[str, AfterValidator(_check_ae_title)]
AnalyzerName = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Host = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Port = Annotated[int, Field(ge=0, le=65535)]
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
SegGeometry = Literal["full", "orientation"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NodeSettings(Section):
    ae_title: AeTitle = "BURNNODE"
    host: Host = "127.0.0.1"
    port: Port = 11112
    data_dir: ConfigPath = Field(default_factory=lambda: platformdirs.user_data_path("burnnode"))
    quiet_seconds: float = Field(default=1.0, ge=0)
    workers: int = Field(default=min(os.cpu_count() or 1, 2), ge=1)
    timeout_seconds: float = Field(default=300, gt=0)
    burn_analyzers: tuple[AnalyzerName, ...] = ("dense", "bam", "tensor")
    seg_geometry: SegGeometry = "full"


class ConsoleSettings(Section):
    host: Host = "127.0.0.1"
    port: Port = 8112
    names: tuple[Host, ...] = ()  # under which browsers reach it
    certificate: ConfigPath | None = None
    key: ConfigPath | None = None

    @model_validator(mode="after")
    def _check_exposure(self) -> Self:
        if not is_loopback(self.host) and not (self.certificate and self.names):
            raise ValueError(
                f"host {self.host} can be reached from other machines, so the console needs a TLS "
                "`certificate` and `key`, and the `names` that browsers will use"
            )
        return self


class Sender(Section):
    ae_title: AeTitle
    host: Host

    @field_validator("host")
    @classmethod
    def _check_network(cls, host: str) -> str:
        if "/" in host:
            ipaddress.ip_network(host, strict=False)
        return host


class Peer(Section):
    ae_title: AeTitle
    host: Host
    port: Port

    def __str__(self) -> str:
        return f"{self.ae_title}@{self.host}:{self.port}"


class Destination(Peer):
    name: str = Field(min_length=1, max_length=64)


class Rule(Section):
    match: dict[str, str | tuple[str, ...]]
    analyzers: tuple[AnalyzerName, ...]

    @field_validator("match")
    @classmethod
    def _check_keys(cls, match: dict[str, Any]) -> dict[str, Any]:
        for key in match:
            if key not in ASSOCIATION_FACTS and tag_for_keyword(key) is None:
                raise ValueError(f"{key!r} is not calling_ae, called_ae or a DICOM keyword such as Modality")
        return match


class Config(Section):
    node: NodeSettings = Field(default_factory=NodeSettings)
    console: ConsoleSettings = ConsoleSettings()
    senders: tuple[Sender, ...] = ()
    destinations: tuple[Destination, ...] = ()
    routes: tuple[Rule, ...] = ()
    analyzers: dict[AnalyzerName, dict[str, Any]] = {}

    @field_validator("analyzers")
    @classmethod
    def _anchor_models(cls, analyzers: dict[str, dict[str, Any]], info: ValidationInfo) -> dict[str, Any]:
        for options in analyzers.values():
            if isinstance(options.get("model"), str):
                options["model"] = str(_beside_config(Path(options["model"]), info))
        return analyzers

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not is_loopback(self.node.host) and not self.senders:
            raise ValueError(
                f"node.host {self.node.host} can be reached from other machines; "
                "list those that may send under [[senders]], each with ae_title and host"
            )
        names = [destination.name for destination in self.destinations]
        if len(set(names)) < len(names):
            raise ValueError(f"each destination needs a name of its own, not {names}")
        return self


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
        message = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(f"{key[1:]}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)
