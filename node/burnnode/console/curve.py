"""Where a healing curve's dots, line and ticks lie, in percent of its drawing's width and height."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from burnnode.outcome import Algorithm

MAX_DAY_STEPS = 7
MAX_AREA_STEPS = 4
MARGIN = 3  # keeps the first and the last dot off the edges


class Point(NamedTuple):
    day: datetime
    area_cm2: float
    reviewed: bool
    model: Algorithm


class Curve:
    def __init__(self, points: Sequence[Point]) -> None:
        """At least one, oldest first."""
        self.points = points
        self.first_day = points[0].day
        self.days = (points[-1].day - self.first_day).days
        day_step = math.ceil(self.days / MAX_DAY_STEPS) or 1
        self.day_ticks = [self.first_day + timedelta(days=it) for it in range(0, self.days + 1, day_step)]
        largest = max(it.area_cm2 for it in points) or 1
        area_step = _round_step(largest / MAX_AREA_STEPS)
        self.area_ticks = [area_step * index for index in range(math.ceil(largest / area_step) + 1)]

    @property
    def line(self) -> list[Point]:
        """One a day, as photos may overlap and are never summed: the last, a reviewed one first."""
        by_day = {it.day: it for it in sorted(self.points, key=lambda it: it.reviewed)}
        return [by_day[day] for day in sorted(by_day)]

    @property
    def model_changes(self) -> list[tuple[Point, Point]]:
        """Steps of the line that may be due to another model, and not to the wound."""
        return [(before, after) for before, after in pairwise(self.line) if before.model != after.model]

    def x(self, day: datetime) -> str:
        share = (day - self.first_day).days / self.days if self.days else 0.5
        return f"{MARGIN + share * (100 - 2 * MARGIN):.2f}%"

    def y(self, area_cm2: float) -> str:
        return f"{1 - area_cm2 / self.area_ticks[-1]:.2%}"


def _round_step(at_least: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= at_least)
