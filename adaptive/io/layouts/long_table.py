"""One row for each vote: with a column of labels, or a true-or-false column for each class."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_QUESTIONS
from adaptive.io.layouts.common import (
    chosen,
    is_set,
    is_ticked,
    named_columns,
    names_several,
    packed,
)
from adaptive.io.layouts.records import Answer, Headers, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import (
    ANY_ID,
    LABEL_NAMES,
    QUESTION_NAMES,
    TASK_NAMES,
    TRUTH_NAMES,
    WORKER_NAMES,
    Role,
    header_key,
)
from adaptive.io.tables.frames import is_missing
from adaptive.io.tables.spelling import folded, listed, natural_key, shown, whole
from adaptive.io.tables.table import TextTable

DETAIL_NAMES: dict[str, Headers] = {
    "gold": (TRUTH_NAMES,),
    "started": (("started_at", "started", "start_time", "accept_time"),),
    "finished": (
        ("finished_at", "finished", "submitted_at", "submitted", "submit_time", "completed_at"),
        ("end_time", "answered_at", "voted_at", "annotated_at", "labeled_at", "labelled_at"),
        ("timestamp", "created_at", "datetime"),
        ("time",),
    ),
    "seconds": (
        ("seconds", "duration_seconds", "duration_s", "work_time_in_seconds", "time_seconds"),
        ("work_time", "lead_time", "time_spent", "time_taken"),
        ("duration",),
    ),
    "milliseconds": (("milliseconds", "duration_ms", "time_ms", "time_spent_ms"),),
    "price": (("reward", "pay", "payment"), ("price", "cost")),
}
_PREFIX = re.compile(rf"(?:is|{'|'.join(LABEL_NAMES[0] + LABEL_NAMES[1])})s?[_.:= ]+(?=.)", re.I)


def details(options: ReadOptions) -> dict[str, Headers]:
    """To find the latest vote, the time of an edit comes first, and a bare date will do."""
    times = (("updated_at", "modified_at"), *DETAIL_NAMES["finished"], ("date",))
    return DETAIL_NAMES | {"finished": times} if options.latest else DETAIL_NAMES


def long_roles(options: ReadOptions) -> tuple[Role, Role, Role]:
    """The task, the worker and the label."""
    return (
        Role("task", TASK_NAMES, "--task-column", options.task_column, ANY_ID),
        Role("worker", WORKER_NAMES, "--worker-column", options.worker_column),
        Role("label", LABEL_NAMES, "--label-column", options.label_column),
    )


def read_long(table: TextTable, options: ReadOptions) -> Records:
    """Each row is a vote, with any gold, times and price that its other columns give."""
    columns = table.find(*long_roles(options))
    records = Records.of("long", table, columns, **details(options))
    free = ["" if at in columns else name for at, name in enumerate(table.header)]
    if (at := question_column(table, free, columns[0], columns[1], options)) is None:
        return records
    records.columns["question"] = table.header[at]
    rows = ((answer, cell) for answer, (cell,) in records.with_cells(at))
    return records.giving(by_question(records, rows, options))


def question_column(
    table: TextTable, free: Sequence[str], task: int, worker: int | None, options: ReadOptions
) -> int | None:
    """The column among the `free` headers that says which question each row answers."""
    named = {*map(header_key, (*options.questions, *filter(None, options.scales)))}
    for at in (at for rank in QUESTION_NAMES for at in Role("", (rank,)).candidates(free)):
        if names_questions(cells for _, cells in table.rows([task, worker, at])):
            return at
        if named and any(header_key(cell) in named for _, (cell,) in table.rows([at])):
            return at
    return None


def names_questions(rows: Iterable[Sequence[Any]]) -> bool:
    """Whether rows of task, worker and value show questions, and not each task's own text.

    A task is asked several questions, and a question is asked of several tasks.
    """
    tasks: dict[Any, set[Any]] = {}
    first: dict[Any, tuple[Any, Any]] = {}
    is_shared = False
    for task, worker, value in rows:
        if is_missing(value):
            continue
        tasks.setdefault(value, set()).add(task)
        is_shared = is_shared or len(tasks[value]) > 1
        who, what = first.setdefault(task, (worker, value))
        if len(tasks) > MAX_QUESTIONS:
            return False
        if who == worker and what != value and min(len(tasks[what]), len(tasks[value])) > 1:
            return True
    varies = 10 * (sum(map(len, tasks.values())) - len(first)) > len(first)
    return varies and (is_shared or len(first) == 1)


def by_question(
    records: Records, rows: Iterable[tuple[Answer, str]], options: ReadOptions
) -> Iterator[Answer]:
    """The answers to the chosen questions, given each with the cell that names its own."""
    wanted = {*map(header_key, options.questions)}
    names: dict[str, str] = {}  # the first spelling of each

    @cache
    def meant(cell: str) -> str:
        name = names.setdefault(folded(whole(cell)), whole(cell))
        return name if not wanted or header_key(name) in wanted else ""

    for answer, cell in rows:
        if not cell and answer.label and answer.worker:
            raise InputError(
                f"{records.where(answer.row)}: {shown(records.columns['question'])} is empty. "
                "Name the question, or remove the row."
            )
        if cell and (name := meant(cell)):
            answer.question = name
            yield answer
    offered = dict.fromkeys(sorted(names.values(), key=natural_key), "")
    records.questions = dict.fromkeys(chosen(offered, options.questions, records.place), "")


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
    records = Records.of("one_hot", table, [*ids, ids[0]], **details(options))
    free = ["" if at in records.selected.values() else name for at, name in enumerate(header)]
    if flag:
        boxes = named_columns(free, flag, "--label-column", table.place)
    elif not (boxes := _boxes(table, free, records.warnings)):
        return None
    records.columns["label"] = listed([header[at] for at in boxes], 10)
    classes = without_prefix([header[at] for at in boxes])

    def answers() -> Iterator[Answer]:
        for answer, cells in records.with_cells(*boxes):
            ticks = (
                is_set(cell, table, answer.row) if (tick := is_ticked(cell)) is None else tick
                for cell in cells
            )
            answer.label = packed(compress(classes, ticks))
            yield answer

    return records.giving(answers())


def without_prefix(headers: list[str]) -> list[str]:
    """`cat` and `dog` for `is_cat` and `is_dog`."""
    has_prefix = all(map(_PREFIX.match, headers))
    return [_PREFIX.sub("", name, count=1) for name in headers] if has_prefix else headers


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
