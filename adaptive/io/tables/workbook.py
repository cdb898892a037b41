"""The sheets of an xlsx workbook, as rows of strings."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables.cells import SAVE_AS, Grid, Row
from adaptive.io.tables.sizes import Room
from adaptive.io.tables.spelling import composed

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
