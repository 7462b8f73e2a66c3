"""Where networks run, and at what precision."""

from functools import cache

import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bfloat16() -> bool:
    """Only in hardware: emulated bfloat16 is several times slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fast_precision() -> torch.autocast:
    """A context for forward passes. Call `.float()` on their results, because NumPy has no bfloat16."""
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16())
