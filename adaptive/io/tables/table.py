"""A header and the rows under it: what every reader of tables starts from."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import eq, itemgetter, methodcaller

from adaptive.data.errors import InputError
from adaptive.io.tables.columns import Role, find_columns, header_key
from adaptive.io.tables.grids import DelimitedText, Grid, Row, Sheet
from adaptive.io.tables.joined_ids import joined_id
from adaptive.io.tables.spelling import as_written, composed, unescaped

SEARCHED_ROWS = 50
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Header:
    """A grid's likeliest header. `above` holds the non-empty rows before it."""

    grid: Grid
    row: int
    names: list[str]
    above: list[Row]
    roles_found: int
    score: tuple[int, ...]
    roles: Sequence[Role]

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def top_rows(grid: Grid) -> list[Row]:
    """The non-empty rows among which the header must be."""
    trimmed = ((row, [cell.strip() for cell in cells]) for row, cells in grid.rows(strict=False))
    return list(islice((row for row in trimmed if any(row[1])), SEARCHED_ROWS))


def find_header(grid: Grid, top: list[Row], roles: Sequence[Role]) -> Header:
    """The first row that names the most roles."""
    scores = [_score(top, index, roles) for index in range(len(top))]
    best = scores.index(max(scores))
    row, names = top[best]
    return Header(grid, row, names, top[:best], scores[best][0], scores[best], roles)


def _score(top: list[Row], index: int, roles: Sequence[Role]) -> tuple[int, ...]:
    cells = top[index][1]
    # Long cells are data, and normalising them would be slow.
    names = [cell for cell in cells if len(cell) < 1000]
    found = sum(bool(role.candidates(names) or role.parts(names)) for role in roles)
    # A title fills fewer cells than a header, or has commas that the rows below lack.
    filled = min(sum(map(bool, cells)), max(len(roles), 2))
    below = top[index + 1 : index + 6]
    split_below = not below or any(len(other) > 1 for _, other in below)
    if roles and found == len(roles) == 1:
        return found, 2, True  # a list of tasks may well have a single column
    return found, filled if split_below else 1, split_below


