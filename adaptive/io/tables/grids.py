"""A file as rows of strings: delimited text, the sheets of a workbook, or Parquet.

pandas' readers are not used here. They take a stray quote without complaint, count records where
messages need lines, lose a cell's format (7 shown as 007), and unpack a file before it is sized.
"""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, Protocol

import orjson

from adaptive.data.errors import InputError
from adaptive.io.tables.frames import as_text
from adaptive.io.tables.opening import SAVE_AS, Room, blaming_damage
from adaptive.io.tables.spelling import composed, may_have_escapes, unescaped

Row = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells."""

DELIMITERS = ",;\t|"
_MAX_ROWS = 2**20  # the format's own
_PARQUET_SIGNATURE = b"PAR1"
_UNNAMED_INDEX = "__index_level_0__"  # pandas writes it last here, but first and unnamed in CSV
_BATCH_ROWS = 1024
_VALUE_BYTES = 4  # what a value takes in memory, though a run of them takes nothing on disk


class Grid(Protocol):
    """One way to see a file as rows: a sheet, or the text split at one delimiter."""

    @property
    def place(self) -> str:
        """The file, and the sheet if there is one, for messages."""

    @property
    def delimiter(self) -> str | None:
        """None in a workbook, where a cell cannot spill into the next."""

    def rows(self, strict: bool = True) -> Iterator[Row]:
        """Every row from the top. Only a strict pass checks the quoting."""


@dataclass(frozen=True)
class DelimitedText:
    place: str
    utf8: bytes = field(repr=False)
    delimiter: str
    is_composed: bool
    has_escapes: bool
    padded: bool = True  # spaces after a delimiter are no part of the cell

    def rows(self, strict: bool = True) -> Iterator[Row]:
        # The default of 128 KiB would refuse a table that carries the labelled documents.
        csv.field_size_limit(2**31 - 1)
        # A StringIO would copy the whole text for each pass, at four bytes a character.
        lines = io.TextIOWrapper(io.BytesIO(self.utf8), encoding="utf-8", newline="")
        reader = csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict
        )
        rows: Iterator[list[str]] = reader
        if self.has_escapes:
            rows = ([*map(unescaped, cells)] for cells in rows)
        if not self.is_composed:  # cell by cell, as a Greek question mark becomes a semicolon
            rows = ([*map(composed, cells)] for cells in rows)
        number = 1
        try:
            for cells in rows:
                yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.place}, row {number}: a quote opens a cell and is not closed at the "
                "cell's end. Close it, or put the whole cell in quotes and double each quote "
                'inside it ("").'
            ) from error


def text_grids(utf8: bytes, path: Path) -> list[Grid]:
    """The text split at each usual delimiter. The header decides which is right."""
    is_composed = utf8.isascii() or composed(text := utf8.decode()) == text
    has_escapes = may_have_escapes(utf8)
    return [DelimitedText(str(path), utf8, mark, is_composed, has_escapes) for mark in DELIMITERS]


@dataclass(frozen=True)
class Sheet:
    place: str
    sheet: Any
    room: Room
    delimiter: None = None

    def rows(self, strict: bool = True) -> Iterator[Row]:
        try:
            # Some programs record a wrong size, which would cut rows off.
            self.sheet.reset_dimensions()
            size = 0
            for number, cells in enumerate(self.sheet.iter_rows(), 1):
                if number > _MAX_ROWS:
                    raise InputError(
                        f"{self.place}: has more than a sheet's {_MAX_ROWS:,} rows. Use CSV."
                    )
                row = _texts(cells)
                self.room.check(size := size + len(row))  # a gap takes no room in the file
                yield number, row
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error type of its own for damaged parts
            raise InputError(f"{self.place}: is damaged. {SAVE_AS}") from error


def _texts(cells: tuple[Any, ...]) -> list[str]:
    """Up to the last value, as formatting alone can stretch a row to 16,384 cells."""
    filled = [cell for cell in cells if cell.value is not None]
    row = [""] * max((cell.column for cell in filled), default=0)
    for cell in filled:
        row[cell.column - 1] = _text(cell)
    return row


def _text(cell: Any) -> str:
    """The cell as the spreadsheet would write it to a CSV file."""
    value = cell.value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        # The format 000 shows the number 7 as the id 007.
        pattern = cell.number_format
        return str(int(value)).zfill(len(pattern) if set(pattern) == {"0"} else 0)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return composed(str(value).replace("_x000D_", "\r"))  # as Excel stores a carriage return


def sheet_grids(data: bytes, room: Room) -> list[Grid]:
    import openpyxl  # slow to import, and most files are text

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they concern styles, not values
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return [Sheet(f"{room.place}, sheet {s.title!r}", s, room) for s in book.worksheets]
    except Exception as error:
        raise InputError(
            f"{room.place}: is an archive but no readable workbook. {SAVE_AS}"
        ) from error


def is_parquet(data: bytes) -> bool:
    """A header may start with the same letters, but text has no NUL."""
    return data.startswith(_PARQUET_SIGNATURE) and b"\0" in data


@dataclass(frozen=True, eq=False)
class Parquet:
    place: str
    names: list[str]
    groups: list[Any] = field(repr=False)  # of rows, each an Arrow table
    delimiter: None = None

    def rows(self, strict: bool = True) -> Iterator[Row]:
        order = sorted(range(len(self.names)), key=lambda at: self.names[at] != _UNNAMED_INDEX)
        yield 1, [as_text(self.names[at].replace(_UNNAMED_INDEX, "")) for at in order]
        number = 1
        for group in self.groups:
            for batch in group.to_batches(_BATCH_ROWS):
                with _reading_parquet(self.place):
                    columns = [_column_texts(batch.column(at)) for at in order]
                for cells in zip(*columns, strict=True):
                    yield (number := number + 1), list(cells)


def parquet_grid(data: bytes, room: Room) -> Parquet:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{room.place}: is Parquet, which needs pyarrow: pip install 'adaptive-crowd[parquet]'"
        ) from None
    with _reading_parquet(room.place):
        about = pyarrow.parquet.read_metadata(pyarrow.BufferReader(data))
        places = range(about.num_row_groups)
        chunks = [about.row_group(g).column(c) for g in places for c in range(about.num_columns)]
        room.check(sum(chunk.total_uncompressed_size for chunk in chunks))
        room.check(sum(chunk.num_values for chunk in chunks) * _VALUE_BYTES)
        # A text that many rows share stays one text until its copies have been counted.
        shared = {c.path_in_schema for c in chunks if c.has_dictionary_page}
        shared -= {c.path_in_schema for c in chunks if "DELTA" in "".join(c.encodings)}
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), read_dictionary=[*shared])
        _check_prefixed(file, room)
        groups, size = [], 0
        for place in places:
            groups.append(group := file.read_row_group(place, use_threads=False))
            size += sum(_bytes(chunk) for column in group.columns for chunk in column.chunks)
            room.check(size)
        return Parquet(room.place, file.schema_arrow.names, groups)


def _check_prefixed(file: Any, room: Room) -> None:
    """A text stored as a change to the one before may be as long as its whole column is on disk."""
    size = 0
    for place in range(file.num_row_groups):
        group = file.metadata.row_group(place)
        for chunk in map(group.column, range(group.num_columns)):
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                rows = min(_BATCH_ROWS, room.most // max(1, chunk.total_uncompressed_size))
                for batch in file.iter_batches(rows, [place], [chunk.path_in_schema], False):
                    room.check(size := size + batch.nbytes)


def _bytes(array: Any) -> int:
    """With every shared text written out."""
    from pyarrow import compute, types

    kind = array.type
    if types.is_dictionary(kind) and not types.is_primitive(kind.value_type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths, min_count=0).as_py())
    if types.is_struct(kind):
        return sum(map(_bytes, array.flatten()))
    return _bytes(array.values) if types.is_nested(kind) else int(array.nbytes)


def _column_texts(array: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pyarrow.types.is_duration(array.type):  # as seconds, of which timedelta holds too few
        per_second = 1000 ** ("s", "ms", "us", "ns").index(array.type.unit)
        return [as_text(n and n / per_second) for n in array.cast("int64").to_pylist()]
    if pyarrow.types.is_float32(array.type):  # or 0.1 would become 0.10000000149
        array = array.cast("string").cast("float64")
    return [*map(_value_text, array.to_pylist())]  # times in nanoseconds come as pandas' own


def _value_text(value: Any) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    elif isinstance(value, timedelta):
        value = value.total_seconds()
    elif isinstance(value, list | dict):
        value = orjson.dumps(value, default=_value_text).decode()
    return as_text(value)


def _reading_parquet(place: str) -> AbstractContextManager[None]:
    from pyarrow import ArrowException

    return blaming_damage(place, "Parquet", (ArrowException, OSError, OverflowError, ValueError))
