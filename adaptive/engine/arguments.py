"""Checks on what a caller hands a campaign, made before anything changes."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import filterfalse
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, InstanceOf, StrictFloat, StrictInt, StrictStr

from adaptive.data.arrays import Column, Floats, Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.settings import checked


def _by_position(given: Any) -> Any:
    """A column or an array as a list. A table can be iterated over too, but means no list."""
    if hasattr(given, "columns"):
        raise ValueError("a table")
    return given.tolist() if hasattr(given, "tolist") else given


_LISTED = BeforeValidator(_by_position)
_Names = Annotated[list[StrictStr], Field(fail_fast=True), _LISTED]
_Answer = StrictStr | StrictInt | StrictFloat | InstanceOf[Mapping[Any, Any]]
_Vote = Annotated[tuple[StrictStr, StrictStr, _Answer], _LISTED]
_Votes = Annotated[list[_Vote], Field(fail_fast=True), _LISTED]
_Seconds = Annotated[list[Annotated[StrictFloat, Field(ge=0)] | None], _LISTED]
_Shares = list[Annotated[StrictFloat, Field(ge=0, le=1)]]


@lru_cache(maxsize=64)
def _between(kind: type, least: float, most: float) -> Any:
    endless = True if most == math.inf else None
    return Annotated[kind, Field(strict=True, ge=least, le=most, allow_inf_nan=endless)]


def number(given: Any, name: str, least: float, most: float) -> float:
    wanted = f"a number from {least:g} to {most:g}"
    return float(checked(_between(float, least, most), given, name, wanted))


def whole_number(given: Any, name: str, least: int) -> int:
    wanted = f"a whole number from {least} to 2**53"
    return int(checked(_between(int, least, 2**53), given, name, wanted))


def time(given: Any) -> float:
    return float(checked(StrictFloat, given, "time", "a number of seconds"))


def text(given: Any, name: str) -> str:
    return str(checked(StrictStr, given, name, "text"))


def names(given: Any, what: str) -> list[str]:
    listed: list[str] = checked(_Names, given, f"Each {what}", "given as text, in a list")
    if len(set(listed)) < len(listed):
        raise InputError(f"A {what} is listed twice.")
    return listed


def encodable(ids: Iterable[str]) -> None:
    for name in filterfalse(str.isascii, ids):
        try:
            name.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"{name!r} holds half of a character (a lone surrogate), which a log cannot "
                "store. It was probably cut short, or read in the wrong encoding."
            ) from None


def label(name: Any, classes: list[str]) -> int:
    if not isinstance(name, str) or name not in classes:
        raise InputError(f"Unknown label {name!r}. {suggestion(str(name), classes)}")
    return classes.index(name)


def labels_by_task(given: Any, name: str) -> dict[str, Any]:
    if not hasattr(given, "items") or hasattr(given, "columns"):
        raise InputError(f"{name} must map ids to labels: a dict, or a Series indexed by id.")
    labels = dict(given.items())
    names(list(labels), f"id in {name}")
    return labels


def for_each_task(given: Any, name: str, count: int, kind: Any, wanted: str) -> list[Any]:
    """From one value for all the tasks, or a list with one for each."""
    listed = Annotated[list[kind] | kind, _LISTED]
    values = checked(listed, given, name, f"{wanted}, or a list with one for each task")
    if isinstance(values, list) and len(values) != count:
        raise InputError(f"{name} lists {len(values):,} values, but there are {count:,} tasks.")
    return values if isinstance(values, list) else [values] * count


def due_times(given: Any, count: int) -> Floats:
    times = for_each_task(given, "due", count, StrictFloat | None, "a number of seconds")
    return np.array([math.inf if time is None else time for time in times], float)


def priorities(given: Any, count: int) -> Ints:
    kind, wanted = _between(int, -(10**6), 10**6), "a whole number up to a million in size"
    return np.array(for_each_task(given, "priority", count, kind, wanted), int)


def votes(given: Any) -> list[tuple[str, str, Any]]:
    wanted = "a list of votes, each a task, a worker and a label as text"
    return list(checked(_Votes, given, "votes", wanted))


def seconds(given: Any, count: int) -> list[float | None]:
    if given is None:
        return [None] * count
    listed = list(checked(_Seconds, given, "seconds", "a list of numbers from 0, or of None"))
    if len(listed) != count:
        raise InputError(f"seconds must list one number for each of the {count:,} votes.")
    return listed


def features(given: Any, count: int, earlier: Column | None) -> Floats:
    try:
        rows = np.asarray(given, float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2 or len(rows) != count or not np.isfinite(rows).all():
        raise InputError("features needs one row of numbers for each task.")
    if earlier and rows.shape[1] != (width := earlier.values.shape[1]):
        raise InputError(f"features needs {width} columns, as earlier tasks have.")
    return rows


def probabilities(given: Mapping[Any, Any], classes: list[str]) -> Floats:
    """One row, from a model's probability for each class. Those that are left out have none."""
    row, columns = np.zeros((1, len(classes)), np.float32), [label(n, classes) for n in given]
    row[0, columns] = checked(_Shares, given.values(), "Probabilities", "from 0 to 1")
    if abs(row.sum() - 1) > 0.02:
        raise InputError(f"Probabilities must add up to 1, unlike {reprlib.repr(given)}.")
    return row
