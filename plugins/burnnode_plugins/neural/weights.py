"""A network's weights to and from the arrays of a `bn.Model`."""

from collections.abc import Mapping

import torch
from numpy.typing import NDArray

import burnnode as bn

HALF_RANGE = torch.finfo(torch.float16).max


def to_arrays(network: torch.nn.Module) -> dict[str, NDArray]:
    """In float16 wherever the values fit, which halves the file."""
    return {name: _compact(tensor).cpu().numpy() for name, tensor in network.state_dict().items()}


def restore(network: torch.nn.Module, arrays: Mapping[str, NDArray]) -> None:
    """Raises `bn.Unavailable` unless the arrays fill the whole network, so that no weight stays random."""
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise bn.Unavailable(
            "the model's weights do not fit this version's network; make it again with `burnnode train`"
        ) from error


def _compact(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.half() if tensor.is_floating_point() and tensor.abs().max() < HALF_RANGE else tensor
