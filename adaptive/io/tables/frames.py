"""A DataFrame, a mapping or a list as a table, so that it is read just as a file is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from adaptive.data.errors import InputError
from adaptive.io.tables.spelling import composed

Data: TypeAlias = Any  # what a caller gives: a path, a DataFrame, a Series, a mapping or a list


@dataclass(frozen=True, eq=False)
class Frame:
    place: str  # the argument's name, which messages give where they would a file's
    header: list[str]
    columns: list[Any]  # each a list, or an array of numbers
    delimiter: None = None
    index: list[Any] | None = None  # a DataFrame's, if it has no name. It may hold the ids

    def __str__(self) -> str:
        return self.place

    def rows(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        yield 1, list(self.header)
        for number, values in enumerate(zip(*self.columns, strict=True), 2):
            yield number, list(map(as_text, values))


Source = str | os.PathLike[str] | Frame


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value) or value == ""
    except TypeError:  # pandas' NA refuses to be true or false
        return True
    except ValueError:  # an array
        return False


def as_text(value: Any) -> str:
    if is_missing(value):
        return ""
    # One gap turns a column of whole numbers into floats.
    whole = isinstance(value, float) and value.is_integer()
    return composed(str(int(value) if whole else value))


def as_source(given: Data, name: str, *, keep_numbers: bool = False) -> Source:
    """A mapping or a Series goes from task to label, and a list holds tasks."""
    if isinstance(given, Frame):
        return given
    if isinstance(given, str | os.PathLike):
        return str(given)
    columns: list[tuple[Any, Any]]
    unnamed = None
    if hasattr(given, "columns"):
        index = getattr(given, "index", None)
        if index is not None and all(n and n not in given.columns for n in index.names):
            given = given.reset_index()
        elif index is not None and [*index.names] == [None]:
            unnamed = index.tolist()
        columns = [*given.items()] if index is not None else [(n, given[n]) for n in given.columns]
    elif hasattr(given, "items"):
        columns = list(given.items())
        if not (isinstance(given, Mapping) and columns and all(map(_is_list, given.values()))):
            columns = [("task", [k for k, _ in columns]), ("label", [v for _, v in columns])]
    elif _is_list(given):
        columns = [("task", given)]
    else:
        raise InputError(f"{name} must be a file's path or a DataFrame, not {repr(given)[:80]}.")
    values = [_values(cells, keep_numbers) for _, cells in columns]
    if len(set(map(len, values))) > 1:
        raise InputError(f"{name}: its columns have different lengths.")
    return Frame(name, [str(title) for title, _ in columns], values, index=unnamed)


def optional_source(given: Data, name: str) -> Source | None:
    return None if given is None else as_source(given, name)


def _values(cells: Any, keep_numbers: bool) -> Any:
    """As a list, a number takes eight times the memory."""
    if not keep_numbers:
        return cells.tolist() if hasattr(cells, "tolist") else [*cells]
    if isinstance(getattr(cells, "dtype", None), np.dtype) and cells.dtype.kind in "biuf":
        return np.asarray(cells)
    # As text, a long array in a cell would lose its middle.
    return [
        cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in _values(cells, False)
    ]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
