"""From a name, or a user's import path, to a configured part.

A user's code is imported only where it is named, and never without saying so.
"""

import dataclasses
import importlib
import inspect
import multiprocessing
import os
import re
import sys
import tomllib
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, TypeVar

from adaptive.data.errors import InputError, PluginError, suggestion
from adaptive.data.settings import build, values_of

T = TypeVar("T")

_CALL = re.compile(r"\s*([\w.:-]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_BARE_WORD = re.compile(r"=\s*(?!(?:true|false|inf|nan)\b)([A-Za-z_][\w.:-]*)(?=\s*(?:,|$))")


def split_call(text: str) -> tuple[str, dict[str, Any]]:
    """`delta(threshold=4)` as its name and its settings."""
    match = _CALL.fullmatch(text)
    try:
        if match:
            arguments = _BARE_WORD.sub(r'="\1"', match[2] or "")
            return match[1], tomllib.loads(f"settings = {{{arguments}}}")["settings"]
    except (ValueError, RecursionError):
        pass
    raise InputError(f"Cannot read {text!r}. Write a name, or name(key=value, key=value).")


def make_part(
    base: type[T], built_in: Mapping[str, type[T]], name: str, values: Any, where: str
) -> T:
    role = base.__name__.lower()
    if ":" in name:
        cls = import_object(name)
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise PluginError(f"{name} must be a subclass of adaptive.{base.__name__}.")
    elif name.lower() in built_in:
        cls = built_in[name.lower()]
    else:
        raise InputError(f"Unknown {role} {name!r}. {suggestion(name, built_in)}")
    part: T = build(cls, values, where)
    if not dataclasses.is_dataclass(part):
        vars(part)["_given_settings"] = dict(values)
    return part


def describe(part: object, built_in: Mapping[str, type]) -> dict[str, Any]:
    """The name and settings from which `make_part` makes this part again.

    The settings are None for a user's own object, if there is no telling how it was made.
    """
    names = [name for name, cls in built_in.items() if cls is type(part)]
    given = vars(part).get("_given_settings", part if dataclasses.is_dataclass(part) else None)
    if given is None and not inspect.signature(type(part)).parameters:
        given = {}
    return {"name": names[0] if names else values_of(type(part)), "settings": values_of(given)}


class _CurrentFolder:
    """The last place to look for a plug-in, and for what the plug-in's own code imports.

    On `sys.path`, the folder would also answer every optional import of every library.
    """

    def __init__(self) -> None:
        self.modules: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        callers = (
            f.f_globals.get("__name__", "") for f, _ in traceback.walk_stack(sys._getframe(1))
        )
        packages = (caller.partition(".")[0] for caller in callers)
        importer = next((package for package in packages if package != "importlib"), "")
        if path is not None or self.modules.isdisjoint((name, importer)):
            return None
        if spec := PathFinder.find_spec(name, [os.getcwd()]):
            self.modules.add(name)
        return spec


_FOLDER = _CurrentFolder()
_announced: set[str] = set()


def import_object(path: str) -> Any:
    """What `package.module:Name` names."""
    module, _, name = path.partition(":")
    if not module.startswith("adaptive."):
        _FOLDER.modules.add(module.partition(".")[0])
        if _FOLDER not in sys.meta_path:
            sys.meta_path.append(_FOLDER)
        _announce(path)
    try:
        found: Any = importlib.import_module(module)
        for attribute in name.split("."):
            found = getattr(found, attribute)
    except Exception as error:
        raise PluginError(
            f"Cannot import {path!r}: {error}. Write it as module:Name, "
            "with the module in the current folder or installed."
        ) from error
    return found


def _announce(path: str) -> None:
    if path not in _announced and multiprocessing.parent_process() is None:
        _announced.add(path)
        with suppress(OSError):
            print(f"Importing the plug-in {path!r}, which runs its code.", file=sys.stderr)
