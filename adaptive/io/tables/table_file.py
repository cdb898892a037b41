"""A file in which to look for a table."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from pathlib import Path

from adaptive.data.errors import InputError
from adaptive.io.tables.columns import Role
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.grids import (
    Grid,
    Row,
    Sheet,
    is_parquet,
    parquet_grid,
    sheet_grids,
    text_grids,
)
from adaptive.io.tables.json_rows import JSON_START, JsonGrid, documents
from adaptive.io.tables.opening import ZIP_SIGNATURES, Room, decode, read_bytes, unfenced, unpacked
from adaptive.io.tables.table import TextTable, find_header, top_rows


class TableFile:
    """A text file, a workbook or a frame, read once, in which to look for a header.

    Roles are the columns that a caller expects. They tell the header from a title, and pick the
    delimiter or the sheet. `TextTable.find` then insists on them.
    """

    def __init__(
        self, source: Source, encoding: str | None = None, held: tuple[bytes, Room] | None = None
    ) -> None:
        """`held` has the file's bytes, if they have been read, and what they may unpack to."""
        self.place = str(source)
        self.warnings: list[str] = []
        self.utf8: bytes | None = None
        self.json: JsonGrid | None = None
        self._grids: Sequence[Grid]
        if isinstance(source, Frame):
            self._grids = [source]
            return
        path = Path(source)
        data, room = held or (data := read_bytes(path), Room(str(path), len(data)))
        data = unpacked(data, room)
        if data.startswith(ZIP_SIGNATURES):
            self._grids = sheet_grids(data, room)
        elif is_parquet(data):
            self._grids = [grid := parquet_grid(data, room)]
            room.take(sum(group.nbytes for group in grid.groups))
        else:
            # Decoding would hold three copies of a large table of numbers, and change nothing.
            if not data.isascii() or any(sign in data for sign in (b"\0", b"\x1b", b"```")):
                text, self.warnings = decode(data, path, encoding=encoding)
                data = unfenced(text).encode()
            self.utf8 = data
            self._grids = text_grids(self.utf8, path)
        if self.utf8 is not None and JSON_START.match(self.utf8):
            self.json = JsonGrid(self.place, documents(self.utf8.decode(), self.place))
            self._grids = [self.json]

    def sheets(self) -> dict[str, "TableFile"]:
        """Each sheet that is shown and not empty, by its name, as a file of its own."""
        found = {}
        for grid in self._grids:
            if isinstance(grid, Sheet) and grid.sheet.sheet_state == "visible" and top_rows(grid):
                own = found[grid.sheet.title] = copy(self)
                own.place, own._grids = grid.place, [grid]
                vars(own).pop("_tops", None)
        return found

    @property
    def is_empty(self) -> bool:
        return not any(map(top_rows, self._grids))

    @cached_property
    def _tops(self) -> list[tuple[Grid, list[Row]]]:
        tops = [(grid, top) for grid in self._grids if (top := top_rows(grid))]
        # Bare delimiters are empty rows under one reading, and text under the others.
        if not tops or (self.utf8 is not None and len(tops) < len(self._grids)):
            raise InputError(f"{self.place}: is empty. It needs a header row with data below it.")
        return [(grid, top[:1]) for grid, top in tops] if self.json else tops

    def has(self, roles: Sequence[Role]) -> bool:
        return any(find_header(*top, roles).roles_found == len(roles) for top in self._tops)

    def table(self, roles: Sequence[Role]) -> TextTable:
        headers = [find_header(*top, roles) for top in self._tops]
        # Unsplit, `task;id` and `INPUT:a;INPUT:b` also pass for one header each.
        best = max(headers, key=lambda header: (header.score, -header.row, header.width))
        fitting = [header.grid.place for header in headers if header.score == best.score]
        if best.roles_found == len(roles):
            fitting = [header.grid.place for header in headers if header.roles_found == len(roles)]
        if self.utf8 is None and len(fitting) > 1 and (best.roles_found or not roles):
            sheets = ", ".join(place[place.rindex(", sheet ") + 2 :] for place in fitting)
            raise InputError(
                f"{self.place}: several sheets hold such a table ({sheets}). "
                "Save the one that you want as a file of its own, or join them in one sheet."
            )
        return TextTable(best)

    def has_among_columns(self, role: Role) -> bool:
        """Whether a header names the role beside other columns, and most rows below split too."""
        for grid, top in self._tops:
            header = find_header(grid, top, [role])
            split = [len(cells) > 1 for row, cells in top if row > header.row]
            if header.roles_found and header.width > 1 and 2 * sum(split) > len(split):
                return True
        return False

    def lone_column(self) -> list[Row] | None:
        """The non-empty rows of a file with one column, or None if it has more."""
        if self.utf8 is None and len(self._tops) > 1:
            return None
        tops = [(grid, top) for grid, top in self._tops if grid.delimiter != "|"]
        # Text ids may hold a delimiter, but hardly all of them.
        if any(all(sum(map(bool, cells)) > 1 for _, cells in top[-5:]) for _, top in tops):
            return None
        # A spreadsheet may end each row in its delimiter.
        grid, _ = max(tops, key=lambda pair: all(not cells[-1] for _, cells in pair[1][-5:]))
        rows = [
            (row, [cell.strip() for cell in cells if cell.strip()]) for row, cells in grid.rows()
        ]
        if any(len(cells) > 1 for _, top in tops for _, cells in top[:1] if all(cells)):
            return None
        return None if any(len(cells) > 1 for _, cells in rows) else [row for row in rows if row[1]]


def read_table(path: Source, roles: Sequence[Role] = (), encoding: str | None = None) -> TextTable:
    """The table in a file or a frame, under the header that names most of the `roles`."""
    file = TableFile(path, encoding)
    table = file.table(roles)
    table.file_warnings = file.warnings
    return table
