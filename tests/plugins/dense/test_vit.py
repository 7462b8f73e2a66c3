import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from burnnode_plugins.dense import vit
from burnnode_plugins.dense.encoder import BACKBONE, BLOCKS
from burnnode_plugins.neural import backbones

GRID = 6


@pytest.fixture(scope="module")
def timms(backbone):
    sizes = {"img_size": GRID * vit.PATCH, "dynamic_img_size": True}
    return backbones.pretrained(BACKBONE, num_classes=0, weight_init="skip", **sizes).cpu()


@pytest.mark.parametrize(("patches", "fused"), [((GRID, GRID), True), ((4, 9), True), ((8, 5), False)])
@torch.no_grad()
def test_features_are_those_of_timms_network(timms, patches, fused):
    own = vit.VisionTransformer(load_file(backbones.weights_file(BACKBONE)), GRID, fused)
    pictures = torch.randn(2, 3, *(vit.PATCH * it for it in patches), generator=torch.manual_seed(0))
    _, expected = timms.forward_intermediates(
        pictures, indices=BLOCKS, norm=True, return_prefix_tokens=True, output_fmt="NLC"
    )
    expected = [torch.cat([summary, rest], 1) for rest, summary in expected]
    torch.testing.assert_close(own(pictures, BLOCKS), expected, atol=1e-3, rtol=0)
    assert own.pretrained_cfg.items() <= timms.pretrained_cfg.items()


def test_dense_loads_without_timm(backbone):
    program = "import burnnode, sys; burnnode.load('dense'); sys.exit('timm' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
