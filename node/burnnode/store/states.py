"""The values of the tables' state columns."""

from enum import StrEnum


class Standing(StrEnum):
    """An image has exactly one version that `STANDS`."""

    STANDS = "stands"
    REPLACED = "replaced"
    COPY = "copy"  # it came again with other attributes, and corrected nothing


class Conflict(StrEnum):
    """What only a person can settle."""

    OTHER_PIXELS = "other-pixels"
    OTHER_PATIENT = "other-patient"
    RESULT_UNDER_OTHER_PATIENT = "result-under-other-patient"


class AnalysisStatus(StrEnum):
    WAITING = "waiting"
    OK = "ok"
    NO_FINDING = "no-finding"
    REFUSED = "refused"
    FAILED = "failed"
    SUPERSEDED = "superseded"  # it failed, and that no longer matters


class DeliveryStatus(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    REFUSED = "refused"
    CANCELLED = "cancelled"


class ReviewState(StrEnum):
    DUE = "due"
    SIGNED = "signed"


class Trouble(StrEnum):
    FAILED = "failed"
    REFUSED = "refused"


class Mark(StrEnum):
    """A reviewer's word on whether a photo shows who the patient is."""

    IDENTIFIABLE = "identifiable"
    CLEARED = "cleared"  # it is of the head or neck, and yet does not
