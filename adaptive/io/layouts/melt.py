"""From rows that hold several votes each to one record for each vote."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import repeat

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts.records import Mention, Record
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.spelling import folded, listed, loose, shown

Parts = Sequence[str | list[str]]
"""A row's task, worker, label and details. A text holds for all its votes; a list has one each."""


def melt(
    rows: Iterable[Record | str],
    parts_of: Callable[[int, list[str]], Parts],
    keep_blanks: bool = False,
) -> Iterator[Record | str]:
    """A blank label is no record, unless `keep_blanks` says that an answer was due."""
    for item in rows:
        if isinstance(item, str):
            yield item
            continue
        parts = parts_of(*item)
        spread = [repeat(part) if isinstance(part, str) else part for part in parts]
        votes = zip(*spread, strict=False)
        kept = [(item[0], [*cells]) for cells in votes if keep_blanks or cells[2]]
        yield from kept
        if isinstance(parts[0], str):
            if not kept:
                yield Mention(parts[0])
        elif len(kept) < len(parts[0]):
            yield from map(Mention, sorted({*parts[0]} - {cells[0] for _, cells in kept}))


def names_several(flag: str | None) -> bool:
    return flag is not None and ("," in flag or "*" in flag)


def named_columns(header: Sequence[str], given: str, flag: str, place: str) -> list[int]:
    """The columns that fit a list of names, in which `*` stands for anything."""
    columns: set[int] = set()
    for pattern in filter(None, map(folded, [given] if given in header else given.split(","))):
        found = [
            column
            for column, name in enumerate(header)
            if name and (folded(name) == pattern or fnmatchcase(folded(name), pattern))
        ]
        if not found:
            raise InputError(
                f"{place}: no column fits {shown(pattern)}. Give {flag} some of "
                f"{listed([name for name in header if name], 30)}."
            )
        columns.update(found)
    return sorted(columns)


def value_counts(
    rows: Iterable[Sequence[str]], columns: Sequence[int], markers: frozenset[str]
) -> dict[int, Counter[str]]:
    """How often each column has each value. `rows` hold the cells of just those columns."""
    written: list[Counter[str]] = [Counter() for _ in columns]
    for cells in rows:
        for counts, cell in zip(written, cells, strict=True):
            if cell and len(counts) <= 2 * limits.MAX_CLASSES:
                counts[cell] += 1
    values: dict[int, Counter[str]] = {column: Counter() for column in columns}
    for column, counts in zip(columns, written, strict=True):
        for cell, count in counts.items():
            if cell not in markers and cell.casefold() not in MARKERS:
                values[column][loose(cell)] += count
    return values


def sharing_labels(values: Mapping[int, Counter[str]]) -> list[int]:
    """The columns in which at least half the cells have a value that another column has too."""
    columns_with = Counter(value for counts in values.values() for value in counts)
    return [
        column
        for column, counts in values.items()
        if 2 * sum(n for value, n in counts.items() if columns_with[value] > 1)
        >= counts.total()
        > 0
    ]
