"""The scale that a photo has without a reviewer's help, as JSON by which the editor measures."""

from typing import Self

from pydantic import BaseModel

from burnnode.api import Scale


class OwnScale(BaseModel):
    """The fields of its `Scale`, if it has one; and `problem`, if its markers gave none."""

    to_mm: list[list[float]] | None = None
    covariance: list[list[float]] | None = None
    source: str | None = None
    problem: str | None = None

    @classmethod
    def of(cls, scale: Scale | None, problem: str | None) -> Self:
        if scale is None:
            return cls(problem=problem)
        covariance = None if scale.covariance is None else scale.covariance.tolist()
        return cls(to_mm=scale.to_mm.tolist(), covariance=covariance, source=scale.source)
