"""Whether a frame is clearly no airway: much nearer to skin, a room or a document than to any endoscopy.

Distance from the training images alone would not do, since it would reject the worst injuries first. The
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
LIMIT = 0.1  # of the margin, in cosine similarity
DEVIATIONS = 3  # above the median margin of a model's own training images
IMAGES_PER_GRADE = 10


class AirwayCheck:
    """With the references and the limit of `model`, if it has any.

    `grading` is the encoder that grades. If it is the check's own too, a frame is embedded only once.
    """

    def __init__(self, grading: encoders.Encoder, model: bn.Model | None) -> None:
        shipped = bn.Model.open(FOLDER, "inhalation")
        self.prototypes = shipped.arrays
        self.shares_encoder = grading.published == shipped.settings["backbone"]
        self.encoder = grading if self.shares_encoder else encoders.build(shipped.settings["backbone"])
        none = self.prototypes["airway.endoscopy"][:0]
        self.references = model.arrays.get(REFERENCES, none) if model else none
        self.limit: float = model.settings.get("airway_limit", LIMIT) if model else LIMIT

    def margin_of(self, field: Field, embedding: torch.Tensor) -> float:
        """The `margin` of an enhanced field. `embedding` is the grading encoder's."""
        embedded = embedding.detach().cpu().numpy() if self.shares_encoder else self._embed(field)
        return margin(self.prototypes, self.references, embedded)

    def learn(self, examples: Sequence[bn.Example], classes: NDArray) -> None:
        """Take some images of each grade as references, and raise the limit until similar images pass."""
        chosen = [
            examples[int(part[0])]
            for members in (np.flatnonzero(classes == it) for it in np.unique(classes))
            for part in np.array_split(members, min(IMAGES_PER_GRADE, len(members)))
        ]
        embedded = np.array([self._embed(samples.enhanced(example)) for example in chosen], np.float16)
        patients = np.array([example.patient for example in chosen])
        margins = [
            margin(self.prototypes, [*self.references, *embedded[patients != patient]], one)
            for one, patient in zip(embedded, patients, strict=True)
        ]
        # Medians, since one stray picture among the training images must not disable the check.
        usual = np.median(margins) + DEVIATIONS * median_abs_deviation(margins, scale="normal")
        self.limit = max(self.limit, round(float(usual), 3))
        self.references = np.vstack([self.references, embedded])

    @torch.no_grad()
    def _embed(self, field: Field) -> NDArray:
        with hardware.fast_precision():
            return self.encoder([views.resized(field, self.encoder.side)])[0].float().cpu().numpy()


def margin(prototypes: Mapping[str, NDArray], references: Iterable[NDArray], embedding: NDArray) -> float:
    """The similarity to the nearest thing that is no airway, minus that to the nearest endoscopy."""
    scale = prototypes["airway.centre"], prototypes["airway.spread"]
    others, airways = (
        unit_vectors(np.vstack(known), *scale) @ unit_vectors(embedding, *scale)
        for known in ([prototypes["airway.others"]], [prototypes["airway.endoscopy"], *references])
    )
    return float(others.max() - airways.max())


def unit_vectors(embeddings: NDArray, centre: NDArray, spread: NDArray) -> NDArray:
    standard = (embeddings.astype(np.float32) - centre) / spread
    return standard / np.linalg.norm(standard, axis=-1, keepdims=True)
