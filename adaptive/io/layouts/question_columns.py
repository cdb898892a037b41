"""One row for each task and worker, with a column for each question or each tick box."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES
from adaptive.io.layouts import common
from adaptive.io.layouts.common import NO_TICKS, is_ticked
from adaptive.io.layouts.long_table import (
    details,
    long_roles,
    question_column,
    read_long,
    read_one_hot,
    without_prefix,
)
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import ROUND_COLUMNS, ROUND_EXTRAS, header_key
from adaptive.io.tables.spelling import listed, whole
from adaptive.io.tables.table import TextTable

_ABOUT_THE_WORK = re.compile(
    r"(.*[\W_])?(id|time(stamp)?|date|day|at|status|batch|round|session|confidence|e?mail|ip"
    r"|seconds|duration|gold|truth)|unnamed.*|index"
    r"|(answer|label|response)[\W_]*\d+",  # which may each be on an item of its own
    re.I,
)
_SOME_LABEL = re.compile(
    r"(?!gold|true|model|pred).+[\W_](label|rating|vote)|label[\W_](name|text)|labels|tags", re.I
)
_NOT_THEIRS = re.compile("gold|true|model|pred|(is_?)?correct", re.I)
_MOST_STEPS = 11
_ENOUGH_VALUES = 50  # to tell tick boxes and a shared scale
_GROUP = "tags"
_HOW_TO_NAME = "If that is a question, name each one with --question NAME."


def is_about_the_work(header: str) -> bool:
    is_ours = header in (*ROUND_COLUMNS, *ROUND_EXTRAS)
    return is_ours or bool(_ABOUT_THE_WORK.fullmatch(header))


def read_question_columns(table: TextTable, options: ReadOptions) -> Records | None:
    """None for a table with one column of labels. Boxes that exclude each other are a choice."""
    task, worker, label = long_roles(options)
    header, flag = table.header, options.label_column
    if not task.candidates(header):
        return None
    has_label = bool(label.candidates(header) or (flag and not common.names_several(flag)))
    if has_label and (flag or not options.questions):
        return None
    ids = table.find(task, worker)
    # The labels have no one column, so the task's holds their place.
    records = Records.of("long", table, [*ids, ids[0]], **details(options))
    free = ["" if at in records.selected.values() else name for at, name in enumerate(header)]
    if question_column(table, free, ids[0], ids[1], options) is not None:
        return None
    offered = {name: "" for name in free if name}
    if has_label and not {*map(header_key, options.questions)} <= {*map(header_key, offered)}:
        return None
    if options.questions:
        columns = common.columns_headed(
            table, common.chosen(offered, options.questions, table.place)
        )
    elif flag:
        columns = common.named_columns(free, flag, "--label-column", table.place)
    else:
        names = common.chosen(offered, (), table.place)
        columns = [
            at for at, name in enumerate(free) if name in names and not is_about_the_work(name)
        ]
    values = _values(table, columns, options)
    boxes = [at for at in columns if _is_box(values[at])]
    if not (options.questions or flag) and table.first_rows():
        columns = _answered(table, ids, values, boxes, records)
    is_declared = options.questions or options.tags or options.ordered or options.scale
    # One stray word does not make a box a question: it is refused in its row.
    others = [at for at in columns if sum(is_ticked(cell) is None for cell in values[at]) > 1]
    has_ratings = any(flag or {*"0123456789"} >= values[at] for at in others)
    if not (is_declared or has_ratings) and (choice := read_one_hot(table, options)):
        if others:
            choice.warn(f"passed over {listed([header[at] for at in others])}. {_HOW_TO_NAME}")
        return choice
    if len(columns) < 2 and not options.questions:
        for at in columns:
            is_choice = len(values[at]) <= _MOST_STEPS and not _NOT_THEIRS.match(header[at])
            if _SOME_LABEL.fullmatch(header[at]) or (
                is_choice and all(common.varying(table, key, [at]) for key in ids)
            ):
                return read_long(table, replace(options, label_column=header[at]))
        return None
    return _giving(records, columns, [at for at in boxes if at in columns], values, options)


def _is_box(values: set[str]) -> bool:
    """It has one word for yes and one for no at most, so `x` and `y` are classes."""
    words = {whole(cell).casefold() for cell in values if not _is_gap(cell)}
    return 0 < len(words) == len({*map(is_ticked, words)} - {None})


def _values(table: TextTable, columns: Sequence[int], options: ReadOptions) -> dict[int, set[str]]:
    found: list[set[str]] = [set() for _ in columns]
    for _, cells in table.rows(columns) if columns else ():
        for own, cell in zip(found, cells, strict=True):
            if len(own) < _ENOUGH_VALUES:
                own.add(cell)
    return {at: own - {"", *options.markers} for at, own in zip(columns, found, strict=True)}


def _answered(
    table: TextTable,
    ids: list[int],
    values: dict[int, set[str]],
    boxes: list[int],
    records: Records,
) -> list[int]:
    """The columns on which a task's workers differ, and those that have the same answers."""
    filled = [at for at in values if values[at]]
    differing = common.varying(table, ids[0], filled)
    differing = common.varying(table, ids[1], differing) or differing  # and not a worker's own
    given = {cell for at in differing for cell in values[at]}
    has_boxes = not differing or any(at in boxes for at in differing)
    columns = [at for at in filled if values[at] <= given or (at in boxes and has_boxes)]
    if not differing:  # as with one vote on each task, where only a shared scale is a sign
        columns = [
            at
            for at in filled
            if len(values[at]) <= _MOST_STEPS
            and (at in boxes or any(values[at] & values[o] for o in filled if o != at))
        ]
    if others := [table.header[at] for at in filled if at not in columns]:
        records.warn(
            f"passed over {listed(others)} as the tasks' or the workers' own data. {_HOW_TO_NAME}"
        )
    return columns


