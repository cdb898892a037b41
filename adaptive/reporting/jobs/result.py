"""What all typed results share: their `summary` is made from their fields."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

# A field's metadata. Any other field is always in the summary, as null where it does not apply.
HIDDEN = {"summary": "never"}
IF_GIVEN = {"summary": "unless it is None"}
INLINE = {"summary": "as its own fields, unless it is None"}


class Result:
    """The base of a dataclass that a command prints with `--json`."""

    @property
    def summary(self) -> dict[str, Any]:
        """The figures as plain data, which the command prints with `--json`."""
        return _fields(self)


def as_data(value: Any) -> Any:
    """The same, with every dataclass and named tuple in it as a dict, and every path as text."""
    if is_dataclass(value):
        return value.summary if isinstance(value, Result) else _fields(value)
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(as_data, value)]
    if isinstance(value, Path):
        return str(value)
    return as_data(value._asdict()) if hasattr(value, "_asdict") else value


def _fields(value: Any) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for field in fields(value):
        item = getattr(value, field.name)
        if field.metadata == INLINE:
            data |= as_data(item) or {}
        elif not field.metadata or (field.metadata == IF_GIVEN and item is not None):
            data[field.name] = as_data(item)
    return data
