"""burnnode: a DICOM research node for burn photographs and bronchoscopy. Research use only."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burnnode.api import *  # noqa: F403
    from burnnode.batch.analyzed import Analyzed as Analyzed
    from burnnode.batch.loaded import Analysis as Analysis
    from burnnode.batch.loaded import LoadedAnalyzer as LoadedAnalyzer
    from burnnode.batch.loaded import load as load
    from burnnode.batch.run import analyze as analyze
else:
    # NumPy and pydantic load on first use, which keeps `burnnode --help` quick.
    _FOR_CALLERS = {
        "analyze": "run",
        "Analyzed": "analyzed",
        **dict.fromkeys(["load", "LoadedAnalyzer", "Analysis"], "loaded"),
    }

    def __dir__() -> list[str]:
        return [*import_module("burnnode.api").__all__, *_FOR_CALLERS]

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return __dir__()
        if name not in __dir__():
            raise AttributeError(f"module 'burnnode' has no attribute {name!r}")
        module = f"burnnode.batch.{_FOR_CALLERS[name]}" if name in _FOR_CALLERS else "burnnode.api"
        return getattr(import_module(module), name)
