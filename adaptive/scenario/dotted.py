"""Dotted keys, such as `tasks.count`, set on the tables of a scenario."""

import copy
from collections.abc import Mapping
from typing import Any

from adaptive.data.errors import InputError, suggestion
from adaptive.scenario.world import PIECE_KEYS, VISIT_KEYS

# Setting one of a pair replaces the other.
ALTERNATIVES = {"votes_per_task": "money", "money": "votes_per_task"}


def with_keys(original: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with these values. A number in a key is a place in a list of tables, from 0."""
    changed = copy.deepcopy(dict(original))
    for key, value in changes.items():
        *path, last = key.split(".")
        if path[:1] == ["pools"] and len(path) > 1:
            pools = changed.setdefault("pools", {"crowd": {}})
            if isinstance(pools, dict) and path[1] not in pools:
                raise InputError(f"{key}: there is no such pool. {suggestion(path[1], pools)}")
        table: Any = changed
        for depth, part in enumerate(path, 1):
            table = table.get(part) if isinstance(table, _Places) else table.setdefault(part, {})
            if isinstance(table, list) and depth < len(path):
                table = _Places((str(place), item) for place, item in enumerate(table))
            if not isinstance(table, dict):
                fault = "is not there" if table is None else "is a value and has no keys"
                whole = ".".join(path[: depth - (table is None)] or path)
                raise InputError(f"{key}: {part} {fault}. Set {whole} whole.")
        if path in (["budget"], ["compare"]):
            table.pop(ALTERNATIVES.get(last, ""), None)
        for other in _displaced(path, last, value, table):
            if ".".join([*path, other]) not in changes:
                table.pop(other, None)
        table[last] = copy.deepcopy(value)
    return changed


class _Places(dict[str, Any]):
    """A list's items by their places, to which none can be added."""


def _displaced(path: list[str], key: str, value: Any, table: Mapping[str, Any]) -> tuple[str, ...]:
    """The keys beside this one that it leaves without a meaning. `--set` cannot remove them."""
    if value is None:
        return ()
    if len(path) == 2 and path[0] == "pools":
        return {"wage": VISIT_KEYS + PIECE_KEYS, "shifts": VISIT_KEYS}.get(key, ())
    if path != ["tasks"]:
        return ()
    if key == "arrival_file":
        return ("count", "arrival", "per_hour", "profile", "burst_size")
    if key == "arrival" and value != "file":
        return ("arrival_file", "per_hour", "profile") if value == "at-once" else ("arrival_file",)
    starts_stream = key in ("per_hour", "profile") and table.get("arrival") == "at-once"
    return ("arrival", "burst_size") if starts_stream else ()
