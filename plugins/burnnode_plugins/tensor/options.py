"""What `--option` and `[analyzers.tensor]` can set."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

import burnnode as bn

Source = Literal["tucker", "cielab", "pca", "ica"]


class TensorOptions(bn.Options):
    variant: Literal["ours", "paper"] = "ours"
    """The improved method, or the method as printed."""
    model: Path | None = None
    """A folder made by `burnnode train tensor`, in place of the shipped model."""
    source: Source = "tucker"
    """What texture is taken from: the colour tensors, or one of the paper's three comparisons."""
    rank: PositiveInt | None = None
    """Tucker components kept in each mode. By default the paper keeps all."""
    fill_holes: bool = False
    """Count whatever a burn encloses as burn."""
