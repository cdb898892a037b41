"""Checks on what a caller hands a campaign, made before anything changes."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from itertools import filterfalse, repeat
from numbers import Real
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Growing
from adaptive.data.errors import InputError, suggestion
from adaptive.data.settings import plain


def names(given: Any, what: str) -> list[str]:
    """By position, whatever the index of a pandas column says."""
    listed = _listed(given)
    if listed is None or not all(map(isinstance, listed, repeat(str))):
        raise InputError(f"Give a list with each {what} as text.")
    if len(set(listed)) < len(listed):
        raise InputError(f"A {what} is listed twice.")
    return listed


def text(given: Any, what: str) -> str:
    if not isinstance(given, str):
        raise InputError(f"{what} must be text, not {given!r}.")
    return given


def encodable(ids: Iterable[str]) -> None:
    for name in filterfalse(str.isascii, ids):
        try:
            name.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"{name!r} holds half of a character (a lone surrogate), which a log cannot "
                "store. It was probably cut short, or read in the wrong encoding."
            ) from None


def number(given: Any, name: str, least: float, most: float) -> float:
    value = plain(given)
    if type(value) not in (int, float) or not least <= value <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {given!r}.")
    return float(value)


def time(given: Any) -> float:
    if not (isinstance(given, float | int | np.floating | np.integer) and math.isfinite(given)):
        raise InputError(f"time must be a number of seconds, not {given!r}.")
    return float(given)


def label(name: Any, classes: list[str]) -> int:
    if not isinstance(name, str) or name not in classes:
        raise InputError(f"Unknown label {name!r}. {suggestion(str(name), classes)}")
    return classes.index(name)


def labels_by_task(given: Any, name: str) -> dict[str, str]:
    if not hasattr(given, "items") or hasattr(given, "columns"):
        raise InputError(f"{name} must map ids to labels: a dict, or a Series indexed by id.")
    labels = dict(given.items())
    names(list(labels), f"id in {name}")
    return labels


def votes(given: Any) -> list[tuple[str, str, Any]]:
    rows = _listed(given)
    return [_vote(row) for row in ([None] if rows is None else rows)]


def seconds(given: Any, count: int) -> list[float | None]:
    if given is None:
        return [None] * count
    listed = _listed(given)
    if listed is None or len(listed) != count:
        raise InputError(f"seconds must list one number for each of the {count:,} votes.")
    for value in listed:
        if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise InputError(f"seconds must be numbers from 0, or None, not {value!r}.")
    return [None if value is None else float(value) for value in listed]


def features(given: Any, count: int, earlier: Growing | None) -> Floats:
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
    row = np.zeros((1, len(classes)), np.float32)
    for name, value in given.items():
        row[0, label(name, classes)] = (
            value if isinstance(value, Real) and 0 <= float(value) <= 1 else np.nan
        )
    if not abs(row.sum() - 1) <= 0.02:
        raise InputError(
            f"Probabilities lie from 0 to 1 and add up to 1, unlike {reprlib.repr(given)}."
        )
    return row


def whole_number(given: Any, name: str, least: int) -> int:
    number = plain(given)
    if type(number) is not int or not least <= number <= 2**53:
        raise InputError(f"{name} must be a whole number from {least} to 2**53, not {given!r}.")
    return number


def _listed(given: Any) -> list[Any] | None:
    """None for text, tables and dicts, which can be iterated over but do not mean a list."""
    if isinstance(given, str | bytes | Mapping) or hasattr(given, "columns"):
        return None
    if not isinstance(given := given.tolist() if hasattr(given, "tolist") else given, Iterable):
        return None
    return list(given)


def _vote(row: Any) -> tuple[str, str, Any]:
    match _listed(row):
        case [str(task), str(worker), str() | Mapping() as label]:
            return task, worker, label
    found = "" if row is None else f" This is not one: {reprlib.repr(row)}."
    raise InputError(f"Give a list of votes, each a task, a worker and a label as text.{found}")
