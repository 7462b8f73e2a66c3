"""The items of a report that viewers show as a page of text."""

from collections.abc import Iterable, Sequence

import highdicom as hd
from highdicom.sr import ContentItem, ContentSequence
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code

from burnnode.dicom import codes
from burnnode.dicom.provenance import printable
from burnnode.dicom.source import Source

CONTAINS = hd.sr.RelationshipTypeValues.CONTAINS


def root(sections: Sequence[ContentItem]) -> ContentItem:
    container = hd.sr.ContainerContentItem(codes.TEXT_REPORT, is_content_continuous=False)
    container.ContentSequence = ContentSequence(sections)
    return container


def section(title: Code, items: Sequence[ContentItem] | ContentSequence) -> ContentItem:
    # OHIF runs the items of a continuous container together.
    container = hd.sr.ContainerContentItem(title, is_content_continuous=False, relationship_type=CONTAINS)
    if items:
        container.ContentSequence = ContentSequence(items)
    return container


def citing(source: Source, statements: Sequence[ContentItem]) -> Sequence[ContentItem]:
    """Hang the image under the first statement. On a line of its own, OHIF calls it "not supported"."""
    image = hd.sr.ImageContentItem(
        standard.DCM.SourceOfMeasurement,
        source.header.SOPClassUID,
        source.header.SOPInstanceUID,
        source.frame,
        relationship_type="INFERRED FROM",
    )
    statements[0].ContentSequence = ContentSequence([image])
    return statements


def coded(name: Code, value: Code) -> ContentItem:
    return hd.sr.CodeContentItem(name, value, CONTAINS)


def number(name: Code, value: float, unit: Code) -> ContentItem:
    item = hd.sr.NumContentItem(name, value, unit, relationship_type=CONTAINS)
    item.MeasuredValueSequence[0].NumericValue = f"{value:.9g}"  # viewers show this text as it is
    return item


def comments(notes: Iterable[str]) -> list[ContentItem]:
    return [text(standard.DCM.Comment, note) for note in notes if printable(note)]


def text(name: Code, words: str) -> ContentItem:
    return hd.sr.TextContentItem(name, printable(words), CONTAINS)
