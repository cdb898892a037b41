"""One id that covers different things, such as two models' answers to a prompt."""

import re
from difflib import SequenceMatcher

from adaptive.data.errors import InputError
from adaptive.io.layouts.question_columns import is_about_the_work
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import header_key
from adaptive.io.tables.spelling import named
from adaptive.io.tables.table import TextTable

# Where each thing had its own raters, only the header tells it from a fact about the worker.
_JUDGED = re.compile(
    r"([a-z]*model|generator|engine|system|llm|bot|variant|candidate|turn|sentence|segment|text|prompt)"
    r"(id|name|version|index|idx|no|number)?|(response|output|completion|summary)(id|text)|id"
)
_WRITTEN = ("response", "output", "completion", "summary")  # or else a question's name
_TEXTS = ("text", "sentence", "prompt")  # in which somebody may have mended a slip
_FEWEST_REPEATS = 5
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
        may_explain = (
            has_repeats and worker is not None and not (options.latest or is_about_the_work(name))
        )
        if (is_judged and _splits(table, [task, question, at], key in _TEXTS)) or (
            may_explain and _explains_repeats(table, [task, question, at, worker])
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


def _explains_repeats(table: TextTable, columns: list[int | None]) -> bool:
    """Whether workers repeat a task only with another value, which other workers have too."""
    rows = {(*cells,) for _, cells in table.rows(columns) if all(cells[2:])}
    repeats = len(rows) - len({(task, asked, who) for task, asked, _, who in rows})
    is_shared = len({row[:3] for row in rows}) <= 0.6 * len(rows)
    return is_shared and repeats >= max(_FEWEST_REPEATS, 0.3 * len(rows))
