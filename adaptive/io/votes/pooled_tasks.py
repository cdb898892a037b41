"""One id that covers different things, such as two models' answers to a prompt."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice

from adaptive.data.errors import InputError
from adaptive.io.layouts.question_columns import is_about_the_work
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, header_key
from adaptive.io.tables.spelling import named
from adaptive.io.tables.table import TextTable

# Where each thing had its own raters, only the header tells it from a fact about the worker.
_JUDGED = re.compile(
    r"([a-z]*model|generator|engine|system|llm|bot|variant|candidate|turn|sent(ence|(?=.))|segment|text"
    r"|prompt)(id|name|version|index|idx|no|number|used)?|(response|output|completion|summary)(id|text)|id"
)
_WRITTEN = ("response", "output", "completion", "summary")  # or else a question's name
_TEXTS = ("text", "sentence", "prompt")  # in which somebody may have mended a slip
_FEWEST_REPEATS = 5
_SAMPLED_ROWS = 5000
_COMPARED = 150  # characters, from the end, as prompts often start alike


def refuse_pooled_tasks(records: Records, options: ReadOptions, has_repeats: bool) -> None:
    """To name the task's column vouches for it, and leaves only a warning."""
    table, read = records.table, records.columns
    if not table or records.layout not in ("long", "one_hot", "wide", "anonymous", "counts"):
        return
    task, worker, question = (
        table.header.index(read[part]) if read.get(part) and read[part] in table.header else None
        for part in ("task", "worker", "question")
    )
    taken = {*map(header_key, (*read.values(), *options.questions))}
    for at, name in enumerate(table.header if task is not None else ()):
        if (key := header_key(name)) in taken or not name:
            continue
        is_judged = _JUDGED.fullmatch(key) or (key in _WRITTEN and _is_prose(table, at))
        may_explain = worker is not None and not (options.latest or is_about_the_work(name))
        columns = [task, question, at, worker]
        if (
            (is_judged and _splits(table, columns[:3], key in _TEXTS))
            or (may_explain and has_repeats and _explains_repeats(table, columns))
            or (
                may_explain and key not in (*_TEXTS, *COMMENT_NAMES) and _is_planned(table, columns)
            )
        ):
            both = named(f"{read['task']},{name}")
            doubt = (
                f"one {named(read['task'])} has several values of {named(name)}, so its votes may "
                f"be on different things. If so, add --task-column {both}."
            )
            if not options.task_column:
                raise InputError(
                    f"{records.place}: {doubt} If not, add --task-column {named(read['task'])}."
                )
            records.warn(doubt)


def _is_prose(table: TextTable, column: int) -> bool:
    return any(len(cells[column].split()) > 3 for cells in table.first_rows() if cells[column:])


def _splits(table: TextTable, columns: list[int | None], is_text: bool) -> bool:
    """Whether it differs within a tenth of the tasks, with values that are not each vote's own."""
    first: dict[tuple[str, str], str] = {}
    split, values, rows = set(), set(), 0
    for _, (task, question, cell) in table.rows(columns):
        if task and cell:
            values.add(hash(cell))
            rows += 1
            earlier = first.setdefault(key := (task, question), cell := cell[-_COMPARED:])
            if (
                earlier != cell
                and key not in split
                and not (is_text and SequenceMatcher(None, earlier, cell).ratio() > 0.7)
            ):
                split.add(key)
    return 10 * len(split) > len(first) and len(values) <= 0.75 * rows


def _is_planned(table: TextTable, columns: list[int | None]) -> bool:
    """Whether it parts tasks' votes into groups as neither an answer nor a worker's trait would.

    The groups are of equal size, or each has a value that no other task has.
    """
    groups: dict[tuple[str, str], Counter[int]] = {}
    traits = set()
    for _, (task, question, cell, worker) in islice(table.rows(columns), _SAMPLED_ROWS):
        if task and cell:
            groups.setdefault((task, question), Counter())[hash(cell)] += 1
            traits.add((worker, hash(cell)))
    split = [sizes for sizes in groups.values() if len(sizes) > 1]
    even = sum(min(sizes.values()) == max(sizes.values()) > 1 for sizes in split)
    shared = sum(sorted(sizes.values())[-2] > 1 for sizes in split)
    places = {(task, value) for (task, _), sizes in groups.items() for value in sizes}
    is_own = len(places) == len({value for _, value in places})
    planned = shared if is_own else even
    return len(dict(traits)) < len(traits) and planned >= max(_FEWEST_REPEATS, 0.9 * len(split))


def _explains_repeats(table: TextTable, columns: list[int | None]) -> bool:
    """Whether workers repeat a task only with another value, which other workers have too."""
    rows = {(*cells,) for _, cells in table.rows(columns) if all(cells[2:])}
    repeats = len(rows) - len({(task, asked, who) for task, asked, _, who in rows})
    is_shared = len({row[:3] for row in rows}) <= 0.6 * len(rows)
    return is_shared and repeats >= max(_FEWEST_REPEATS, 0.3 * len(rows))
