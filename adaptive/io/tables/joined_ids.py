"""A task that several columns name together, as with `--task-column prompt,model`."""

from collections.abc import Iterable, Iterator, Sequence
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
        if _BETWEEN in cell and [*cells[:at], *id_parts(cell)[at : at + 1], *cells[at + 1 :]] == (
            id_parts(cell)
        ):
            return cell
    return chained(_BETWEEN, (as_written(c).replace("|", "||") for c in cells if all(cells)))


def id_parts(task: str) -> list[str]:
    return [composed(part.replace("||", "|")) for part in as_written(task).split(_BETWEEN)]


def with_id_parts(
    header: Sequence[str], rows: Iterable[Sequence[Any]], names: Sequence[str]
) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """A table that starts with its tasks, followed by any of the id's columns that it lacks."""
    taken = {*map(header_key, header)}
    lacking = [at for at, name in enumerate(names) if header_key(name) not in taken]

    def longer() -> Iterator[Sequence[Any]]:
        for row in rows:
            parts = id_parts(str(row[0]))
            yield [*row, *(parts[at] if len(parts) == len(names) else "" for at in lacking)]

    return [*header, *(names[at] for at in lacking)], longer() if lacking else rows
