"""Networks without their last layer: the paper's eight (section 2.2.4), and any of timm's."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import timm
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.inhalation import nclahe
from burnnode_plugins.inhalation.field import Field
from burnnode_plugins.inhalation.options import PAPER_NETWORKS
from burnnode_plugins.neural import backbones, hardware, weights

TIMM_NAMES = {
    "vgg16": "vgg16.tv_in1k",
    "vgg19": "vgg19.tv_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
}
TORCHVISION_NAMES = {"googlenet": "googlenet", "squeezenet": "squeezenet1_1"}
PLAIN_CONVOLUTIONS = {"cnn13": 3, "cnn25": 6}
HEAD = ("head.weight", "head.bias")
SIDE = 224
KERNELS = 32
VIT_BLOCKS = 4  # of a vision transformer that are read; early ones hold colour and texture


class Encoder(nn.Module, ABC):
    """Pictures of `side` squared in, an embedding of each out."""

    side = SIDE
    published: str | None = None  # the name of its weights, unless they are a model's own
    network: Any
    pretrained_cfg: dict[str, Any]

    def forward(self, fields: Sequence[Field]) -> Tensor:
        return self.pool(self.maps(fields), fields)

    def maps(self, fields: Sequence[Field]) -> Tensor:
        """Features of shape (fields, channels, rows, columns)."""
        return self._maps(backbones.as_input([nclahe.filled(field) for field in fields], self))

    def pool(self, maps: Tensor, fields: Sequence[Field]) -> Tensor:
        """The mean over the field alone, so that its shape does not matter."""
        inside = torch.from_numpy(np.stack([field.inside for field in fields]))[:, None].to(maps)
        shares = functional.adaptive_avg_pool2d(inside, maps.shape[2:])  # type: ignore[arg-type]
        return (maps * shares).sum((2, 3)) / shares.sum((2, 3)).clamp(min=1e-3)

    def checksum(self) -> str:
        digest = hashlib.sha256()
        for tensor in self.parameters():
            digest.update(tensor.detach().cpu().numpy().tobytes())
        return digest.hexdigest()

    @abstractmethod
    def _maps(self, batch: Tensor) -> Tensor: ...


def build(name: str, pretrained: bool = True) -> Encoder:
    """In evaluation mode. Raises `bn.Unavailable` for an unknown name, or for weights that cannot be had."""
    require_known(name)
    encoder: Encoder
    if name in PLAIN_CONVOLUTIONS:
        encoder = _Plain(PLAIN_CONVOLUTIONS[name])
    elif name in TORCHVISION_NAMES:
        encoder = _FromTorchvision(TORCHVISION_NAMES[name], pretrained)
    else:
        encoder = _FromTimm(TIMM_NAMES.get(name, name), pretrained)
    encoder.published = name if pretrained else None
    return encoder.to(hardware.device()).eval()


def of_model(model: bn.Model) -> Encoder:
    """Frozen. Raises `bn.Unavailable` unless it has the weights that the model's last layer learnt from."""
    name, arrays = model.settings["backbone"], own_arrays(model)
    encoder = build(name, pretrained=not arrays).requires_grad_(False)
    if arrays:
        weights.restore(encoder, arrays)
    elif encoder.checksum() != model.settings["backbone_checksum"]:
        raise bn.Unavailable(
            f"the weights of {name} are not those that this model was trained on; "
            "copy them from the machine that trained it, or train it again"
        )
    return encoder


def own_arrays(model: bn.Model) -> dict[str, Any]:
    """The encoder's weights, which a model holds only if it trained them."""
    return {name: array for name, array in model.arrays.items() if name.startswith("network.")}


def require_known(name: str) -> None:
    if name not in PAPER_NETWORKS and not timm.is_model(name):
        raise bn.Unavailable(f"no network is named {name!r}; expected {', '.join(PAPER_NETWORKS)} or timm's")


def canonical_name(name: str) -> str:
    """`ResNet-18`, as the paper writes it, is `resnet18`."""
    bare = "".join(filter(str.isalnum, name.lower()))
    return bare if bare in PAPER_NETWORKS else name.strip()


class _FromTimm(Encoder):
    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        arguments: dict[str, Any] = {"num_classes": 0}
        if "dinov2" in name:  # its own 518 pixels would cost six times as much
            arguments["img_size"] = SIDE
        self.network = (backbones.pretrained if pretrained else timm.create_model)(name, **arguments)
        self.pretrained_cfg = self.network.pretrained_cfg
        self.side = arguments.get("img_size", self.pretrained_cfg["input_size"][-1])

    def _maps(self, batch: Tensor) -> Tensor:
        if type(self.network) is timm.models.VisionTransformer:
            blocks = [
                math.ceil(len(self.network.blocks) * (n + 1) / VIT_BLOCKS) - 1 for n in range(VIT_BLOCKS)
            ]
            found: Any = self.network.forward_intermediates(batch, blocks, norm=True, intermediates_only=True)
            return torch.cat(found, dim=1)
        maps = self.network.forward_features(batch)
        if maps.ndim == 3:  # tokens, of which the first may stand for the whole picture
            grid = math.isqrt(maps.shape[1])
            return maps[:, -grid * grid :].mT.unflatten(2, (grid, grid))
        return maps.permute(0, 3, 1, 2) if getattr(self.network, "output_fmt", "") == "NHWC" else maps

    def pool(self, maps: Tensor, fields: Sequence[Field]) -> Tensor:
        if isinstance(self.network, timm.models.VGG):  # it keeps two fully connected layers before its last
            return self.network.forward_head(maps, pre_logits=True)
        return super().pool(maps, fields)


class _FromTorchvision(Encoder):
    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        is_googlenet = name == "googlenet"
        whole = torchvision.models.get_model(name, **({"init_weights": False} if is_googlenet else {}))
        if pretrained:
            published = torchvision.models.get_model_weights(name)["DEFAULT"]
            try:
                whole.load_state_dict(published.get_state_dict(progress=False, check_hash=True))
            except (OSError, RuntimeError) as error:
                raise bn.Unavailable(
                    f"the weights of {name} could not be downloaded ({type(error).__name__}); "
                    f"copy {published.url} into {torch.hub.get_dir()}/checkpoints, or choose another backbone"
                ) from error
        if is_googlenet:
            stages = [
                part for label, part in whole.named_children() if label.startswith(("conv", "max", "inc"))
            ]
            self.network = nn.Sequential(*stages)
            self.pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.5,) * 3}
        else:
            self.network, self.side = whole.features, 227
            self.pretrained_cfg = {
                "mean": timm.data.IMAGENET_DEFAULT_MEAN,
                "std": timm.data.IMAGENET_DEFAULT_STD,
            }

    def _maps(self, batch: Tensor) -> Tensor:
        return self.network(batch)


class _Plain(Encoder):
    """Figures 7 and 8. With the fully connected layer and the softmax, these are 13 and 25 layers."""

    def __init__(self, convolutions: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for channels in [3] + [KERNELS] * (convolutions - 1):
            layers += [nn.Conv2d(channels, KERNELS, 3, padding=1), nn.BatchNorm2d(KERNELS), nn.ReLU()]
            layers.append(nn.MaxPool2d(2))
        self.network = nn.Sequential(*layers[:-1])
        self.pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.25,) * 3}

    def _maps(self, batch: Tensor) -> Tensor:
        return self.network(batch)

    def pool(self, maps: Tensor, fields: Sequence[Field]) -> Tensor:
        return maps.flatten(1)
