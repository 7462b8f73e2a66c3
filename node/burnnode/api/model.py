"""A model folder: `model.json` and `weights.safetensors`. Nothing in it can run code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from burnnode.api.analyzer import Unavailable
from burnnode.api.result import MAX_NAME_LENGTH, require_name

FORMAT = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True, eq=False)
class Model:
    """What training learnt: `settings` are JSON values, `arrays` the weights.

    `burnnode train` fills in the rest, which the checksum leaves out. `name` is what results show; a
    model that was opened always has one. `learnt_from` holds a digest of each training image's pixels.
    """

    analyzer: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    name: str = ""
    learnt_from: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if self.name != "":
            require_name(self.name, "a model's name")

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the settings and weights."""
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype} {array.shape}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {name: np.require(array, requirements="C") for name, array in self.arrays.items()}
        (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
        description = {
            "format": FORMAT,
            "name": self.name,
            "analyzer": self.analyzer,
            "checksum": self.checksum,
            "settings": self.settings,
            "learnt_from": " ".join(sorted(self.learnt_from)),
        }
        (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def open(cls, folder: Path, analyzer: str) -> Self:
        """Raises `Unavailable` unless the folder holds a whole model for that analyzer."""
        remedy = f"make one with `burnnode train {analyzer} --data MANIFEST --out DIR`"
        try:
            description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
            if description["format"] > FORMAT:
                raise Unavailable(
                    f"the model in {folder} has format {description['format']}, "
                    f"and this burnnode reads up to {FORMAT}; upgrade burnnode"
                )
            arrays = safetensors.numpy.load_file(folder / WEIGHTS_FILE)
            name = description.get("name") or name_after(folder)
            learnt_from = frozenset(str.split(description.get("learnt_from", "")))
            model = cls(description["analyzer"], description["settings"], arrays, name, learnt_from)
            intact = model.checksum == description["checksum"]
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise Unavailable(f"{folder} holds no readable model ({error}); {remedy}") from error
        if model.analyzer != analyzer:
            raise Unavailable(f"the model in {folder} is for {model.analyzer}, not {analyzer}; {remedy}")
        if not intact:
            raise Unavailable(
                f"the model in {folder} does not match its checksum; copy it again, or {remedy}"
            )
        return model


def name_after(folder: Path) -> str:
    """The folder's own name, without its path, as far as it fits into a result."""
    letters = (it if it.isprintable() and it != "\\" else " " for it in folder.resolve().name)
    return "".join(letters).encode()[:MAX_NAME_LENGTH].decode(errors="ignore").strip() or "unnamed"
