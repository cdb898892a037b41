"""Importing a user's code: only what is named, and never without saying so."""

import importlib
import multiprocessing
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from adaptive.data.errors import PluginError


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
