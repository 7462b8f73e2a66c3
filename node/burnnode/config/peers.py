"""Those that a node talks to: senders and destinations, and the certificates for them."""

import ipaddress
import ssl
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, SecretStr, StringConstraints, Tag, field_validator, model_validator

from burnnode.config.values import AeTitle, ConfigPath, Host, Section, check_host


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


class Sender(Section):
    ae_title: AeTitle
    host: str

    @field_validator("host")
    @classmethod
    def _check_network(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_network(host.strip(), strict=False)) if "/" in host else check_host(host)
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


class Worklist(Peer):
    """A Modality Worklist. `modality` and `station`, a scheduled AE title, narrow it to some orders."""

    modality: str = Field(default="", pattern=r"^[A-Z0-9_]{0,16}$")
    station: AeTitle | None = None


class _Recipient(Section):
    name: Annotated[str, StringConstraints(min_length=1, max_length=64)]
    with_photos: bool = False


class Destination(Peer, _Recipient):
    """C-STORE, and C-FIND to look patients up."""

    look_up_patients: bool = True


class WebDestination(_Recipient):
    """STOW-RS. `url` is the DICOMweb root, without `/studies`."""

    url: str = Field(pattern=r"^https?://[^@\s]+$")
    username: str | None = None
    password: SecretStr = SecretStr("")
    token: SecretStr | None = None
    tls: Tls = Field(default_factory=Tls.model_construct)


class FolderDestination(_Recipient):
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
