"""Which pictures a result gives, and what their captions say."""

from burnnode.api import Finding, Measurement, Picture, Pixels, Result, Scale
from burnnode.burn.depths import NO_ZONE_AREA, ZONES
from burnnode.dicom.provenance import printable
from burnnode.measure.shapes import PIXELS
from burnnode.outcome import FrameOutcome, Framing
from burnnode.results import overlay
from burnnode.results.wording import finding_value, nothing_found, quantity, scale_used


def illustrate(
    photo: Pixels,
    result: Result,
    outcome: FrameOutcome,
    scale: Scale | None,
    framing: Framing,
    title: str,
    signature: str,
) -> list[Picture]:
    """The overlay, then the heat map, then the analyzer's own pictures. No mask in `result` is empty."""
    # Each segment's area comes first among the measurements; in its colour, it is also the legend.
    legend: list[overlay.Ink] = [
        ZONES.get(label, it) for label, it in overlay.colours(result.segments).items()
    ]
    areas = len(legend) + sum(it.name == NO_ZONE_AREA for it in outcome.measurements)
    legend += [overlay.TEXT_COLOUR] * (len(outcome.measurements) - len(legend))
    lines = list(zip(map(_measurement, outcome.measurements), legend, strict=True))
    sentences = [*nothing_found(outcome, framing), *(_finding(it, framing) for it in outcome.findings)]
    lines[areas:areas] = [(words, overlay.TEXT_COLOUR) for words in sentences]
    colours = {scale_used(scale): overlay.SCALE_COLOUR} if scale else {}
    lines += [(printable(note), colours.get(note, overlay.TEXT_COLOUR)) for note in outcome.notes]
    heading = (printable(title), overlay.TEXT_COLOUR)
    drawn = overlay.captioned(overlay.with_segments(photo, result.segments), [heading, *lines], signature)

    others = [(picture.label, overlay.fitted(picture.pixels)) for picture in result.pictures]
    if result.heat_map is not None:
        others.insert(0, ("Heat map", overlay.with_heat(photo, result.heat_map)))
    return [Picture("Overlay", drawn)] + [
        Picture(label, overlay.captioned(pixels, [heading, (label, overlay.TEXT_COLOUR)], signature))
        for label, pixels in others
    ]


def _measurement(measurement: Measurement) -> str:
    return f"{measurement.name}: {quantity(measurement)}" + (
        " (no scale)" if measurement.unit == PIXELS else ""
    )


def _finding(finding: Finding, framing: Framing) -> str:
    score = finding.scores.get(finding.value)
    return f"{finding.name}: {finding_value(finding, framing)}" + (
        "" if score is None else f" (score {score:.2f})"
    )