class TextTable:
    """Rows are read lazily, so `warnings` and the counts of rows are final only after a pass."""

    def __init__(self, header: Header) -> None:
        self._found = header
        self.delimiter = header.grid.delimiter
        self.place = header.grid.place
        self.header = [*header.names]
        self.written_header = header.names  # of `written_rows`, in which no columns are joined
        self.id_parts: list[int] = []
        self.header_row = header.row
        self.has_title = bool(header.above)
        self.file_warnings: list[str] = []  # with which each pass starts
        self.warnings: list[str] = []
        self.known_texts: Container[str] = ()  # from another file, so no stray quote made them
        self.repeated_headers = 0
        self.blank_rows = 0
        self._join(header.roles)

    def _join(self, roles: Sequence[Role]) -> None:
        """Columns that name a task together are read as one, in the place of the first."""
        for name, columns in filter(None, (role.parts(self.header) for role in roles)):
            self.id_parts = columns
            for at in columns:
                self.header[at] = name if at == min(columns) else ""

    def where(self, row: int) -> str:
        return f"{self.place}, row {row}" if row else self.place  # JSON has no header row

    def find(self, *roles: Role) -> list[int]:
        """Each role's column, or an error that lists the candidates."""
        self._join(roles)
        return find_columns(self.header, roles, self.where(self._found.row))

    def optional(self, names: tuple[tuple[str, ...], ...]) -> int | None:
        """The first column with one of these headers."""
        return next(iter(Role("", names).candidates(self.header)), None)

    def column(self, name: str) -> int | None:
        """The first column with this header, in any spelling."""
        return self.optional(((name,),))

    def first_rows(self) -> list[list[str]]:
        """A few rows from below the header, unchecked."""
        return [cells for row, cells in top_rows(self._found.grid) if row > self.header_row]

    def rows(self, wanted: Sequence[int | None] | None = None) -> Iterator[Row]:
        """The trimmed cells in the `wanted` columns (default: all) of each non-empty row below
        the header. None stands for a column that the table lacks, and gives empty cells."""
        width = len(self.header)
        wanted = range(width) if wanted is None else wanted
        columns = [column for column in wanted if column is not None]
        self.warnings, self.repeated_headers, self.blank_rows = [*self.file_warnings], 0, 0
        above = self._check_above(columns)
        # A row gets an empty last cell for the gaps. One place alone would give no sequence.
        places = [-1 if column is None else column for column in wanted]
        pick = (
            itemgetter(*places)
            if len(places) > 1
            else itemgetter(slice(columns[0], columns[0] + 1))
        )
        grid, has_gaps = self._found.grid, None in wanted
        # Text that was composed has a `strip` of its own, which is slower to call.
        is_plain = isinstance(grid, DelimitedText) and grid.is_composed
        strip = str.strip if is_plain else methodcaller("strip")
        names = {form for name in self.written_header if name for form in _cases(name)}
        first_width = blanks = 0
        top, parts = self._found.row, self.id_parts
        last: Row = (top, [])
        for row in self._all_rows():
            number, cells = row
            if number <= top:
                continue
            if number > last[0] + 1:  # the row before took several lines
                self._check_line_breaks(last, columns)
            last = row
            if len(cells) < width:
                self._check_split(row)
                cells += [""] * (width - len(cells))
            read = [*cells, ""] if has_gaps or parts else cells
            if parts:
                read[min(parts)] = joined_id([cells[at].strip() for at in parts])
            picked = [*map(strip, pick(read))]
            if not any(picked) and not "".join(cells).strip():
                blanks += 1
                continue
            if blanks:  # those after the last row are only the file's end
                self.blank_rows = blanks
            first_width = first_width or len(cells)
            if len(cells) > width and self.delimiter:
                self._check_surplus(row, columns, first_width)
            if cells[columns[-1]].strip() in names and self._repeats_header(row):
                self.repeated_headers += 1
                continue
            if above:
                self._refuse_data_above(above, [cells[column].strip() for column in columns])
            yield number, picked
        self._check_line_breaks(last, columns)

    def written_rows(self, keys: Sequence[int]) -> Iterator[tuple[list[str], list[str]]]:
        """Each row's trimmed `keys`, and all its cells with their own spaces and accents."""
        grid = self._found.grid
        if isinstance(grid, DelimitedText):
            grid = replace(grid, is_composed=True, padded=False)
        written = dict(grid.rows(strict=False))
        if any(name.startswith(" ") for name in written.get(self.header_row, [])[1:]):
            written = {}  # the spaces only line the columns up
        read, width = dict(self._all_rows()), len(self.header)
        for number, picked in self.rows(keys):
            cells, exact = (
                (rows.get(number, []) + [""] * width)[:width] for rows in (read, written)
            )
            pairs = zip((cell.strip() for cell in cells), exact, strict=True)
            yield picked, [raw if composed(raw).strip() == cell else cell for cell, raw in pairs]

    def _all_rows(self) -> Iterator[Row]:
        """A CSV file of ours that was saved again as a workbook still has its escapes."""
        grid = self._found.grid
        if not isinstance(grid, Sheet):
            return grid.rows()
        return (
            (row, [composed(unescaped(as_written(cell))) for cell in cells])
            for row, cells in grid.rows()
        )

    def _check_above(self, columns: Sequence[int]) -> list[Row]:
        """The rows of a title that fill every wanted column, and so may be data."""
        full = [
            (number, [cells[column].strip() for column in columns])
            for number, cells in self._found.above
            if len(cells) > max(columns) and all(cells[column] for column in columns)
        ]
        if full:
            self.warnings.append(
                f"{self.where(full[0][0])}: rows above the header in row {self._found.row} were "
                "skipped as a title. If they are data, move the header to the top."
            )
        return full

    def _refuse_data_above(self, above: list[Row], picked: list[str]) -> None:
        for number, cells in above:
            if any(map(eq, cells, picked)):
                raise InputError(
                    f"{self.where(number)}: is above the header in row {self._found.row}, but has "
                    "values like those below. Move the header to the top, or remove the title."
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
            lines = _LINE_END.split(cell)
            breaks = sum(bool(line.strip()) for line in lines[1:])
            # Swallowed text holds a row's worth of delimiters for each line break.
            delimiters = cell.count(self.delimiter)
            if not breaks or delimiters < breaks * max(*columns, column, len(self.header) > 1):
                continue
            if cell.strip() in self.known_texts:
                continue
            message = (
                f"{self.where(number)}: a quoted cell runs over {breaks + 1} lines that look "
                "like rows. If a quote was left unclosed there, close or remove it."
            )
            # An id may have a line break too, but then its lines hardly complete two rows.
            filled = max(*columns, *(at for at, text in enumerate(cells) if text))
            first, last = (line.count(self.delimiter) for line in (lines[0], lines[-1]))
            joins = column in columns and filled - column <= min(first, len(self.header) - 1 - last)
            # In any column, lines that complete their rows exactly, with no spaces, are no prose.
            shape = [len(self.header) - 1 - column, *[len(self.header) - 1] * (breaks - 1), column]
            counts = [line.count(self.delimiter) for line in lines]
            if joins or (counts == shape and column > 1 and f"{self.delimiter} " not in cell):
                raise InputError(f"{message} Otherwise save the table as .xlsx.")
            if len(self.warnings) < 5:
                self.warnings.append(message)

    def _repeats_header(self, row: Row) -> bool:
        """Files that were joined end to end keep their headers."""
        number, cells = row
        keys = [header_key(cell) for cell in cells if cell.strip()]
        own = [header_key(name) for name in self.written_header if name]
        if keys != own and sorted(keys) == sorted(own):
            raise InputError(
                f"{self.where(number)}: the header comes again with its columns in another "
                "order. Put the columns in one order throughout."
            )
        return keys == own


def _cases(name: str) -> set[str]:
    return {name, name.lower(), name.upper(), name.title()}