def _giving(
    records: Records,
    columns: list[int],
    boxes: list[int],
    values: dict[int, set[str]],
    options: ReadOptions,
) -> Records:
    table = records.table
    assert table
    headers = [table.header[at] for at in columns]
    if len({*headers}) < len(headers):
        raise InputError(f"{table.place}: two of {listed(headers, 30)} are alike. Rename one.")
    if options.ordered or options.scale:  # a rating may happen to be 1 throughout
        boxes = [at for at in boxes if values[at] != {"1"} or len(boxes) > 1]
    names = without_prefix(headers) if boxes == columns and not options.questions else headers
    records.asking(dict(zip(names, headers, strict=True)))
    records.tag_of = {name: _GROUP for name, at in zip(names, columns, strict=True) if at in boxes}
    # Where a no is ever written out, an empty box was skipped.
    blank = "" if any(not is_ticked(cell) for at in boxes for cell in values[at]) else "no"
    ticks = [
        {cell: TAG_CLASSES[bool(is_ticked(cell))] for cell in values[at] if not _is_gap(cell)}
        | {cell: "" for cell in values[at] if _is_gap(cell)}
        | {"": blank}
        if at in boxes
        else {"": NO_TICKS}
        for at in columns
    ]
    twins = [table.optional(((f"{name}_gold", f"{name}_truth"),)) for name in headers]
    is_open = not (boxes and blank)

    def answers() -> Iterator[Answer]:
        for answer, cells in records.with_cells(*columns, *twins):
            labels, golds = cells[: len(columns)], cells[len(columns) :]
            if any(labels) or not is_open:
                labels = [*map(dict.get, ticks, labels, labels)]
            if any(golds):
                golds = [
                    gold and own.get(gold, gold) for own, gold in zip(ticks, golds, strict=True)
                ]
            yield from records.spread(
                answer, labels, [answer.gold] if len(labels) == 1 and answer.gold else golds
            )

    return records.giving(answers())


def _is_gap(cell: str) -> bool:
    return cell.casefold() in ("na", "nan", "null")
