"""The scale that a photo has without a reviewer's help, as JSON by which the editor measures."""

from typing import Self

from pydantic import BaseModel

from burnnode.api import Scale


class OwnScale(BaseModel):
    """The fields of its `Scale`, if it has one; and `problem`, if its markers gave none."""

    aspect: float
    """A pixel's width over its height, which a scale line needs."""
    to_mm: list[list[float]] | None = None
    covariance: list[list[float]] | None = None
    source: str | None = None
    problem: str | None = None

    @classmethod
    def of(cls, scale: Scale | None, problem: str | None, aspect: float) -> Self:
        if scale is None:
            return cls(aspect=aspect, problem=problem)
        covariance = None if scale.covariance is None else scale.covariance.tolist()
        return cls(aspect=aspect, to_mm=scale.to_mm.tolist(), covariance=covariance, source=scale.source)
