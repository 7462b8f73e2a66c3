"""The TOML file as frozen settings. An unknown key is an error that names it."""

import ipaddress
import os
import re
import ssl
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    SecretStr,
    StringConstraints,
    Tag,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydicom.datadict import tag_for_keyword

ASSOCIATION_FACTS = ("calling_ae", "called_ae")
_WORDING = {
    "extra_forbidden": "unknown key",
    "tuple_type": 'expected a list such as ["a"], or tables in [[double brackets]]',
}


class ConfigError(Exception):
    """The message names the file, the key and what is expected."""


def _check_ae_title(title: str) -> str:
    title = title.strip()
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable() and "\\" not in title):
        raise ValueError(f"an AE title has 1 to 16 ASCII characters and no backslash, not {title!r}")
    return title


def _check_host(host: str) -> str:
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


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("folder", Path()) / path.expanduser()).resolve()


def _check_database(url: SecretStr) -> SecretStr:
    if not url.get_secret_value().startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise ValueError("expected postgresql://USER@HOST/DATABASE; leave it out for the embedded SQLite")
    return url


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


AeTitle = Annotated[str, AfterValidator(_check_ae_title)]
AnalyzerName = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Host = Annotated[str, AfterValidator(_check_host)]
Port = Annotated[int, Field(ge=0, le=65535)]
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
DestinationName = Annotated[str, StringConstraints(min_length=1, max_length=64)]
SegGeometry = Literal["full", "orientation"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tls(Section):
    """PEM files. `ca` vouches for the other side; the system's authorities do, if it is left out."""

    ca: ConfigPath | None = None
    certificate: ConfigPath | None = None
    key: ConfigPath | None = None

    def context(self, purpose: ssl.Purpose) -> ssl.SSLContext:
        context = ssl.create_default_context(purpose, cafile=self.ca)
        context.verify_mode = ssl.CERT_REQUIRED
        if self.certificate:
            context.load_cert_chain(self.certificate, self.key, password="")
        return context

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        try:
            self.context(ssl.Purpose.SERVER_AUTH)
        except OSError as error:
            files = ", ".join(str(path) for path in (self.ca, self.certificate, self.key) if path)
            raise ValueError(f"cannot load {files} as unencrypted PEM files: {error}") from None
        return self


class ListenerTls(Tls):
    ca: ConfigPath
    certificate: ConfigPath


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
    tls: ListenerTls | None = None
    max_object_mb: int = Field(default=4096, ge=1)
    min_free_mb: int = Field(default=256, ge=0)
    max_associations: int = Field(default=64, ge=1)
    database: Annotated[SecretStr, AfterValidator(_check_database)] | None = None
    leave_to_workers: bool = False
    worker_silence_seconds: float = Field(default=20, ge=2)

    @model_validator(mode="after")
    def _check_workers(self) -> Self:
        if self.leave_to_workers and not self.database:
            raise ValueError("leave_to_workers needs a PostgreSQL `database`, which workers share")
        return self


class Retention(Section):
    """Nothing is removed unless one of these is set."""

    delivered_days: float | None = Field(default=None, ge=0)
    unrouted_days: float | None = Field(default=None, ge=0)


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
    host: str

    @field_validator("host")
    @classmethod
    def _check_network(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_network(host.strip(), strict=False)) if "/" in host else _check_host(host)
        except ValueError:
            raise ValueError(
                f"{host!r} is not one address, host name or network such as 192.0.2.0/24"
            ) from None


class Peer(Section):
    ae_title: AeTitle
    host: Host
    port: int = Field(ge=1, le=65535)
    tls: Tls | None = None

    def __str__(self) -> str:
        return f"{self.ae_title}@{self.host}:{self.port}"


class Destination(Peer):
    name: DestinationName


class WebDestination(Section):
    """STOW-RS. `url` is the DICOMweb root, without `/studies`."""

    name: DestinationName
    url: str = Field(pattern=r"^https?://[^@\s]+$")
    username: str | None = None
    password: SecretStr = SecretStr("")
    token: SecretStr | None = None
    tls: Tls = Field(default_factory=Tls.model_construct)


class FolderDestination(Section):
    name: DestinationName
    folder: ConfigPath


def _destination_kind(given: Any) -> str:
    keys = given if isinstance(given, dict) else getattr(given, "__dict__", ())
    return "(web)" if "url" in keys else "(folder)" if "folder" in keys else "(DICOM)"


AnyDestination = Annotated[
    Annotated[Destination, Tag("(DICOM)")]
    | Annotated[WebDestination, Tag("(web)")]
    | Annotated[FolderDestination, Tag("(folder)")],
    Discriminator(_destination_kind),
]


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
    destinations: tuple[AnyDestination, ...] = ()
    retention: Retention = Retention()
    routes: tuple[Rule, ...] = ()
    analyzers: dict[AnalyzerName, dict[str, Any]] = {}

    @property
    def destination_names(self) -> list[str]:
        return [destination.name for destination in self.destinations]

    @property
    def named_analyzers(self) -> set[str]:
        return {*self.analyzers, *(name for rule in self.routes for name in rule.analyzers)}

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
        names = self.destination_names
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
        key = re.sub(r"\.\(\w+\)", "", key)  # a destination's kind is no key
        message = _WORDING.get(problem["type"], problem["msg"])
        problems.append(f"{key[1:]}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)
