"""Tables with one value per task: true or known labels, and a model's guesses."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, Literal

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.settings import plain
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.columns import (
    COMMENT_NAMES,
    CONFIDENCE_NAMES,
    LABEL_NAMES,
    PRELABEL_NAMES,
    ROUND_COLUMNS,
    TRUTH_NAMES,
    WORKER_NAMES,
    Role,
    header_key,
)
from adaptive.io.tables.frames import Frame, Source, as_text
from adaptive.io.tables.json_rows import cell
from adaptive.io.tables.lookalikes import (
    id_doubts,
    label_form,
    nulls_among_numbers,
    read_as_no_answer,
    resemblance,
)
from adaptive.io.tables.numbers import Matrix
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import is_total, listed, shown, whole
from adaptive.io.tasks.replies import fields_of, is_refusal, label_field, unanswered
from adaptive.io.tasks.side_table import SideTable, side_table, task_role

_CORRECTS = re.compile(r"expert|correct|verdict|adjudicat|(final|new|fixed|true).?label", re.I)
# `checked` is in an audit's own labels.
_OTHER_ROLES = {
    header_key(name)
    for rank in (PRELABEL_NAMES, COMMENT_NAMES, ROUND_COLUMNS, *CONFIDENCE_NAMES, *WORKER_NAMES)
    for name in (*rank, "checked", "expert_id", "expert_name")
}
ByTask = tuple[list[str], Floats]  # tasks, and a row of numbers for each
Kind = Literal["truth", "prelabel", "known label", "model's label"]


def value_role(kind: Kind, options: ReadOptions) -> Role:
    own = TRUTH_NAMES if kind in ("truth", "known label") else PRELABEL_NAMES
    names = (own, *_rank(options.label_column), *LABEL_NAMES)
    return Role(kind, names, advised=None if kind in ("truth", "prelabel") else "label")


def ids_as_given(sources: Iterable[Source | None], options: ReadOptions) -> dict[str, Any]:
    """From the text of each task id in a frame back to the caller's own value, such as a number."""
    return _as_given(sources, task_role(options))


def labels_as_given(sources: Iterable[Source | None], options: ReadOptions) -> dict[str, Any]:
    return _as_given(sources, value_role("model's label", options))


def cells_as_given(frame: Frame, headers: Collection[str]) -> dict[str, Any]:
    """The same for columns with few different values."""
    columns = (
        own for name, own in zip(frame.header, frame.columns, strict=True) if name in headers
    )
    values = {value for own in columns for value in own if isinstance(value, int | float | str)}
    return {as_text(value).strip(): value for value in values}


def _as_given(sources: Iterable[Source | None], role: Role) -> dict[str, Any]:
    return {
        as_text(value).strip(): plain(value)
        for source in sources
        if isinstance(source, Frame)
        for cells in [source.columns[at] for at in role.candidates(source.header)[:1]]
        or [source.index or ()] * (role.noun == "task")
        for value in cells
    }


def read_column(
    path: Source,
    kind: Kind,
    options: ReadOptions = ReadOptions(),  # noqa: B008
) -> tuple[dict[str, str], list[str]]:
    """Each task's value, and warnings. Tasks whose cell is empty or marked missing are left out."""
    table = side_table(path, options, value_role(kind, options))
    return labels_in_table(table, kind, options)


def labels_in_table(
    table: SideTable, kind: Kind, options: ReadOptions
) -> tuple[dict[str, str], list[str]]:
    if kind in ("truth", "known label") and "label" not in table.own:
        _refuse_rivals(table, kind, options)
    values, warnings = column_values(table, kind, options)
    if kind == "prelabel" and (unused := table.optional(CONFIDENCE_NAMES)) is not None:
        warnings.append(
            f"{table.place}: --prelabels leaves the column {shown(table.header[unused])} unused. "
            "Give the file with --model to use it."
        )
    return values, warnings


def _refuse_rivals(table: SideTable, kind: Kind, options: ReadOptions) -> None:
    """A sheet may keep the labels under review beside the expert's, and either could be meant."""
    header = table.header
    task, chosen = value_columns(table, kind, options)
    others = [
        at
        for at, name in enumerate(header)
        if name and at not in (task, chosen) and header_key(name) not in _OTHER_ROLES
        if not re.match(r"p[_ ]", name, re.I)
    ]
    usual = {header_key(name) for rank in LABEL_NAMES for name in rank}
    if Role(kind, (TRUTH_NAMES,)).candidates([header[chosen]]):
        # The header says what it holds. In a vote file, `label` is plainly the votes.
        has_votes = Role("worker", WORKER_NAMES).candidates(header)
        others = [at for at in others if header_key(header[at]) in usual and not has_votes]
    rows = [cells for _, cells in table.rows([chosen, *others])] if others else []
    labels = {*map(resemblance, {cells[0] for cells in rows} - {""})}
    for place, at in enumerate(others, 1):
        filled = [cells[place] for cells in rows if cells[place]]
        if not filled or all(cells[place] == cells[0] for cells in rows):
            continue
        alike = {cell for cell in set(filled) if resemblance(cell) in labels}
        is_named = _CORRECTS.search(header[at]) or header_key(header[at]) in LABEL_NAMES[0]
        if is_named or 2 * sum(cell in alike for cell in filled) >= len(filled):
            raise InputError(
                f"{table.place}: two columns could hold the {kind}: "
                f"{listed([header[chosen], header[at]], 30)}. Head the one with the right labels "
                f"'truth', and remove the other. Or {table.advice('label')}."
            )


