"""Tables of features: by task, or as the nameless examples of a learning scenario."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_DIMENSIONS
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import TASK_NAMES, TRUTH_NAMES, Role
from adaptive.io.tables.frames import Data, Frame, Source, as_source, as_text
from adaptive.io.tables.numbers import Matrix, number, read_matrix
from adaptive.io.tables.spelling import is_total, listed, shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.side_table import Job, SideTable, side_table, task_role
from adaptive.io.tasks.task_values import ByTask, one_row_each
from adaptive.io.tasks.vectors import from_lists, from_npy, is_npy, vector_columns

_INDEX = "Unnamed: 0"  # what pandas calls the row numbers that it wrote itself
_NO_FEATURE = Role("id or label", (TASK_NAMES[0], TRUTH_NAMES, ("id", _INDEX, "label")))
_AS_NUMBERS = "Write it as 1250 or 0.05, with one decimal mark throughout, or "


def features_source(given: Data, options: ReadOptions) -> Source:
    """A path, a DataFrame, or a mapping from task to vector. Numbers stay in arrays."""
    if isinstance(given, np.ndarray):
        raise InputError("features: an array has no ids. Give dict(zip(ids, rows)) instead.")
    if isinstance(given, str | os.PathLike) and is_npy(str(given)):
        return from_npy(str(given), options)
    by_task = hasattr(given, "items") and not hasattr(given, "columns")
    if not by_task or (isinstance(given, Mapping) and _has_column_of_ids(given, options)):
        return as_source(given, "features", keep_numbers=True)
    try:
        rows = np.array([vector for _, vector in given.items()], np.float32)
    except (TypeError, ValueError):
        rows = np.empty(0, np.float32)
    if rows.ndim != 2:
        raise InputError("features must map each task to a list of numbers, all of one length.")
    header = ["task", *map(str, range(rows.shape[1]))]
    return Frame("features", header, [[task for task, _ in given.items()], *rows.T])


def _has_column_of_ids(given: Mapping[Any, Any], options: ReadOptions) -> bool:
    """Under the key `task`, fractions are the vector of a task of that name."""
    for at in task_role(options).candidates([*map(str, given)])[:1]:
        cells = np.asarray([*given.values()][at])
        return cells.dtype.kind != "f" or bool((cells % 1 == 0).all())
    return False


def read_features(
    source: Source,
    options: ReadOptions,
    job: Job = Job(),  # noqa: B008
) -> tuple[ByTask, list[str]]:
    """Each task's features, and warnings. A task whose cells are all empty has none."""
    table = side_table(source, options, job=job)
    (key,) = table.find(task_role(options))
    columns = [at for at, name in enumerate(table.header) if name not in ("", _INDEX) and at != key]
    if vector := vector_columns(table, columns):
        if unused := [table.header[at] for at in sorted({*columns} - {*vector})]:
            note = f"only its lists of numbers are features, and not {listed(unused)}"
            table.file_warnings = [*table.file_warnings, f"{table.place}: {note}."]
        if len(columns := vector) == 1:
            return one_row_each(table, from_lists(table, key, vector[0], options), "features")
    if not columns:
        raise InputError(f"{table.place}: has no features. Add columns of numbers beside the ids.")
    _refuse_labels(table, columns, "Remove that column.")
    _refuse_unnamed(table)
    matrix = _from_arrays(source, table, key, columns) or read_matrix(
        table, columns, f"{_AS_NUMBERS}remove the column.", key=key, gaps=options.markers | {""}
    )
    return one_row_each(table, matrix, "features")


def _from_arrays(source: Source, table: SideTable, key: int, columns: list[int]) -> Matrix | None:
    """None unless a frame's cells are all usable numbers, which need not become text first."""
    if not isinstance(source, Frame) or table.id_parts:
        return None
    own = [source.index] * (len(table.header) - len(source.header)) + source.columns
    arrays = [own[column] for column in columns]
    if not all(isinstance(cells, np.ndarray) and (abs(cells) < 1e18).all() for cells in arrays):
        return None
    keys = [as_text(task).strip() for task in own[key]]
    return Matrix(range(2, len(keys) + 2), keys, np.stack(arrays, axis=1, dtype=np.float32))


def read_examples(path: Path, wanted: Sequence[str] | None, encoding: str | None = None) -> Floats:
    """The `wanted` columns, or all, of a table with no ids."""
    # A few names are enough to tell the header from a title.
    table = read_table(path, [_feature(name) for name in (wanted or ())[:3]], encoding)
    if _is_data(table.header) and (table.has_title or not _counts_up(table.header)):
        raise InputError(
            f"{table.where(table.header_row)}: starts with numbers. Add a first row that names "
            "the columns, and write decimals with a point."
        )
    if wanted:
        columns = [_column(table, name) for name in wanted]
    else:
        columns = [column for column, name in enumerate(table.header) if name]
        _refuse_labels(table, columns, "Name the feature columns in learning.columns.")
        _refuse_unnamed(table)
    if len(columns) > MAX_DIMENSIONS:
        raise InputError(f"{path}: pick at most {MAX_DIMENSIONS:,} with learning.columns.")
    for row, (first,) in [*table.rows([0])][-1:]:
        if is_total(first):
            raise InputError(f"{table.where(row)}: looks like a row of totals. Remove it.")
    advice = f"{_AS_NUMBERS}name the feature columns in learning.columns."
    rows = read_matrix(table, columns, advice, precision="d").values
    if len(rows) < 2:
        raise InputError(f"{path}: needs at least two rows of numbers below its header.")
    return rows


def _refuse_labels(table: TextTable, columns: Sequence[int], fix: str) -> None:
    for name in (table.header[column] for column in columns):
        if _NO_FEATURE.candidates([name]):
            raise InputError(
                f"{table.place}: {shown(name)} looks like an id or a label, not a feature. {fix}"
            )


def _refuse_unnamed(table: TextTable) -> None:
    """A first column without a name is a data frame's index."""
    unnamed = [at for at, name in enumerate(table.written_header) if at and not name]
    for row, cells in table.rows(unnamed) if unnamed else ():
        if filled := [at for at, cell in zip(unnamed, cells, strict=True) if cell]:
            raise InputError(
                f"{table.where(row)}: column {filled[0] + 1} has a value but no name. Name it."
            )


def _feature(name: str) -> Role:
    return Role("feature", (), chosen=name)


def _column(table: TextTable, name: str) -> int:
    found = _feature(name).candidates(table.header)
    if len(found) > 1:
        raise InputError(f"{table.place}: has several columns {name!r}. Rename all but one.")
    if not found:
        raise InputError(f"{table.place}: has no column {name!r}. {suggestion(name, table.header)}")
    return found[0]


def _is_data(header: list[str]) -> bool:
    return all(np.isfinite(number(name, "," in name)) for name in header if name)


def _counts_up(header: list[str]) -> bool:
    """A data frame numbers the columns that have no names."""
    names = [name for name in header if name]
    return any(names == [str(first + n) for n in range(len(names))] for first in (0, 1))
