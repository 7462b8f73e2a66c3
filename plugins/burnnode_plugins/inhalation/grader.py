"""A trained model at work: the scores of one frame, and where the network finds the injury."""

import cv2
import numpy as np
import torch

import burnnode as bn
from burnnode_plugins.inhalation import encoders, views
from burnnode_plugins.inhalation.field import Field
from burnnode_plugins.neural import hardware, weights

ATTENTION_COLOUR = np.array([0, 255, 220], np.float32)  # which no airway has
ATTENTION_OPACITY = 0.55


class Grader:
    def __init__(self, model: bn.Model) -> None:
        settings, arrays = model.settings, dict(model.arrays)
        self.grades = settings["grades"]
        self.weight, self.bias = (
            torch.tensor(arrays.pop(name), device=hardware.device()) for name in ("head.weight", "head.bias")
        )
        self.encoder = encoders.build(settings["backbone"], pretrained=not arrays).requires_grad_(False)
        if arrays:
            weights.restore(self.encoder, arrays)
        elif self.encoder.checksum() != settings["backbone_checksum"]:
            raise bn.Unavailable(
                f"the weights of {settings['backbone']} are not those that this model was trained on; "
                "copy them from the machine that trained it, or train it again"
            )

    def __call__(self, field: Field, shown: Field) -> tuple[dict[str, float], bn.Pixels]:
        """Each grade's score, and the attention painted on `shown`, which has the field's shape."""
        view = views.resized(field, self.encoder.side)
        with hardware.fast_precision():
            maps = self.encoder.maps([view]).float().requires_grad_()
        [logits] = self.encoder.pool(maps, [view]) @ self.weight.T + self.bias
        # The best grade's own logit would say little of a middle grade, which lies between two others.
        [slopes] = torch.autograd.grad(logits[-1] - logits[0], maps)
        centred = maps.detach() - maps.detach().mean((2, 3), keepdim=True)
        attention = (slopes * centred).sum(1)[0].relu().cpu().numpy()
        scores = dict(zip(self.grades, logits.detach().softmax(0).tolist(), strict=True))
        return scores, _painted(shown, attention / max(attention.max(), 1e-12))


def _painted(field: Field, attention: np.ndarray) -> bn.Pixels:
    spread = cv2.resize(attention, field.inside.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    opacity = (ATTENTION_OPACITY * spread * field.inside)[..., None]
    return (field.pixels + opacity * (ATTENTION_COLOUR - field.pixels)).astype(np.uint8)
