"""Whether a frame is plainly no airway: clearly nearer to skin, a room or a document than to any endoscopy.

Being far from the graded images is not enough, as that would set the worst airways aside first. The
prototypes come from `python -m tests.benchmarks.airway_check`. A model adds some of its training images.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import median_abs_deviation

import burnnode as bn
from burnnode_plugins.inhalation import encoders, samples, views
from burnnode_plugins.inhalation.field import Field
from burnnode_plugins.neural import hardware

FOLDER = Path(__file__).parent / "prototypes"
REFERENCES = "airway.references"
LIMIT = 0.1  # of the lead, in cosine similarity
DEVIATIONS = 3  # above the median lead of a model's own training images
IMAGES_PER_GRADE = 10


class AirwayCheck:
    """With the references and the limit of `model`, if it has any.

    `grading` is the encoder that grades. If it is the check's own too, a frame is described only once.
    """

    def __init__(self, grading: encoders.Encoder, model: bn.Model | None) -> None:
        shipped = bn.Model.open(FOLDER, "inhalation")
        self.prototypes = shipped.arrays
        self.shares_encoder = grading.published == shipped.settings["backbone"]
        self.encoder = grading if self.shares_encoder else encoders.build(shipped.settings["backbone"])
        none = self.prototypes["airway.endoscopy"][:0]
        self.references = model.arrays.get(REFERENCES, none) if model else none
        self.limit: float = model.settings.get("airway_limit", LIMIT) if model else LIMIT

    def lead_of(self, field: Field, description: torch.Tensor) -> float:
        """The `lead` of an enhanced field. `description` is the grading encoder's."""
        described = description.detach().cpu().numpy() if self.shares_encoder else self._describe(field)
        return lead(self.prototypes, self.references, described)

    def learn(self, examples: Sequence[bn.Example], classes: NDArray) -> None:
        """Take some images of each grade as references, and raise the limit until their like passes."""
        chosen = [
            examples[part[0]]
            for members in (np.flatnonzero(classes == it) for it in np.unique(classes))
            for part in np.array_split(members, min(IMAGES_PER_GRADE, len(members)))
        ]
        described = np.array([self._describe(samples.enhanced(example)) for example in chosen], np.float16)
        patients = np.array([example.patient for example in chosen])
        leads = [
            lead(self.prototypes, [*self.references, *described[patients != patient]], one)
            for one, patient in zip(described, patients, strict=True)
        ]
        # Medians, since one stray picture among the training images must not disable the check.
        usual = np.median(leads) + DEVIATIONS * median_abs_deviation(leads, scale="normal")
        self.limit = max(self.limit, round(float(usual), 3))
        self.references = np.vstack([self.references, described])

    @torch.no_grad()
    def _describe(self, field: Field) -> NDArray:
        with hardware.fast_precision():
            return self.encoder([views.resized(field, self.encoder.side)])[0].float().cpu().numpy()


def lead(prototypes: Mapping[str, NDArray], references: Iterable[NDArray], description: NDArray) -> float:
    """The similarity to the nearest thing that is no airway, minus that to the nearest endoscopy."""
    scale = prototypes["airway.centre"], prototypes["airway.spread"]
    others, airways = (
        direction(np.vstack(known), *scale) @ direction(description, *scale)
        for known in ([prototypes["airway.others"]], [prototypes["airway.endoscopy"], *references])
    )
    return float(others.max() - airways.max())


def direction(descriptions: NDArray, centre: NDArray, spread: NDArray) -> NDArray:
    standard = (descriptions.astype(np.float32) - centre) / spread
    return standard / np.linalg.norm(standard, axis=-1, keepdims=True)
