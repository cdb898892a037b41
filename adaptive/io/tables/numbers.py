"""Numbers as spreadsheets write them, and whole columns of them."""

import math
import re
import unicodedata
from array import array
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import shown
from adaptive.io.tables.table import TextTable

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_COMMA_OF_EITHER_KIND = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_THOUSANDS_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")
# With a space, two marks of one kind, or both kinds, the thousands are not in doubt.
_GROUPED = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[,. ])\d{3}(?P<more>(?:(?P=mark)\d{3})*))"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_CURRENCY = re.compile(r"[$€£¥₽₹]|USD|EUR|GBP")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_LARGEST = {"f": 1e18, "d": 1e100}  # so that squares stay finite


def has_decimal_comma(text: str) -> bool:
    """True for `0,125` and `1,5`, but not for `1,250`, which may be over a thousand."""
    return bool(_DECIMAL_COMMA.fullmatch(text)) and not _COMMA_OF_EITHER_KIND.fullmatch(text)


def with_thousands_point(texts: Collection[str]) -> str | None:
    """The `1.790` of a column that otherwise holds whole numbers: it may be 1790."""
    dotted = [text for text in texts if "." in text]
    if sum(map(str.isdigit, texts)) > len(dotted) and all(map(_THOUSANDS_POINT.fullmatch, dotted)):
        return next(iter(dotted), None)
    return None


def number(text: str, decimal_comma: bool = False) -> float:
    """NaN for anything else. `decimal_comma` says that other cells have settled what `,` means."""
    if not text.isascii():
        if not all(char.isdecimal() for char in text if char.isnumeric()):
            return math.nan  # 10² would fold to 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped["mark"] == " " or grouped["more"] or grouped["fraction"]):
        return float(f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['fraction'] or 0}")
    if "_" in text or (decimal_comma and "." in text):
        return math.nan
    if "," in text and (decimal_comma or has_decimal_comma(text)):
        text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return math.nan


def amount(text: str) -> float:
    return number(_CURRENCY.sub("", text).strip())


def duration(text: str) -> float:
    """A number, or hours:minutes:seconds."""
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    return number(text)


class Matrix(NamedTuple):
    rows: Sequence[int]  # each one's number in the table
    keys: list[str]  # each one's cell in the key column
    values: Floats


def read_matrix(
    table: TextTable,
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
        numbers = plain_numbers(cells, comma, largest)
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


def plain_numbers(
    cells: list[str], comma: bool | None = None, largest: float = _LARGEST["f"]
) -> list[float] | None:
    """The quick way, for a row that `float` reads just as `number` would."""
    text = "".join(cells)
    if "_" in text or (comma and "." in text):
        return None
    try:
        numbers = [*map(float, [cell.replace(",", ".") for cell in cells] if comma else cells)]
    except ValueError:
        return None
    return numbers if sum(map(abs, numbers)) <= largest else None


def _has_decimal_commas(table: TextTable, columns: Sequence[int]) -> bool:
    cells = (cell for _, row in table.rows(columns) for cell in row if "," in cell)
    return any(map(has_decimal_comma, cells))


def _refuse_points(table: TextTable, columns: Sequence[int], end: int, advice: str) -> None:
    """The rows before the first decimal comma were read as if there were none."""
    for row, cells in table.rows(columns):
        if row >= end:
            return
        for column, cell in zip(columns, cells, strict=True):
            if "." in cell:
                raise _unusable(table, row, column, cell, advice)


def _unusable(table: TextTable, row: int, column: int, cell: str, advice: str) -> InputError:
    what = "a percentage" if cell.endswith("%") else "not a usable number"
    return InputError(
        f"{table.where(row)}: {table.header[column]!r} is {shown(cell)}, {what}. {advice}"
    )


def _refuse_thousands(table: TextTable, columns: Sequence[int], values: Floats) -> None:
    mostly_whole = 2 * (values == values.round()).sum(axis=0) > len(values)
    if suspects := [column for column, flag in zip(columns, mostly_whole, strict=True) if flag]:
        written = zip(*(cells for _, cells in table.rows(suspects)), strict=True)
        if doubtful := next(filter(None, map(with_thousands_point, written)), None):
            raise InputError(
                f"{table.place}: {shown(doubtful)} may have a point between thousands. Remove the "
                "point if so, else add a zero at the end."
            )


def whole_count(text: str) -> int | None:
    """A number of things, with or without separators of thousands. None for any other text."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:[,.\s'\u2019]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    value = number(text, decimal_comma="," in text)
    return int(value) if value >= 0 and value.is_integer() else None
