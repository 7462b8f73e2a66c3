"""burnnode: a DICOM research node for burn photographs and bronchoscopy. Research use only."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burnnode.api import *  # noqa: F403
    from burnnode.batch.run import analyze as analyze
else:

    def __getattr__(name: str) -> Any:
        # NumPy and pydantic load on first use, which keeps `burnnode --help` quick.
        if name == "analyze":
            return import_module("burnnode.batch.run").analyze
        api = import_module("burnnode.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'burnnode' has no attribute {name!r}")
        return getattr(api, name)
