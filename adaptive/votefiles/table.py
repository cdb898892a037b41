"""A header and the rows under it: what every reader of tables starts from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.votefiles.cells import Row, read_bytes, text_grids
from adaptive.votefiles.columns import Role, find_columns, header_key
from adaptive.votefiles.header import Header, find_header
from adaptive.votefiles.workbook import ZIP_SIGNATURE, sheet_grids


class Table:
    """Rows are read lazily, so `warnings` and the counts of rows are final only after a pass."""

    def __init__(self, header: Header) -> None:
        self._found = header
        self._delimiter = header.grid.delimiter
        self.place = header.grid.place
        self.header = header.names
        self.warnings: list[str] = []
        self.repeated_headers = 0
        self.blank_rows = 0

    def where(self, row: int) -> str:
        return f"{self.place}, row {row}"

    def find(self, *roles: Role) -> list[int]:
        """Each role's column, or an error that lists the candidates."""
        return find_columns(self.header, roles, self.where(self._found.row))

    def rows(self, columns: Sequence[int] | None = None) -> Iterator[Row]:
        """The trimmed cells in `columns` (default: all) of each non-empty row below the header."""
        width = len(self.header)
        columns = range(width) if columns is None else columns
        self.warnings, self.repeated_headers, self.blank_rows = [], 0, 0
        self._check_above(columns)
        names = {form for name in self.header if name for form in _cases(name)}
        first_width = blanks = 0
        top = self._found.row
        last: Row = (top, [])
        for row in self._found.grid.rows():
            number, cells = row
            if number <= top:
                continue
            if number > last[0] + 1:  # the row before took several lines
                self._check_line_breaks(last, columns)
            last = row
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            picked = [cells[column].strip() for column in columns]
            if not any(picked) and not "".join(cells).strip():
                blanks += 1
                continue
            self.blank_rows = blanks  # those after the last row are only the file's end
            first_width = first_width or len(cells)
            if len(cells) > width and self._delimiter:
                self._check_surplus(row, columns, first_width)
            if picked[-1] in names and self._repeats_header(row):
                self.repeated_headers += 1
                continue
            yield number, picked
        self._check_line_breaks(last, columns)

    def _check_above(self, columns: Sequence[int]) -> None:
        full = [
            number
            for number, cells in self._found.above
            if len(cells) > max(columns) and all(cells[column] for column in columns)
        ]
        if full:
            self.warnings.append(
                f"{self.where(full[0])}: rows above the header in row {self._found.row} were "
                "skipped as a title. If they are data, move the header to the top."
            )

    def _check_surplus(self, row: Row, columns: Sequence[int], first_width: int) -> None:
        number, cells = row
        final = len(self.header) - 1
        # Even an empty surplus can mean that a stray delimiter pushed a value into a spare column.
        pushed = cells[final].strip() and final not in columns and len(cells) != first_width
        if pushed or "".join(cells[final + 1 :]).strip():
            raise InputError(
                f"{self.where(number)}: has {len(cells)} cells, but the header has {final + 1}. "
                f"Put quotes around any cell that contains {self._delimiter!r}, "
                "or give the extra column a name."
            )

    def _check_line_breaks(self, row: Row, columns: Sequence[int]) -> None:
        """Two stray quotes are valid CSV, and swallow the rows between them."""
        if self._delimiter is None:
            return
        number, cells = row
        for column, cell in enumerate(cells):
            breaks = sum(bool(line.strip()) for line in cell.splitlines()[1:])
            # Swallowed text holds a row's worth of delimiters for each line break.
            if not breaks or cell.count(self._delimiter) < breaks * max(*columns, column):
                continue
            message = (
                f"{self.where(number)}: a quoted cell runs over {breaks + 1} lines that look "
                "like rows. If a quote was left unclosed there, close or remove it."
            )
            if column in columns:
                raise InputError(f"{message} Otherwise save the table as .xlsx.")
            if len(self.warnings) < 5:
                self.warnings.append(message)

    def _repeats_header(self, row: Row) -> bool:
        """Files that were joined end to end keep their headers."""
        number, cells = row
        keys = [header_key(cell) for cell in cells if cell.strip()]
        own = [header_key(name) for name in self.header if name]
        if keys != own and sorted(keys) == sorted(own):
            raise InputError(
                f"{self.where(number)}: the header comes again with its columns in another "
                "order. Put the columns in one order throughout."
            )
        return keys == own


def _cases(name: str) -> set[str]:
    return {name, name.lower(), name.upper(), name.title()}


def read_table(path: str | Path, roles: Sequence[Role] = ()) -> Table:
    """Open a text table or a workbook.

    `roles` are the columns that the caller expects. They tell the header from a title, and pick
    the delimiter or the sheet. `Table.find` then insists on them.
    """
    path = Path(path)
    data = read_bytes(path)
    is_workbook = data.startswith(ZIP_SIGNATURE)
    grids = sheet_grids(data, path) if is_workbook else text_grids(data, path)
    headers = [header for grid in grids if (header := find_header(grid, roles))]
    # Bare delimiters are empty rows under one reading, and text under the others.
    if not headers or (not is_workbook and len(headers) < len(grids)):
        raise InputError(f"{path}: is empty. It needs a header row with data below it.")
    if is_workbook:
        fitting = [header.grid.place for header in headers if header.roles_found == len(roles)]
        if len(fitting) > 1:
            sheets = ", ".join(place.removeprefix(f"{path}, ") for place in fitting)
            raise InputError(
                f"{path}: several sheets hold such a table ({sheets}). "
                "Save the one that you want as a file of its own, or join them in one sheet."
            )
    return Table(max(headers, key=lambda header: header.score))
