"""Label Studio's CSV, TSV and JSON-MIN: a row for each annotation, with the task's data in it."""

from collections.abc import Sequence

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.contents import Contents
from adaptive.io.layouts.facets import choose_facet, split_question
from adaptive.io.layouts.json_answers import is_region, labels_in, parsed
from adaptive.io.layouts.label_studio import OUR_PREFIX, OUR_TASK
from adaptive.io.layouts.records import Mention, Record, Records
from adaptive.io.layouts.selection import Selection
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, LABEL_NAMES, TASK_NAMES, TRUTH_NAMES, Role
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table import TextTable

_MARKS = ("id", "annotator", "annotation_id", "lead_time")
_OWN = Role("own", ((*_MARKS, "created_at", "updated_at", "agreement"),))
_NO_VOTES = Role("other", ((*COMMENT_NAMES, *TRUTH_NAMES),))
_LABEL = Role("label", LABEL_NAMES)
SIGNATURE = tuple(Role(name, (), chosen=name) for name in _MARKS)

Columns = dict[str, Sequence[str]]


def read(table: TextTable, options: ReadOptions) -> Records:
    rows = [cells for _, cells in table.rows()]
    columns: Columns = {name: [row[at] for row in rows] for at, name in enumerate(table.header)}
    id_, annotator, annotation, _ = table.find(*SIGNATURE)
    named = options.task_column and options.task_column.removeprefix("data.")
    ids = named or _task_column(columns, table.header[id_])
    task_role = Role("task", (), "--task-column", ids)
    worker = Role("worker", (("annotator",),), "--worker-column", options.worker_column)
    task, _ = table.find(task_role, worker)
    tasks = columns[table.header[task]]
    fields = {
        name: cells
        for name, cells in columns.items()
        if name and not (_OWN.candidates([name]) or name.startswith(OUR_PREFIX))
    }
    varying = [name for name, cells in fields.items() if _variation(cells, tasks)]
    wanted, facet = split_question(options.question or options.label_column)
    if wanted is None:
        answered = [bool(row[annotator] or row[annotation]) for row in rows]
        others = {name: cells for name, cells in fields.items() if name != table.header[task]}
        wanted = _answers_column(others, varying, tasks, sum(answered), table.place)
    chosen = Selection(
        table,
        table.find(task_role, worker, Role("label", (), "--label-column", wanted)),
        {"gold": (TRUTH_NAMES,), "finished": (("created_at",),), "seconds": (("lead_time",),)},
    )
    question = chosen.names["label"]
    answers = _answers(columns, question, table.place)
    given = [answers[text] for text in columns[question]]
    start = choose_facet(given, question, facet, table.place, chosen.warnings)
    data = [name for name in fields if name != question and name not in varying]
    contents: Contents = {}
    for at, name in enumerate(tasks):
        if name not in contents:
            contents[name] = {field: columns[field][at] for field in data}

    def record(row: int, cells: list[str]) -> Record | str:
        *cells, annotation_id = cells
        if not (annotation_id or cells[1]):
            return Mention(cells[0])
        cells[2], drop = common.one_label([x for x in answers[cells[2]] if x.startswith(start)])
        return row, [*cells, drop, annotation_id]

    return Records(
        "label_studio",
        table.place,
        chosen.names,
        common.converted(chosen.records([annotation]), record),
        (*chosen.details, "drop"),
        chosen.warnings,
        contents=contents,
    )


def _task_column(columns: Columns, id_: str) -> str:
    """The user's own ids serve better than Label Studio's, if they name the same tasks."""
    if OUR_TASK in columns and all(columns[OUR_TASK]):
        return OUR_TASK
    names, count = [*columns], len({*columns[id_]})
    for name in (names[at] for at in Role("task", TASK_NAMES).candidates(names)):
        own = columns[name]
        if all(own) and len({*own}) == count and not _variation(own, columns[id_]):
            return name
    return id_


def _variation(cells: Sequence[str], tasks: Sequence[str]) -> int:
    """How many values there are beyond one for each task."""
    return len({*zip(tasks, cells, strict=True)}) - len({*tasks})


def _answers_column(
    fields: Columns, varying: list[str], tasks: Sequence[str], answered: int, place: str
) -> str:
    """Data and answers stand side by side under any names, but only answers vary within a task."""

    def has_classes(name: str) -> bool:
        filled = [*filter(None, fields[name])]
        distinct = {*filled}
        if _NO_VOTES.candidates([name]) or any(labels_in(parsed(x)) is None for x in distinct):
            return False
        chances = len(filled) if name in varying else len({*tasks})
        repeats = len(distinct) < chances or (name in varying and len(filled) == answered < 4)
        return bool(_LABEL.candidates([name])) or (repeats and bool(filled))

    def is_sparse(name: str) -> bool:
        return 2 * sum(map(bool, fields[name])) < answered

    names = [*filter(has_classes, fields)]
    if asked := [name for name in names if name in varying and not is_sparse(name)]:
        # A few edits make the tasks' own `label` vary too, though far less than answers do.
        spread = {name: _variation(fields[name], tasks) for name in asked}
        enough = max(2, max(spread.values()) / 2)
        usual = [asked[at] for at in _LABEL.candidates(asked) if spread[asked[at]] >= enough]
        names = usual or asked
    if len(names) == 1 or (fields and not answered):
        return (names or [*fields])[0]
    problem = "several columns could hold the label:" if names else "found no classes among"
    raise InputError(
        f"{place}: {problem} {listed(names or [*fields], 30)}. Choose one with --label-column NAME."
    )


def _answers(columns: Columns, question: str, place: str) -> dict[str, list[str]]:
    """The labels in each different cell."""
    answers = {}
    for text in dict.fromkeys(columns[question]):
        value = parsed(text)
        labels = labels_in(value)
        # Several ticks are one object. A list has an answer for each region.
        is_several = isinstance(value, list) and len(value) > 1
        if labels is None or (is_several and _has_regions(columns)):
            raise InputError(
                f"{place}: {question!r} holds {shown(text)}, which is about regions or is no "
                "class. Choose another column with --label-column NAME, or export as JSON."
            )
        answers[text] = [*filter(None, labels)]
    return answers


def _has_regions(columns: Columns) -> bool:
    firsts = (parsed(next(filter(None, cells), "")) for cells in columns.values())
    return any(isinstance(value, list) and any(map(is_region, value)) for value in firsts)
