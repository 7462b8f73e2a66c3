"""The files that one object's results become."""

import pickle
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from burnnode.api import Picture, Regions, Scale, Segment
from burnnode.config import SegGeometry
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.capture import write_capture
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.seg import write_segs
from burnnode.dicom.source import Source
from burnnode.dicom.sr_outline import Outlined, write_outlines
from burnnode.imaging.png import write_png
from burnnode.measure import shapes
from burnnode.outcome import Facts, OutputFile, Role
from burnnode.results import overlay

MAX_OUTLINES = 8  # per frame; each costs milliseconds to encode, and more would bury the photo in labels


@dataclass
class ResultFiles:
    """Use as a context manager."""

    folder: Path
    source: Source
    provenance: Provenance
    seg_geometry: SegGeometry
    facts: Facts
    predecessors: Sequence[Path] = ()

    def __enter__(self) -> Self:
        self.written: list[OutputFile] = []
        self._picture_number = _number_before_pictures(self.source, self.facts)
        self._shelf = TemporaryFile(dir=self.folder)
        self._shelved: list[int] = []
        return self

    def __exit__(self, *_: object) -> None:
        self._shelf.close()

    def write_masks(self, frame: int | None, segments: Sequence[Segment], scale: Scale | None) -> None:
        source = replace(self.source, frame=frame)
        stem, palette = self._path("seg", frame), overlay.colours(segments)
        areas = {segment.label: shapes.area(segment.mask, scale) for segment in segments}
        for seg in write_segs(segments, palette, areas, source, self.provenance, stem, self.seg_geometry):
            self._note(seg, Role.SEG, frame)
        zones = self.provenance.review.zones if self.provenance.review else []  # they take none of the burn's
        limit = max(1, MAX_OUTLINES // (len(segments) - len(zones)))
        regions = {segment.label: shapes.regions(segment.mask, scale, limit) for segment in segments}
        outline = self._path("outline.dcm", frame)
        result = Outlined(source, regions, self.provenance)
        write_outlines([result], source, f"outline {source.short_name}", outline, self.predecessors)
        self._note(outline, Role.OUTLINE, frame)

    def write_regions(self, frame: int | None, regions: Regions) -> None:
        path = self._path("regions.png", frame)
        write_png(regions.numbers.astype("uint8"), path)
        self._note(path, Role.REGIONS, frame)

    def write_pictures(self, frame: int | None, pictures: Sequence[Picture]) -> None:
        """The first picture is the overlay."""
        for index, picture in enumerate(pictures):
            words = re.findall("[a-z0-9]+", picture.label.lower())
            stem = "-".join(["picture", str(index), *words]) if index else "overlay"
            dicom, png = self._path(f"{stem}.dcm", frame), self._path(f"{stem}.png", frame)
            write_png(picture.pixels, png)
            self._picture_number += 1
            source = replace(self.source, frame=frame)
            write_capture(picture, self._picture_number, source, self.provenance, dicom)
            self._note(dicom, Role.CAPTURE, frame, picture.label)
            self._note(png, Role.PREVIEW, frame, picture.label)

    def shelve_pictures(self, frame: int | None, pictures: Sequence[Picture]) -> None:
        """Keep them on disk, not in memory, until it is known which frames are the key ones."""
        self._shelved.append(self._shelf.tell())
        pickle.dump((frame, pictures), self._shelf, pickle.HIGHEST_PROTOCOL)

    def write_shelved(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._shelf.seek(self._shelved[index])
            self.write_pictures(*pickle.load(self._shelf))

    def discard(self) -> None:
        while self.written:
            (self.folder / self.written.pop().name).unlink()

    def _path(self, name: str, frame: int | None) -> Path:
        return self.folder / (name if frame is None else f"frame-{frame:04}-{name}")

    def _note(self, path: Path, role: Role, frame: int | None, label: str = "") -> None:
        self.written.append(OutputFile(name=path.name, role=role, frame=frame, label=label))


def _number_before_pictures(source: Source, facts: Facts) -> int:
    """A study's pictures sort by image, then by result: 30102 is image 3, result 2, picture 2."""
    place = facts.place or whole_number(source.header, "InstanceNumber")
    return 10_000 * (place % 100_000) + 100 * facts.earlier_results
