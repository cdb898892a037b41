"""The columns of a table that a layout reads, and the records in them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

from adaptive.io.layouts.records import Detail, Record
from adaptive.io.tables.columns import Role
from adaptive.io.tables.spelling import listed
from adaptive.io.tables.table import TextTable


class Selection:
    """`columns` hold the task, worker and label, and are followed by the details that exist."""

    def __init__(
        self,
        table: TextTable,
        columns: Sequence[int],
        wanted: Mapping[Detail, tuple[tuple[str, ...], ...]],
    ) -> None:
        self._table = table
        self.warnings: list[str] = []
        self.columns = list(columns)
        found = [detail for detail, names in wanted.items() if self._add(detail, names)]
        self.details: tuple[Detail, ...] = tuple(found)
        parts = zip(("task", "worker", "label", *found), self.columns, strict=True)
        self.names: dict[str, str] = {part: table.header[column] for part, column in parts}

    def _add(self, detail: Detail, names: tuple[tuple[str, ...], ...]) -> bool:
        header = self._table.header
        free = ["" if column in self.columns else name for column, name in enumerate(header)]
        candidates = Role(detail, names).candidates(free)
        if len(candidates) > 1:
            self.warnings.append(
                f"{self._table.place}: {listed([header[column] for column in candidates])} seem "
                "to hold the same thing, so none was read. Rename or remove all but one."
            )
        elif candidates:
            self.columns += candidates
        return len(candidates) == 1

    def place(self, detail: Detail) -> int | None:
        """Where the detail is among a record's cells."""
        return 3 + self.details.index(detail) if detail in self.details else None

    def records(self, extra: Sequence[int | None] = ()) -> Iterator[Record | str]:
        return table_records(self._table, [*self.columns, *extra], self.warnings)


def table_records(
    table: TextTable, columns: Sequence[int | None], warnings: list[str]
) -> Iterator[Record | str]:
    """The cells of each row, then a reason for each row that the table itself passed over."""
    yield from table.rows(columns)
    yield from repeat("blank_row", table.blank_rows)
    yield from repeat("repeated_header", table.repeated_headers)
    warnings.extend(table.warnings)
