"""Finding analyzers through entry points. This runs plugins' code, so the serving process never does."""

import inspect
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from typing import Any, get_args

import pluggy
from pydantic import BaseModel, ValidationError

from burnnode.api import Analyzer, Declaration, Kind, Unavailable

GROUP = "burnnode"
NAME_PATTERN = r"[a-z][a-z0-9_-]{0,15}"  # a name doubles as an AE title


class _Hooks:
    @pluggy.HookspecMarker(GROUP)
    def burnnode_analyzers(self) -> list[type[Analyzer]]:
        """The analyzer classes that a plugin offers."""
        raise NotImplementedError


def plugin_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def analyzers_of(plugin: str) -> list[type[Analyzer]]:
    """Import one plugin, so that a broken one spoils no other. Raises whatever its import raises."""
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(_Hooks)
    manager.load_setuptools_entrypoints(GROUP, name=plugin)
    manager.check_pending()
    offers = manager.hook.burnnode_analyzers()
    if not all(isinstance(offer, Iterable) for offer in offers):
        raise Unavailable("`burnnode_analyzers` must return a list of classes, such as [Redness]")
    classes = [offered for offer in offers for offered in offer]
    if not classes:
        raise Unavailable("it offers no analyzer; give it a `burnnode_analyzers` function marked @hookimpl")
    for offered in classes:
        _check_declaration(offered)
    return classes


def find_analyzer(name: str) -> type[Analyzer]:
    """Import plugins into this process until one offers `name`. Raises `Unavailable`."""
    seen: list[str] = []
    for plugin in sorted(plugin_names(), key=lambda plugin: plugin != name.lower()):
        try:
            classes = analyzers_of(plugin)
        except Exception as error:
            if plugin == name.lower():
                raise Unavailable(f"{plugin} cannot be imported: {error}") from error
            continue
        for offered in classes:
            if offered.name == name.lower():
                return offered
            seen.append(offered.name)
    raise Unavailable(f"no analyzer is named {name!r}; installed are: {', '.join(sorted(seen))}")


def kind_for(analyzer: type[Analyzer]) -> Kind:
    """What an image that does not say so itself is taken to be."""
    return "photo" if "photo" in analyzer.accepts else "bronchoscopy"


def check_options[OptionsT: BaseModel](options_class: type[OptionsT], given: Mapping[str, Any]) -> OptionsT:
    """Raises `Unavailable`, naming each wrong option and the known ones."""
    try:
        return options_class.model_validate(given)
    except ValidationError as error:
        known = ", ".join(options_class.model_fields) or "none"
        problems = [
            f"unknown option {problem['loc'][0]!r} (known: {known})"
            if problem["type"] == "extra_forbidden"
            else f"option {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            for problem in error.errors()
        ]
        raise Unavailable("; ".join(problems)) from None


def start_analyzer(analyzer_class: type[Analyzer], options: Mapping[str, Any]) -> Analyzer:
    analyzer = analyzer_class(check_options(analyzer_class.Options, options))
    analyzer.load()
    return analyzer


def _check_declaration(offered: Any) -> None:
    if not (inspect.isclass(offered) and issubclass(offered, Analyzer)):
        raise Unavailable(f"it offers {offered!r}, which is not a subclass of burnnode.Analyzer")
    if not re.fullmatch(NAME_PATTERN, str(getattr(offered, "name", ""))):
        raise Unavailable(f"{offered.__name__} needs a `name` of up to 16 lower-case letters, digits, - or _")
    if not isinstance(getattr(offered, "version", None), str):
        raise Unavailable(f'{offered.__name__} needs a `version`, such as "1.0"')
    accepts = set(getattr(offered, "accepts", ()))
    if not accepts or not accepts <= set(get_args(Kind)):
        raise Unavailable(f"{offered.__name__} needs `accepts`, a set drawn from {get_args(Kind)}")
    if not isinstance(offered.declaration, Declaration):
        raise Unavailable(f"{offered.__name__}.declaration must be a burnnode.Declaration")
    if not (inspect.isclass(offered.Options) and issubclass(offered.Options, BaseModel)):
        raise Unavailable(f"{offered.__name__}.Options must be a subclass of burnnode.Options")
