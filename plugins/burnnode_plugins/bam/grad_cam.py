"""Section 2.2: where the last convolutional layer finds evidence for the predicted class."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

THRESHOLD = 0.2  # section 4


def grad_cam(last_layer: torch.Tensor, head: torch.nn.Module, side: int) -> NDArray[np.float32]:
    """A square map from 0 to 1, for one picture's activations of shape (channels, rows, columns)."""
    activations = last_layer.detach().requires_grad_()
    with torch.enable_grad():
        (gradients,) = torch.autograd.grad(head(activations[None]).max(), activations)
    importance = gradients.mean((1, 2), keepdim=True)  # equation 1
    heat = (importance * last_layer).sum(0).relu()  # equation 2
    return np.asarray(cv2.resize((heat / heat.max().clamp(min=1e-12)).cpu().numpy(), (side, side)))
