"""One frame's result, as the analyzer gave it or as a reviewer signed it, with its files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from burnnode.api import BURN, Finding, Mask
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.header import read_header
from burnnode.dicom.seg import read_masks
from burnnode.imaging.photo import open_picture
from burnnode.outcome import REGIONS_FILE, FrameOutcome, Outcome
from burnnode.store.files import Files
from burnnode.store.review_tables import Review
from burnnode.store.tables import FORWARDED_PHOTO, Analysis, ReceivedImage, ResultFile

GRADE = "Inhalation injury grade"


@dataclass(frozen=True)
class FrameResult:
    analysis: Analysis
    frame: int | None
    review: Review | None = None

    @classmethod
    def signed(cls, review: Review) -> "FrameResult":
        return cls(review.analysis, review.frame, review)

    @cached_property
    def original(self) -> "FrameResult":
        return FrameResult(self.analysis, self.frame)

    @cached_property
    def whole(self) -> Outcome | None:
        """The outcome for the whole object; None while the analysis waits."""
        stored = (self.review or self.analysis).outcome
        return Outcome.model_validate(stored) if stored else None

    @cached_property
    def outcome(self) -> FrameOutcome | None:
        return next((it for it in self.whole.frames if it.number == self.frame), None) if self.whole else None

    @property
    def can_be_reviewed(self) -> bool:
        return self.outcome is not None and self.outcome.status in ("ok", "no-finding")

    @property
    def is_photo(self) -> bool:
        return self.whole is not None and self.whole.kind == "photo"

    @property
    def findings(self) -> list[Finding]:
        """The grade that a reviewer sees for a clip is the clip's, not one frame's."""
        return next((it.findings for it in (self.whole, self.outcome) if it and it.findings), [])

    @property
    def outlined(self) -> list[str]:
        return self.outcome.outlined if self.outcome else []

    @property
    def region_tissues(self) -> list[int]:
        return self.outcome.region_tissues if self.outcome else []

    @property
    def is_burn_free(self) -> bool:
        """Only a reviewer can say so, and accepting a mere class, or other outlines, does not say it."""
        if not (self.review and self.outcome) or BURN in self.outlined:
            return False
        return self.outcome.status == "no-finding" or BURN in self.original.outlined

    @cached_property
    def files(self) -> dict[str, ResultFile]:
        """This frame's files and the whole object's, by their names without the frame's number."""
        named = {}
        for file in (self.review or self.analysis).files:
            number, name = split_name(file.name)
            if number in (None, self.frame):
                named[name] = file
        return named

    @property
    def pictures(self) -> dict[str, ResultFile]:
        """By their labels: the overlay, which shows the scale's marker too, and any other illustration."""
        return {
            re.sub(r"^picture-\d+|\.png$|-", " ", name).strip().capitalize(): file
            for name, file in self.files.items()
            if name.endswith(".png") and name != REGIONS_FILE
        }

    @property
    def downloads(self) -> list[ResultFile]:
        report = None if self.review else self.analysis.report
        files = [file for name, file in self.files.items() if name not in (REGIONS_FILE, FORWARDED_PHOTO)]
        return [report.file, *files] if report and report.file else files

    def shape(self, files: Files) -> tuple[int, int]:
        header = read_header(files.path(self.analysis.image.digest))
        return whole_number(header, "Rows"), whole_number(header, "Columns")

    def regions(self, files: Files) -> NDArray[Any]:
        """Each pixel's cluster number, on the image's grid."""
        numbers = np.asarray(open_picture(files.path(self.files[REGIONS_FILE].digest)))
        return cv2.resize(numbers, self.shape(files)[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def masks(self, files: Files) -> dict[str, Mask]:
        segs = [file for name, file in self.files.items() if name.startswith("seg")]
        return {label: mask for seg in segs for label, mask in read_masks(files.path(seg.digest)).items()}


def split_name(name: str) -> tuple[int | None, str]:
    """A result file's frame number, if it has one, and the rest of its name."""
    numbered = re.fullmatch(r"frame-(\d+)-(.+)", name)
    return (int(numbered[1]), numbered[2]) if numbered else (None, name)


def newest_analyses(image: ReceivedImage) -> list[Analysis]:
    return list({analysis.analyzer: analysis for analysis in image.analyses}.values())


def reviews_of(session: Session, analyses: Iterable[Analysis]) -> Sequence[Review]:
    """Oldest first."""
    ids = [analysis.id for analysis in analyses]
    return session.scalars(select(Review).where(Review.analysis_id.in_(ids)).order_by(Review.id)).all()


def standing_reviews(session: Session, query: Select[Review]) -> dict[int, list[FrameResult]]:
    """By image, oldest first, less those that a later review of the same result has replaced."""
    reviews = session.scalars(query.order_by(Review.id)).all()
    last = {(review.analysis_id, review.frame): review for review in reviews}
    by_image: dict[int, list[FrameResult]] = {}
    for review in reviews:
        if review is last[review.analysis_id, review.frame]:
            by_image.setdefault(review.analysis.image_id, []).append(FrameResult.signed(review))
    return by_image


def last_outline(signed: Sequence[FrameResult]) -> FrameResult | None:
    """The last that says where the burn is, or that there is none. A review of a mere class says neither."""
    return next((it for it in reversed(signed) if BURN in it.outlined or it.is_burn_free), None)
