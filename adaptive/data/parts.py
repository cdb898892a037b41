"""From a name, or a user's import path, to a configured part."""

import dataclasses
import inspect
import re
import tomllib
from collections.abc import Mapping
from typing import Any, TypeVar

from adaptive.data.errors import InputError, PluginError, suggestion
from adaptive.data.plug_ins import import_object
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
