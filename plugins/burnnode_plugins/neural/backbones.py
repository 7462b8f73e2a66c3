"""Pretrained timm networks, by name, from the local cache or else from the model hub."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import timm
import torch
from safetensors import SafetensorError

import burnnode as bn
from burnnode_plugins.neural import hardware

WEIGHTS_FILE = "model.safetensors"


def pretrained(name: str, checksum: str | None = None, **arguments: Any) -> Any:
    """The network with its published weights, on the device and in evaluation mode; or `bn.Unavailable`.

    Give the `checksum_of` the weights that a head was trained on, and other weights are refused.
    `arguments` go to `timm.create_model`.
    """
    path = weights_file(name)
    remedy = f"delete {path.resolve()} and run `burnnode models fetch`"
    if checksum and checksum_of(name) != checksum:
        raise bn.Unavailable(f"the weights of {name} are not those that this model was trained on; {remedy}")
    source = {"file": str(path), "custom_load": False}
    try:
        network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **arguments)
    except SafetensorError as error:
        raise bn.Unavailable(f"the weights of {name} are damaged ({error}); {remedy}") from error
    return network.to(hardware.device()).eval()


def checksum_of(name: str) -> str:
    with weights_file(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weights_file(name: str) -> Path:
    """Makes no outside call when the file is in the cache."""
    try:
        repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    except RuntimeError:  # timm knows the architecture but not the tag
        repository = None
    if not repository:
        raise bn.Unavailable(
            f"timm has no pretrained weights named {name!r}; expected a name such as resnet18.a1_in1k"
        )
    cached = huggingface_hub.try_to_load_from_cache(repository, WEIGHTS_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS_FILE))
    except Exception as error:  # the hub's client also lets through whatever its transport raises
        raise bn.Unavailable(
            f"the weights of {name} are not in {huggingface_hub.constants.HF_HUB_CACHE} and could not be "
            f"downloaded ({type(error).__name__}); run `burnnode models fetch` with internet access, "
            "or on another machine and copy that folder here"
        ) from error


def as_input(pictures: Sequence[bn.Pixels], network: Any) -> torch.Tensor:
    """Pictures of one size as a batch on the device, scaled as they were for the network's pretraining."""
    batch = torch.from_numpy(np.stack(pictures)).to(hardware.device()) / 255
    mean, deviation = (batch.new_tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    return ((batch - mean) / deviation).permute(0, 3, 1, 2)
