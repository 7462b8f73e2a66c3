"""One frame judged and measured, before anything is drawn or written."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from burnnode.api import BURN, Image, Picture, Pixels, Result, Scale
from burnnode.burn.body_surface import Body
from burnnode.burn.cause import LABELS, subject_of
from burnnode.imaging.pixels import Frame
from burnnode.measure.marker.scale import scaled
from burnnode.outcome import FrameOutcome, Framing
from burnnode.results import measuring, overlay, wording
from burnnode.results.pictures import illustrate


@dataclass(frozen=True, eq=False)
class Judged:
    """No mask in `result` is empty. `photo` is the frame at the overlay's size."""

    result: Result
    outcome: FrameOutcome
    framing: Framing
    scale: Scale | None
    photo: Pixels

    def pictures(self, title: str, signature: str) -> list[Picture]:
        return illustrate(self.photo, self.result, self.outcome, self.scale, self.framing, title, signature)


def judge_frame(frame: Frame, judge: Callable[[Image], Result], framing: Framing, body: Body) -> Judged:
    """`judge` is given the image with its scale. What it raises is passed on."""
    image, scale_problem = scaled(frame.image)
    photo = overlay.fitted(image.pixels, aspect=frame.aspect)  # first, as a plugin may draw on them
    result = judge(image)
    subject = subject_of(framing.subject, [segment.label for segment in result.segments])
    framing = framing.model_copy(update={"subject": subject})
    review = framing.review
    zones = review.zones if review else []
    outcome = measuring.measured(result, frame.number, image.scale, body, scale_problem, zones)
    if review:
        outcome.notes[:0] = wording.review_notes(review)
        if subject == BURN and set(LABELS).isdisjoint(outcome.outlined):
            outcome.measurements.insert(len(outcome.outlined), measuring.no_burn(image.scale))
    if outcome.scale_source:
        photo = overlay.with_scale(photo, image)
    found = [segment for segment in result.segments if segment.label in outcome.outlined]
    return Judged(replace(result, segments=found), outcome, framing, image.scale, photo)
