"""Where a healing curve's dots, line and ticks lie in its drawing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Self

MAX_DAY_TICKS = 7
MAX_AREA_STEPS = 4


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    day: datetime
    area_cm2: float
    reviewed: bool


@dataclass(frozen=True)
class Curve:
    WIDTH: ClassVar = 900
    HEIGHT: ClassVar = 280
    LEFT: ClassVar = 64
    RIGHT: ClassVar = 860
    TOP: ClassVar = 32
    BOTTOM: ClassVar = 244

    dots: list[Dot]
    day_ticks: list[tuple[float, datetime]]
    area_ticks: list[tuple[float, float]]

    @classmethod
    def through(cls, readings: Sequence[tuple[datetime, float, bool]]) -> Self:
        """Each reading is a day, an area in cm2 and whether it was reviewed, oldest first."""
        first = readings[0][0]
        days = (readings[-1][0] - first).days
        largest = max(area for _, area, _ in readings) or 1
        step = _round_step(largest / MAX_AREA_STEPS)
        steps = math.ceil(largest / step)

        def x(day: datetime) -> float:
            share = (day - first).days / days if days else 0.5
            return round(cls.LEFT + 24 + share * (cls.RIGHT - cls.LEFT - 48), 1)

        def y(area: float) -> float:
            return round(cls.BOTTOM - area / (step * steps) * (cls.BOTTOM - cls.TOP), 1)

        ticks = [
            first + timedelta(days=it) for it in range(0, days + 1, math.ceil(days / MAX_DAY_TICKS) or 1)
        ]
        return cls(
            [Dot(x(day), y(area), day, area, reviewed) for day, area, reviewed in readings],
            [(x(day), day) for day in ticks],
            [(y(step * index), step * index) for index in range(steps + 1)],
        )

    @property
    def line(self) -> list[Dot]:
        """One dot a day, as photos may overlap and are never summed: the last, a reviewed one first."""
        days = {dot.day: dot for dot in sorted(self.dots, key=lambda dot: dot.reviewed)}
        return [days[day] for day in sorted(days)]


def _round_step(at_least: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= at_least)
