"""Inference on one frame: the score of each grade, and an attention map."""

import cv2
import numpy as np
import torch

import burnnode as bn
from burnnode_plugins.inhalation import encoders, views
from burnnode_plugins.inhalation.airway_check import AirwayCheck
from burnnode_plugins.inhalation.field import Field
from burnnode_plugins.inhalation.grading import NoAirway
from burnnode_plugins.neural import hardware

ATTENTION_COLOUR = np.array([0, 255, 220], np.float32)  # which no airway has
ATTENTION_OPACITY = 0.55


class Grader:
    def __init__(self, model: bn.Model, check_airway: bool) -> None:
        self.grades = model.settings["grades"]
        self.weight, self.bias = (
            torch.tensor(model.arrays[name], device=hardware.device()) for name in encoders.HEAD
        )
        self.encoder = encoders.of_model(model)
        self.check = AirwayCheck(self.encoder, model) if check_airway else None

    def __call__(self, field: Field, shown: Field) -> tuple[dict[str, float], bn.Pixels]:
        """Each grade's score, and the attention painted on `shown`, which has the field's shape.

        Raises `NoAirway`.
        """
        view = views.resized(field, self.encoder.side)
        with hardware.fast_precision():
            maps = self.encoder.maps([view]).float().requires_grad_()
        [embedding] = self.encoder.pool(maps, [view])
        if self.check and (margin := self.check.margin_of(field, embedding)) > self.check.limit:
            raise NoAirway(margin)
        logits = embedding @ self.weight.T + self.bias
        # The best grade's own logit would say little of a middle grade, which lies between two others.
        [gradients] = torch.autograd.grad(logits[-1] - logits[0], maps)
        centred = maps.detach() - maps.detach().mean((2, 3), keepdim=True)
        attention = (gradients * centred).sum(1)[0].relu().cpu().numpy()
        scores = dict(zip(self.grades, logits.detach().softmax(0).tolist(), strict=True))
        return scores, _painted(shown, attention / max(attention.max(), 1e-12))


def _painted(field: Field, attention: np.ndarray) -> bn.Pixels:
    spread = cv2.resize(attention, field.inside.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    opacity = (ATTENTION_OPACITY * spread * field.inside)[..., None]
    return (field.pixels + opacity * (ATTENTION_COLOUR - field.pixels)).astype(np.uint8)
