"""A task that several columns name together, as with `--task-column prompt,model`."""

from collections.abc import Iterable, Sequence
from typing import Any

from adaptive.io.tables.columns import header_key
from adaptive.io.tables.spelling import as_written, chained, composed

_BETWEEN = " | "


def joined_id(cells: Sequence[str]) -> str:
    """One id, which is empty if any part is. A bar within a part is doubled.

    >>> joined_id(["p1", "a | b"]), id_parts("p1 | a || b")
    ('p1 | a || b', ['p1', 'a | b'])
    """
    for at, cell in enumerate(cells):
        # In our own files `task` is the whole id, and the user may have given a part that name.
        parts = id_parts(cell) if _BETWEEN in cell else []
        if len(parts) == len(cells) and [*cells[:at], parts[at], *cells[at + 1 :]] == parts:
            return cell
    return chained(_BETWEEN, (as_written(c).replace("|", "||") for c in cells if all(cells)))


def id_parts(task: str) -> list[str]:
    return [composed(part.replace("||", "|")) for part in as_written(task).split(_BETWEEN)]


def id_part_columns(
    tasks: Sequence[Any], names: Sequence[str], header: Iterable[str] = ()
) -> dict[str, list[str]]:
    """The columns that the ids were joined from, to be written beside those in `header`."""
    rows = [id_parts(str(task)) for task in tasks] if names else []
    if rows and all(len(row) != len(names) for row in rows):  # one header, with a comma in it
        return {}
    taken = {"task", *map(header_key, header)}
    return {
        name: [as_written(row[at]) if len(row) == len(names) else "" for row in rows]
        for at, name in enumerate(names)
        if header_key(name) not in taken
    }


def with_id_parts(
    header: Sequence[str], rows: Iterable[Sequence[Any]], names: Sequence[str], at: int
) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
    """A table that starts with its tasks, with those columns put in before column `at`."""
    if not names:
        return header, rows
    rows = [*rows]
    parts = id_part_columns([row[0] for row in rows], names, header)
    cells = ([own[n] for own in parts.values()] for n in range(len(rows)))
    longer = ([*row[:at], *own, *row[at:]] for row, own in zip(rows, cells, strict=True))
    return [*header[:at], *parts, *header[at:]], longer
