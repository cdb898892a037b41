"""A header and the rows under it: what every reader of tables starts from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.votefiles.cells import Grid, Row, decode, read_bytes, text_grids, unfenced
from adaptive.votefiles.columns import Role, find_columns, header_key
from adaptive.votefiles.header import Header, find_header, top_rows
from adaptive.votefiles.workbook import ZIP_SIGNATURE, sheet_grids


class Table:
    """Rows are read lazily, so `warnings` and the counts of rows are final only after a pass."""

    def __init__(self, header: Header) -> None:
        self._found = header
        self.delimiter = header.grid.delimiter
        self.place = header.grid.place
        self.header = header.names
        self.header_row = header.row
        self.has_title = bool(header.above)
        self.warnings: list[str] = []
        self.repeated_headers = 0
        self.blank_rows = 0

    def where(self, row: int) -> str:
        return f"{self.place}, row {row}"

    def find(self, *roles: Role) -> list[int]:
        """Each role's column, or an error that lists the candidates."""
        return find_columns(self.header, roles, self.where(self._found.row))

    def optional(self, names: tuple[tuple[str, ...], ...]) -> int | None:
        """The first column with one of these headers."""
        return next(iter(Role("", names).candidates(self.header)), None)

    def rows(self, wanted: Sequence[int | None] | None = None) -> Iterator[Row]:
        """The trimmed cells in the `wanted` columns (default: all) of each non-empty row below
        the header. None stands for a column that the table lacks, and gives empty cells."""
        width = len(self.header)
        wanted = range(width) if wanted is None else wanted
        columns = [column for column in wanted if column is not None]
        gaps = [place for place, column in enumerate(wanted) if column is None]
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
                self._check_split(row)
                cells += [""] * (width - len(cells))
            picked = [cells[column].strip() for column in columns]
            if not any(picked) and not "".join(cells).strip():
                blanks += 1
                continue
            self.blank_rows = blanks  # those after the last row are only the file's end
            first_width = first_width or len(cells)
            if len(cells) > width and self.delimiter:
                self._check_surplus(row, columns, first_width)
            if picked[-1] in names and self._repeats_header(row):
                self.repeated_headers += 1
                continue
            for gap in gaps:
                picked.insert(gap, "")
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

    def _check_split(self, row: Row) -> None:
        """A spreadsheet that expects another delimiter saves a whole row as one quoted cell."""
        number, cells = row
        between = len(self.header) - 1
        if self.delimiter and len(cells) == 1 and cells[0].count(self.delimiter) >= between:
            raise InputError(
                f"{self.where(number)}: the whole row is in one quoted cell. Use the file as it "
                f"was exported, or split the row at {self.delimiter!r}."
            )

    def _check_surplus(self, row: Row, columns: Sequence[int], first_width: int) -> None:
        number, cells = row
        final = len(self.header) - 1
        # Even an empty surplus can mean that a stray delimiter pushed a value into a spare column.
        pushed = cells[final].strip() and final not in columns and len(cells) != first_width
        if pushed or "".join(cells[final + 1 :]).strip():
            raise InputError(
                f"{self.where(number)}: has {len(cells)} cells, but the header has {final + 1}. "
                f"Put quotes around any cell that contains {self.delimiter!r}, "
                "or give the extra column a name."
            )

    def _check_line_breaks(self, row: Row, columns: Sequence[int]) -> None:
        """Two stray quotes are valid CSV, and swallow the rows between them."""
        if self.delimiter is None:
            return
        number, cells = row
        for column, cell in enumerate(cells):
            breaks = sum(bool(line.strip()) for line in cell.splitlines()[1:])
            # Swallowed text holds a row's worth of delimiters for each line break.
            if not breaks or cell.count(self.delimiter) < breaks * max(*columns, column):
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


class TableFile:
    """A text file or a workbook, read once, in which to look for a header.

    Roles are the columns that a caller expects. They tell the header from a title, and pick the
    delimiter or the sheet. `Table.find` then insists on them.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        data = read_bytes(self.path)
        self.utf8: bytes | None = None
        if data.startswith(ZIP_SIGNATURE):
            self._grids = sheet_grids(data, self.path)
        else:
            self.utf8 = unfenced(decode(data, self.path)).encode()
            self._grids = text_grids(self.utf8, self.path)

    @cached_property
    def _tops(self) -> list[tuple[Grid, list[Row]]]:
        tops = [(grid, top) for grid in self._grids if (top := top_rows(grid))]
        # Bare delimiters are empty rows under one reading, and text under the others.
        if not tops or (self.utf8 is not None and len(tops) < len(self._grids)):
            raise InputError(f"{self.path}: is empty. It needs a header row with data below it.")
        return tops

    def has(self, roles: Sequence[Role]) -> bool:
        return any(find_header(*top, roles).roles_found == len(roles) for top in self._tops)

    def table(self, roles: Sequence[Role]) -> Table:
        headers = [find_header(*top, roles) for top in self._tops]
        # Unsplit, `task;id` and `INPUT:a;INPUT:b` also pass for one header each.
        best = max(headers, key=lambda header: (header.score, -header.row, header.width))
        fitting = [header.grid.place for header in headers if header.score == best.score]
        if best.roles_found == len(roles):
            fitting = [header.grid.place for header in headers if header.roles_found == len(roles)]
        if self.utf8 is None and len(fitting) > 1 and (best.roles_found or not roles):
            sheets = ", ".join(place.removeprefix(f"{self.path}, ") for place in fitting)
            raise InputError(
                f"{self.path}: several sheets hold such a table ({sheets}). "
                "Save the one that you want as a file of its own, or join them in one sheet."
            )
        return Table(best)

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


def read_table(path: str | Path, roles: Sequence[Role] = ()) -> Table:
    return TableFile(path).table(roles)
