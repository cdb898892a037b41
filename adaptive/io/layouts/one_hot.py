"""One row per vote, with a true-or-false column for each class."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from adaptive.io.layouts import common
from adaptive.io.layouts.long_table import DETAIL_NAMES, long_roles
from adaptive.io.layouts.melt import named_columns, names_several
from adaptive.io.layouts.records import Detail, Record, Records
from adaptive.io.layouts.selection import Selection
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES
from adaptive.io.tables.spelling import listed, whole
from adaptive.io.tables.table import TextTable

_STATES = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "on"), True),
    **dict.fromkeys(("", "0", "false", "f", "no", "n", "off", "na", "nan", "null"), False),
}
_PREFIX = re.compile(rf"(?:is|{'|'.join(LABEL_NAMES[0] + LABEL_NAMES[1])})s?[_.:= ]+(?=.)", re.I)


def is_ticked(cell: str) -> bool | None:
    """None for a cell that is no tick box."""
    return _STATES.get(whole(cell).casefold())


def read_one_hot(table: TextTable, options: ReadOptions) -> Records | None:
    """None unless the table lacks a label column, and nearly every row ticks one box."""
    task, worker, label = long_roles(options)
    header, flag = table.header, options.label_column
    if label.candidates(header) or not task.candidates(header):
        return None
    if flag and not names_several(flag):
        return None
    ids = table.find(task, worker)
    # The label has no column of its own, so the task's holds its place.
    chosen = Selection(table, [*ids, ids[0]], DETAIL_NAMES)
    free = ["" if at in chosen.columns else name for at, name in enumerate(header)]
    if flag:
        boxes = named_columns(free, flag, "--label-column", table.place)
    elif not (boxes := _boxes(table, free, chosen.warnings)):
        return None
    classes = [header[at] for at in boxes]
    chosen.names["label"] = listed(classes, 10)
    if all(map(_PREFIX.match, classes)):
        classes = [_PREFIX.sub("", name, count=1) for name in classes]
    end = len(chosen.columns)

    def record(row: int, cells: list[str]) -> Record:
        pairs = zip(classes, cells[end:], strict=True)
        ticked = [name for name, cell in pairs if ticks(cell, table, row)]
        cells[2], drop = common.one_label(ticked)
        return row, [*cells[:end], drop]

    items = (item if isinstance(item, str) else record(*item) for item in chosen.records(boxes))
    details: tuple[Detail, ...] = (*chosen.details, "drop")
    return Records("one_hot", table.place, chosen.names, items, details, chosen.warnings)


def ticks(cell: str, table: TextTable, row: int) -> bool:
    state = is_ticked(cell)
    return common.is_set(cell, table, row) if state is None else state


def _boxes(table: TextTable, header: Sequence[str], warnings: list[str]) -> list[int]:
    named = [at for at, name in enumerate(header) if name]
    patterns: Counter[frozenset[int]] = Counter()
    clean: Counter[int] = Counter()
    other: Counter[int] = Counter()
    for _, cells in table.rows():
        states = {at: is_ticked(cells[at]) for at in named if cells[at]}
        for at, state in states.items():
            (other if state is None else clean)[at] += 1
        patterns[frozenset(at for at, state in states.items() if state)] += 1
    # One stray cell must be refused in its row, and not cost the file a class.
    columns = {at for at in clean if clean[at] >= 3 * other[at]}
    boxes = exclusive(columns, patterns)
    if boxes and (others := [header[at] for at in sorted(columns - {*boxes})]):
        warnings.append(
            f"{table.place}: {listed([header[at] for at in boxes], 10)} were read as the classes, "
            f"but not {listed(others)}. To confirm or change that, give --label-column the "
            "classes' columns, with commas between."
        )
    return boxes


def exclusive(boxes: set[int], patterns: Mapping[frozenset[int], int]) -> list[int]:
    """The boxes of which nearly every row ticks one, if any. `patterns` counts rows by ticks."""

    def single(among: set[int]) -> int:
        return sum(n for ticked, n in patterns.items() if len(ticked & among) == 1)

    def is_extra(box: int) -> bool:
        """Such as `unsure`, which is ticked beside a class and never instead of one."""
        sizes = {len(ticked & boxes) for ticked in patterns if box in ticked}
        return bool(sizes) and 1 not in sizes

    while len(boxes) > 2 and (extras := sorted(filter(is_extra, boxes))):
        boxes = max((boxes - {box} for box in extras), key=single)
    answered = sum(n for ticked, n in patterns.items() if ticked & boxes)
    is_choice = single(boxes) >= max(0.7 * answered, 0.5 * sum(patterns.values()), 1)
    return sorted(boxes) if len(boxes) > 1 and is_choice else []
