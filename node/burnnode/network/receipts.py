"""What became of one object that was sent, whatever the kind of destination."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pynetdicom.status import STORAGE_SERVICE_CLASS_STATUS

from burnnode.dicom.unreadable import UnreadableImage

ALREADY_STORED = (0x0111, 0xB00E)  # the standard's duplicate instance, and some DICOMweb archives'


class Unreachable(Exception):
    """The whole destination cannot be reached. It may work later."""


@dataclass(frozen=True)
class Receipt:
    """`busy` is worth another try; `refused` waits for a person."""

    status: Literal["delivered", "busy", "refused"]
    reason: str | None = None
    is_not_stored: bool = False
    """Whether it is certain that the destination has not kept it."""

    @property
    def may_have_arrived(self) -> bool:
        return self.status != "refused" and not self.is_not_stored


def for_failure(status: int) -> Receipt:
    """From a C-STORE status, or from a STOW-RS failure reason, which has the same codes."""
    if status in ALREADY_STORED:
        return Receipt("delivered")
    meaning = STORAGE_SERVICE_CLASS_STATUS.get(status, ("", "unknown status"))[1]
    is_transient = status >> 8 == 0xA7 or status in (0x0110, 0x0213)
    return Receipt(
        "busy" if is_transient else "refused", f"it answered 0x{status:04X} ({meaning})", is_not_stored=True
    )


def for_error(error: Exception) -> Receipt:
    """An error's own words are left out, as a parser's may quote the object."""
    if isinstance(error, OSError) or isinstance(error.__cause__, OSError):  # perhaps only for a moment
        return Receipt("busy", f"the file cannot be read ({type(error.__cause__ or error).__name__})")
    cause = error if isinstance(error, UnreadableImage) else type(error).__name__
    return Receipt("refused", f"the object cannot be prepared for sending: {cause}")


def with_error_receipt(send: Callable[[], Receipt]) -> Receipt:
    """An error in one object becomes its receipt, so that it does not block the others."""
    try:
        return send()
    except Unreachable:
        raise
    except Exception as error:  # noqa: BLE001 - a malformed object can fail a library in any way
        return for_error(error)
