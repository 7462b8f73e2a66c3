"""The network behind every variant: a timm classifier of burn depth (section 2.1), with two more heads."""

from collections.abc import Sequence
from typing import Any, Self

import timm
import torch
from torch import nn

import burnnode as bn
from burnnode_plugins.bam.attention import SCALES, Attention
from burnnode_plugins.neural import backbones, hardware, weights

DROPOUT = 0.3
HIDDEN = 256


class Network(nn.Module):
    def __init__(self, backbone: Any, depths: int) -> None:
        super().__init__()
        if isinstance(backbone, timm.models.MobileNetV3):
            backbone.conv_head = nn.Identity()  # it follows the pooling, so it is part of the top layer
        self.backbone = backbone
        self.attention = Attention([scale["num_chs"] for scale in backbone.feature_info[-SCALES:]])
        self.presence = nn.Sequential(_Pool(), nn.Dropout(DROPOUT), nn.Linear(backbone.num_features, 1))
        self.depth = depth_head(backbone.num_features, depths)
        self.frozen: list[nn.Module] = []
        self.to(hardware.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def pretrained(cls, name: str, depths: int, **arguments: Any) -> Self:
        """A published backbone under new heads."""
        backbone = backbones.pretrained(name, num_classes=0, **arguments)
        if not isinstance(backbone, timm.models.EfficientNet | timm.models.MobileNetV3):
            raise bn.CannotTrain(f"bam cannot use {name}; expected one of timm's EfficientNets or MobileNets")
        return cls(backbone, depths)

    @classmethod
    def of(cls, model: bn.Model) -> Self:
        """The model holds the whole backbone, so nothing is downloaded."""
        backbone = timm.create_model(model.settings["backbone"], num_classes=0)
        network = cls(backbone, len(model.settings["depths"]))
        weights.restore(network, model.arrays)
        return network.eval()

    def as_input(self, pictures: Sequence[bn.Pixels]) -> torch.Tensor:
        return backbones.as_input(pictures, self.backbone)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """The last convolutional layer, for `depth` and `presence`; and the scales, for `attention`."""
        return self.backbone.forward_intermediates(pictures, indices=SCALES)

    def first_layer(self, pictures: torch.Tensor) -> torch.Tensor:
        """Activations at half the pictures' size."""
        return self.backbone.bn1(self.backbone.conv_stem(pictures))

    def freeze(self, *parts: nn.Module) -> None:
        """Keep their weights and their batch statistics as they are."""
        self.frozen += [part.requires_grad_(False) for part in parts]

    def freeze_batch_norm(self, part: nn.Module) -> None:
        """Its weights still learn, but its running means and variances do not change."""
        self.frozen += [layer for layer in part.modules() if isinstance(layer, nn.BatchNorm2d)]

    def freeze_depthwise_layers(self) -> None:
        """Their bfloat16 gradients would take half of the training time on a CPU.

        They keep their pretrained weights, and those with a stride run in float32.
        """
        for layer in self.backbone.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.weight.requires_grad:
                self.freeze(layer)
                if layer.stride != (1, 1):
                    layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
                    layer.forward = torch.autocast("cpu", enabled=False)(layer.forward)  # type: ignore[method-assign]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self.frozen:
            part.eval()
        return self


def depth_head(features: int, depths: int) -> nn.Module | None:
    if not depths:
        return None
    hidden = [nn.Dropout(DROPOUT), nn.Linear(features, HIDDEN), nn.ReLU()]
    return nn.Sequential(_Pool(), *hidden, nn.Dropout(DROPOUT), nn.Linear(HIDDEN, depths))


class _Pool(nn.Module):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features.mean((2, 3))