def column_values(
    table: SideTable, kind: Kind, options: ReadOptions
) -> tuple[dict[str, str], list[str]]:
    markers = options.markers
    values: dict[str, str] = {}
    rows: dict[str, int] = {}
    classes, refused = {*table.job.classes, *declared_classes(options)}, {}
    # Labels under audit belong to no job, and stand as they are, whatever they say.
    are_replies = bool(table.job.questions)
    answers: dict[str, str | None] = {}  # in each reply, or None for a refusal
    for row, (task, value) in table.rows(value_columns(table, kind, options)):
        if are_replies and value and value not in markers:
            if value not in answers:
                answers[value] = _answer_in(value, classes, table, row)
            if answers[value] is None:
                refused[task] = value
            value = answers[value] or ""
        if not value or value in markers:
            continue
        if not task:
            raise InputError(
                f"{table.where(row)}: the {kind} {shown(value)} has no task id. "
                "Fill it in or remove the row."
            )
        known, first = values.setdefault(task, value), rows.setdefault(task, row)
        if known != value and label_form(known) != label_form(value):
            raise InputError(
                f"{table.where(row)}: task {shown(task)} has the {kind} {shown(value)} here, but "
                f"{shown(known)} in row {first}. Keep one row for each task."
            )
        if len(values) > limits.MAX_TASKS:
            raise too_many(table.place, limits.MAX_TASKS, "tasks")
    if not values and kind == "known label":  # the expert may not have answered yet
        return {}, [f"{table.place}: has no known labels."]
    if not values:
        raise InputError(f"{table.place}: has no {kind} values. Add a row for each task.")
    nulls = nulls_among_numbers(set(values.values()), declared_classes(options))
    values = {task: value for task, value in values.items() if value not in nulls}
    doubts = doubts_about_ids(values)
    if silent := [task for task in refused if task not in values]:
        doubts.append(unanswered(silent, f"refused, as in {shown(refused[silent[0]])}"))
    if (
        are_replies
        and kind in ("model's label", "prelabel")
        and (prose := _in_prose(values, classes))
    ):
        doubts.append(unanswered(prose, f"no bare label, as in {shown(values[prose[0]])}"))
        for task in prose:
            del values[task]
    doubts += [read_as_no_answer(nulls)] if nulls else []
    return values, table.warnings + [f"{table.place}: {doubt}" for doubt in doubts]


def _in_prose(values: dict[str, str], classes: Collection[str]) -> list[str]:
    """The few tasks with a sentence for a reply. It may name a class only to rule it out."""
    counts = Counter(values.values())
    usual = classes or [label for label, n in counts.items() if n > 1]
    longest = max((len(name.split()) for name in usual), default=math.inf)
    long = {text for text in counts if len(text.split()) > longest + 2}
    long = {text for text in long if classes or re.search(r"[.:!\n]", text)}
    tasks = [task for task, text in values.items() if text in long]
    return tasks if len(tasks) <= max(len(values) // 5, len(values) > 1) else []


def _answer_in(reply: str, classes: Collection[str], table: SideTable, row: int) -> str | None:
    if reply in classes:
        return reply
    fields = fields_of(reply)
    answer = cell(fields.get(label_field(fields, None, classes, (), table.where(row)))).strip()
    if is_refusal(answer, table.job.classes):
        return None
    return reply if answer == reply else answer  # which knows how it was written


def doubts_about_ids(tasks: Collection[str]) -> list[str]:
    """None for a column of floats, which `as_in_job` reads."""
    is_floats = all(whole(task) != task for task in tasks)
    return id_doubts("task", [*map(whole, tasks)] if is_floats else [*tasks])


def refuse_totals(table: SideTable, matrix: Matrix) -> None:
    if matrix.keys and is_total(matrix.keys[-1]):
        raise InputError(f"{table.where(matrix.rows[-1])}: looks like a row of totals. Remove it.")


def one_row_each(table: SideTable, matrix: Matrix, what: str) -> tuple[ByTask, list[str]]:
    """The matrix by task, and warnings. A row may be repeated, but not contradicted."""
    rows, tasks, values = matrix
    if not tasks:
        raise InputError(f"{table.place}: has no {what}. Add a row for each task.")
    refuse_totals(table, matrix)
    first: dict[str, int] = {}
    for at, task in enumerate(tasks):
        if not task:
            raise InputError(f"{table.where(rows[at])}: has no task id. Fill it in or remove it.")
        if (earlier := first.setdefault(task, at)) != at and (values[earlier] != values[at]).any():
            raise InputError(
                f"{table.where(rows[at])}: task {shown(task)} has other {what} in row "
                f"{rows[earlier]}. Keep one row for each task."
            )
    kept = values if len(first) == len(tasks) else values[[*first.values()]]
    doubts = [f"{table.place}: {doubt}" for doubt in doubts_about_ids(first)]
    return ([*first], kept), table.warnings + doubts


def _rank(name: str | None) -> tuple[tuple[str, ...], ...]:
    return ((name,),) if name else ()


def value_columns(table: SideTable, kind: Kind, options: ReadOptions) -> list[int]:
    id_role, role = task_role(options), value_role(kind, options)
    named = [index for index, name in enumerate(table.header) if name]
    has_workers = Role("worker", WORKER_NAMES).candidates(table.header)
    if len(named) == 2 and not has_workers and not role.candidates(table.header):
        # Beside the ids there is only one column that the user can mean.
        (task,) = table.find(id_role)
        return [task, *(index for index in named if index != task)]
    return table.find(id_role, role)
