"""What must stand for one photo after any series of changes, worked out with none of the node's code."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.moody import picture
from tests.support.objects import photo_object

ROWS, COLUMNS = 48, 64
OUTLINED = {"patchwork": ROWS * COLUMNS // 4, "moody": ROWS * COLUMNS // 16}  # pixels, best analyzer first
LINE = {"start": [0, 0], "end": [40, 0], "millimetres": 120}
LINE_SPACING = 3


class Place(NamedTuple):
    patient: str
    study_uid: str


class Header(NamedTuple):
    """All that a sender can correct."""

    patient: str
    study_uid: str
    side: str
    day: str
    spacing: int
    accession: str = ""

    @classmethod
    def of(cls, it):
        side = it.get("ImageLaterality") or it.Laterality
        spacing = int(it.PixelSpacing[0])
        return cls(it.PatientID, it.StudyInstanceUID, side, it.ContentDate, spacing, it.AccessionNumber)


class Review(NamedTuple):
    pixels: int
    has_line: bool
    is_draft: bool = False


class Result(NamedTuple):
    """A photo that was refused has no area."""

    area_cm2: float | None
    is_signed: bool
    side: str
    day: str


def name_of(patient):
    """The family name and the given name."""
    return patient.removeprefix("ID-").title(), "Pat"


@dataclass
class Photo:
    """`sent` is what its sender last sent, and `header` the version that stands."""

    number: int
    is_refused: bool
    sent: Header
    image_id: int = 0
    analyzers: set = field(default_factory=lambda: {"moody"})
    review: Review | None = None
    was_reviewed: bool = False
    is_withdrawn: bool = False
    is_reissued: bool = False
    is_sender_gone: bool = False
    is_disputed: bool = False
    disputes: list = field(default_factory=list)
    replaced: list = field(default_factory=list)
    left: set = field(default_factory=set)

    def __post_init__(self):
        self.header = it = self.sent
        self.place, self.side, self.day = Place(it.patient, it.study_uid), it.side, it.day
        self.uid = f"1.2.3.4.{self.number}"

    def dataset(self, header, **attributes):
        stated = {
            "SOPInstanceUID": self.uid,
            "InstanceNumber": self.number,
            "StudyInstanceUID": header.study_uid,
            "SeriesInstanceUID": f"{header.study_uid}.1",
            "PatientID": header.patient,
            "PatientName": "^".join(name_of(header.patient)),
            "BodyPartExamined": "HAND",
            "Laterality": header.side,
            "ContentDate": header.day,
            "PixelSpacing": [header.spacing] * 2,
            "PixelSpacingCalibrationType": "FIDUCIAL",
            "AccessionNumber": header.accession,
        }
        pixels = picture("decline" if self.is_refused else "calm", ROWS, COLUMNS, self.number)
        return photo_object(pixels, **stated | attributes)

    @property
    def is_signed(self):
        return bool(self.review) and not self.review.is_draft

    @property
    def result(self):
        """A person's outranks any analyzer's, and a drawn line the header's scale."""
        pixels = next(count for name, count in OUTLINED.items() if name in self.analyzers)
        spacing = self.header.spacing
        if self.is_signed:
            pixels, spacing = self.review.pixels, LINE_SPACING if self.review.has_line else spacing
        area = float(f"{pixels * spacing**2 / 100:.4g}")  # as pages show it
        return Result(None if self.is_refused else area, self.is_signed, self.side, self.day)

    def is_corrected_by(self, header):
        return not self.is_reissued and header != self.header and header not in self.replaced

    def correct(self, header):
        """A correction that a person made stays, unless the header's own value changes."""
        was, self.header = self.header, header
        self.replaced.append(was)
        self.side = self.side if header.side == was.side else header.side
        self.day = self.day if header.day == was.day else header.day
        self._go_to(Place(header.patient, header.study_uid))

    def reissue(self, place):
        self.replaced.append(self.header)
        self.header = Header(*place, self.side, self.day, self.header.spacing)
        self.is_reissued = True
        self._go_to(place)

    def sign(self, analyzer, pixels, draws_line):
        """It starts from the last review if there is one. With `pixels` None, the outline is accepted."""
        start = self.review or Review(OUTLINED[analyzer], has_line=False)
        self.review = Review(start.pixels if pixels is None else pixels, start.has_line or draws_line)
        self.was_reviewed = True

    def _go_to(self, place):
        if self.review and place.patient != self.place.patient:
            self.review = self.review._replace(is_draft=True)
        self.left = {*self.left, self.place} - {place}
        self.place = place
