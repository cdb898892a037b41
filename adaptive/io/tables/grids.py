"""A file as rows of strings: delimited text, or the sheets of a workbook."""

import csv
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import Any, Protocol

from adaptive.data.errors import InputError
from adaptive.io.tables.opening import SAVE_AS, Room
from adaptive.io.tables.spelling import composed, may_have_escapes, unescaped

Row = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells."""

DELIMITERS = ",;\t|"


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
        number = 1
        try:
            for raw in reader:
                cells = list(map(unescaped, raw)) if self.has_escapes else raw
                # Cell by cell, as composing turns a Greek question mark into a semicolon.
                yield number, cells if self.is_composed else list(map(composed, cells))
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


_MAX_ROWS = 2**20  # the format's own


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
