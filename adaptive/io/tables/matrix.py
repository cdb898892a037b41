"""Columns of numbers, read in linear time and with no object kept for a cell."""

from array import array
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.tables.numbers import has_decimal_comma, number, with_thousands_point
from adaptive.io.tables.sizes import too_many
from adaptive.io.tables.spelling import shown
from adaptive.io.tables.table import Table

_LARGEST = {"f": 1e18, "d": 1e100}  # so that squares stay finite


class Matrix(NamedTuple):
    rows: Sequence[int]  # each one's number in the table
    keys: list[str]  # each one's cell in the key column
    values: Floats


def read_matrix(
    table: Table,
    columns: Sequence[int],
    advice: str,
    *,
    key: int | None = None,
    gaps: frozenset[str] = frozenset(),
    precision: Literal["f", "d"] = "f",
) -> Matrix:
    """Rows with nothing but `gaps` are left out. `advice` ends the error for a bad cell."""
    largest, comma = _LARGEST[precision], None
    rows, keys, values = array("q"), [], array(precision)
    for row, cells in table.rows([*columns, key]):
        name = cells.pop()
        if gaps.issuperset(cells):
            continue
        numbers = _plain(cells, comma, largest)
        if numbers is None:
            if comma is None and (comma := _has_decimal_commas(table, columns)):
                _refuse_points(table, columns, row, advice)
            numbers = [number(cell, bool(comma)) for cell in cells]
            for column, cell, value in zip(columns, cells, numbers, strict=True):
                if not abs(value) <= largest:
                    raise _unusable(table, row, column, cell, advice)
        values.fromlist(numbers)
        rows.append(row)
        keys.append(name)
        if len(values) > limits.MAX_FEATURE_CELLS:
            raise too_many(table.place, limits.MAX_FEATURE_CELLS, "feature values")
    matrix = np.frombuffer(values, precision).reshape(-1, len(columns))
    if table.delimiter == ";" and not comma:  # such a country puts points between thousands
        _refuse_thousands(table, columns, matrix)
    return Matrix(rows, keys, matrix)


def _plain(cells: list[str], comma: bool | None, largest: float) -> list[float] | None:
    """The quick way, for a row that `float` reads just as `number` would."""
    text = "".join(cells)
    if "_" in text or (comma and "." in text):
        return None
    try:
        numbers = [*map(float, [cell.replace(",", ".") for cell in cells] if comma else cells)]
    except ValueError:
        return None
    return numbers if sum(map(abs, numbers)) <= largest else None


def _has_decimal_commas(table: Table, columns: Sequence[int]) -> bool:
    cells = (cell for _, row in table.rows(columns) for cell in row if "," in cell)
    return any(map(has_decimal_comma, cells))


def _refuse_points(table: Table, columns: Sequence[int], end: int, advice: str) -> None:
    """The rows before the first decimal comma were read as if there were none."""
    for row, cells in table.rows(columns):
        if row >= end:
            return
        for column, cell in zip(columns, cells, strict=True):
            if "." in cell:
                raise _unusable(table, row, column, cell, advice)


def _unusable(table: Table, row: int, column: int, cell: str, advice: str) -> InputError:
    what = "a percentage" if cell.endswith("%") else "not a usable number"
    return InputError(
        f"{table.where(row)}: {table.header[column]!r} is {shown(cell)}, {what}. {advice}"
    )


def _refuse_thousands(table: Table, columns: Sequence[int], values: Floats) -> None:
    mostly_whole = 2 * (values == values.round()).sum(axis=0) > len(values)
    if suspects := [column for column, flag in zip(columns, mostly_whole, strict=True) if flag]:
        written = zip(*(cells for _, cells in table.rows(suspects)), strict=True)
        if doubtful := next(filter(None, map(with_thousands_point, written)), None):
            raise InputError(
                f"{table.place}: {shown(doubtful)} may have a point between thousands. Remove the "
                "point if so, else add a zero at the end."
            )
