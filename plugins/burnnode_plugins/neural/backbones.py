"""Pretrained timm networks, by name, from the local cache or else from the model hub.

timm is imported only where it is needed, as that takes a second.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
from safetensors import SafetensorError

import burnnode as bn
from burnnode_plugins.neural import hardware

WEIGHTS_FILE = "model.safetensors"
MAX_WAIT_SECONDS = 86_400
# The hub's commit and the SHA-256 of its weights. Any other network comes from the main branch.
PINS = {
    "efficientnet_b0.ra_in1k": (
        "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
        "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
    ),
    "mobilenetv3_large_100.ra_in1k": (
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    ),
    "resnet18.a1_in1k": (
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "resnet50.a1_in1k": (
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
    "vgg16.tv_in1k": (
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
    "vit_small_patch14_dinov2.lvd142m": (
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


def pretrained(name: str, checksum: str | None = None, **arguments: Any) -> Any:
    """The network with its published weights, on the device and in evaluation mode; or `bn.Unavailable`.

    `checksum` goes to `opening`, and `arguments` to `timm.create_model`.
    """
    import timm

    with opening(name, checksum) as path:
        source = {"file": str(path), "custom_load": False}
        network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **arguments)
    return network.to(hardware.device()).eval()


@contextmanager
def opening(name: str, checksum: str | None) -> Iterator[Path]:
    """The file of published weights, to be read within the context; or `bn.Unavailable`.

    Give the `checksum_of` the weights that a head was trained on, and other weights are refused.
    """
    path = weights_file(name)
    remedy = f"delete {path.resolve()} and run `burnnode models fetch`"
    if checksum and _sha256(path) != checksum:
        raise bn.Unavailable(f"the weights of {name} are not those that this model was trained on; {remedy}")
    try:
        yield path
    except SafetensorError as error:
        raise bn.Unavailable(f"the weights of {name} are damaged ({error}); {remedy}") from error


def checksum_of(name: str) -> str:
    return _sha256(weights_file(name))


def weights_file(name: str) -> Path:
    """Makes no outside call when the file is in the cache."""
    repository = f"timm/{name}" if name in PINS else _repository(name)
    revision, checksum = PINS.get(repository.removeprefix("timm/"), ("main", None))
    if pinned := _cached(repository, revision):
        return pinned
    # A cache that was filled from the main branch may hold the same weights under another commit.
    if (latest := _cached(repository, "main")) and _sha256(latest) == checksum:
        return latest
    # A mirror's settings may ask for a wait of years, which overflows in the hub's transport.
    settings = huggingface_hub.constants
    settings.HF_HUB_ETAG_TIMEOUT = min(settings.HF_HUB_ETAG_TIMEOUT, MAX_WAIT_SECONDS)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS_FILE, revision=revision))
    except Exception as error:  # the hub's client also lets through whatever its transport raises
        raise bn.Unavailable(
            f"the weights of {name} are not in {settings.HF_HUB_CACHE} and could not be "
            f"downloaded ({type(error).__name__}); run `burnnode models fetch` with internet access, "
            "or on another machine and copy that folder here"
        ) from error


def as_input(pictures: Sequence[bn.Pixels], network: Any) -> torch.Tensor:
    """Pictures of one size as a batch on the device, scaled as they were for the network's pretraining."""
    batch = torch.from_numpy(np.stack(pictures)).to(hardware.device()) / 255
    mean, deviation = (batch.new_tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    return ((batch - mean) / deviation).permute(0, 3, 1, 2)


def _repository(name: str) -> str:
    import timm

    try:
        repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    except RuntimeError:  # timm knows the architecture but not the tag
        repository = None
    if not repository:
        raise bn.Unavailable(
            f"timm has no pretrained weights named {name!r}; expected a name such as resnet18.a1_in1k"
        )
    return str(repository)


def _cached(repository: str, revision: str) -> Path | None:
    found = huggingface_hub.try_to_load_from_cache(repository, WEIGHTS_FILE, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
