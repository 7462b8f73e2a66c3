"""The config's sections, with their defaults."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydicom.datadict import tag_for_keyword

from burnnode.config.peers import AnyDestination, ListenerTls, Sender, Worklist
from burnnode.config.values import (
    AeTitle,
    AnalyzerName,
    ConfigPath,
    Host,
    Port,
    Section,
    beside_config,
    is_loopback,
)
from burnnode.escaping import escaped

ASSOCIATION_FACTS = ("calling_ae", "called_ae")
SegGeometry = Literal["full", "measured", "orientation"]


def _check_database(url: SecretStr) -> SecretStr:
    if not url.get_secret_value().startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise ValueError("expected postgresql://USER@HOST/DATABASE; leave it out for the embedded SQLite")
    return url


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

    @field_validator("data_dir")
    @classmethod
    def _check_data_dir(cls, folder: Path) -> Path:
        if escaped(str(folder)) != str(folder):  # it becomes part of a database URL
            raise ValueError("its path is not UTF-8; rename that folder, or choose another")
        return folder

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
    worklist: Worklist | None = None
    retention: Retention = Retention()
    routes: tuple[Rule, ...] = ()
    analyzers: dict[AnalyzerName, dict[str, Any]] = Field(default_factory=dict)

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
                options["model"] = str(beside_config(Path(options["model"]), info))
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
