import torch

import burnnode as bn
from burnnode_plugins.neural import tissue_maps


def test_a_binary_mask_accepts_either_skin_or_background():
    target = torch.zeros(1, len(bn.Tissue), 2, 2)
    target[:, bn.Tissue.NOT_BURN] = 1
    background, skin, burn = (
        tissue_maps.loss(logits.expand(1, 3, 2, 2), target) for logits in 20 * torch.eye(3)[..., None, None]
    )
    assert background == skin < 0.01 < burn
