"""Toloka's assignments: its table, with a row for each task on a page, and its API's replies."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role
from adaptive.io.tables.json_rows import Entry, JsonGrid, cell, is_entries, table_of
from adaptive.io.tables.spelling import as_written, composed
from adaptive.io.tables.table import TextTable

_OUTPUT = re.compile(r"output\W*[:_ ](.+)", re.I)
_INPUT = re.compile(r"input\s*:.+", re.I)
TASK_ID = "ASSIGNMENT:task_id"
SIGNATURE = (Role("worker", (("ASSIGNMENT:worker_id",),)), Role("output", (), pattern=_OUTPUT))
INPUTS = Role("input", (), pattern=_INPUT)
_API_COLUMNS = {
    "id": "assignment_id",
    "user_id": "worker_id",
    "status": "status",
    "created": "started",
    "submitted": "submitted",
    "reward": "reward",
}


def joined(inputs: Sequence[str]) -> str:
    """A task's id where the file has none. Escaping keeps different inputs apart."""
    if len(inputs) == 1 or not any(inputs):
        return inputs[0]
    parts = (as_written(text).replace("\\", "\\\\").replace("|", "\\|") for text in inputs)
    return composed(" | ".join(parts).strip())


def input_columns(header: Sequence[str]) -> list[int]:
    """By name, so that ids do not depend on the order of the columns."""
    return sorted(INPUTS.candidates(header), key=lambda column: header[column].casefold())


def read(table: TextTable, options: ReadOptions) -> Records:
    """The outputs of each task on each page. Without task ids, the inputs name the tasks."""
    task, worker = common.id_roles(options, TASK_ID, "ASSIGNMENT:worker_id")
    outputs = {name: match[1] for name in table.header if (match := _OUTPUT.fullmatch(name))}
    headers = common.answer_headers(table, options, outputs)
    asked = {outputs.get(name, name): name for name in headers}
    labels = common.columns_headed(table, asked.values())
    golden = [table.column(f"GOLDEN:{name}") for name in asked]
    has_ids = task.chosen or task.candidates(table.header)
    shown = input_columns(table.header)
    inputs = [] if has_ids else shown
    ids = [inputs[0], *table.find(worker)] if inputs else table.find(task, worker)
    records = Records.of(
        "toloka",
        table,
        [*ids, labels[0]],
        drop=(("ASSIGNMENT:status",),),
        gold=(tuple(table.header[at] for at in golden if at is not None)[:1],),
        started=(("ASSIGNMENT:started",),),
        finished=(("ASSIGNMENT:submitted",),),
        price=(("ASSIGNMENT:reward",),),
        page=(("ASSIGNMENT:assignment_id",),),
    ).asking(asked)
    names = [table.header[column] for column in shown]
    if inputs:
        records.columns["task"] = joined(names)

    def answers() -> Iterator[Answer]:
        for answer, cells in records.with_cells(*labels, *golden, *shown):
            given, data = [*map(_ticked, cells[: 2 * len(asked)])], cells[2 * len(asked) :]
            if inputs:
                answer.task = joined(data)
            if answer.task not in records.contents:
                records.contents[answer.task] = dict(zip(names, data, strict=True))
            answer.drop = common.drop_for_status(answer.drop, table, answer.row)
            answer.id = answer.page
            ticks = (cell or common.NO_TICKS for cell in given)
            yield from records.spread(answer, ticks, given[len(asked) :])

    return records.giving(answers())


def _ticked(text: str) -> str:
    """A group of tick boxes is an object, which leaves out those that were never touched."""
    value = common.parsed(text)
    if isinstance(value, dict) and all(isinstance(tick, bool) for tick in value.values()):
        return common.packed(composed(name) for name in value if value[name])
    return text


def fits_api(grid: JsonGrid) -> bool:
    """Whether any record is an assignment as the API gives it."""
    return any(
        "user_id" in page and ("task_suite_id" in page or page.keys() >= {"tasks", "solutions"})
        for _, page in grid.records
    )


def read_api(grid: JsonGrid, options: ReadOptions) -> Records:
    """The API's assignments are put in the rows of Toloka's own table."""
    rows = [
        (number, row)
        for number, page in grid.records
        for row in _rows(page, f"{grid.place}, entry {number}")
    ]
    if not any(name.startswith("OUTPUT:") for _, row in rows for name in row):
        raise InputError(f"{grid.place}: none of Toloka's assignments has a solution yet.")
    records = read(table_of(grid.place, rows), options)
    _, last = grid.documents[-1]
    if isinstance(last, dict) and last.get("has_more"):
        raise InputError(
            f"{grid.place}: 'has_more' is true, so Toloka has further assignments. Fetch them, "
            "and add each reply to the end of the file. To use only these, change it to false."
        )
    records.row_noun = "entry"
    return records


def _rows(page: Entry, where: str) -> Iterator[Entry]:
    tasks = page.get("tasks") or [{}]
    solutions = page.get("solutions") or []
    if not (is_entries(tasks) and is_entries(solutions) and len(solutions) in (0, len(tasks))):
        raise InputError(
            f"{where}: its 'tasks' and 'solutions' do not pair up. Use Toloka's reply as it came."
        )
    own = {f"ASSIGNMENT:{name}": page.get(key) for key, name in _API_COLUMNS.items()}
    if page.get("status") == "ACTIVE" and not solutions:
        return  # still in the worker's hands
    for task, solution in zip(tasks, solutions or [{}] * len(tasks), strict=True):
        yield (
            own
            | ({TASK_ID: task["id"]} if "id" in task else {})
            | _prefixed("INPUT", task.get("input_values"))
            | _prefixed("OUTPUT", solution.get("output_values"))
            | _known(task.get("known_solutions"))
        )


def _prefixed(prefix: str, values: Any) -> Entry:
    fields = values if isinstance(values, dict) else {}
    return {f"{prefix}:{name}": cell(value) for name, value in fields.items()}


def _known(solutions: Any) -> Entry:
    """The values on which all the fully right solutions agree."""
    right = [
        _prefixed("GOLDEN", solution.get("output_values"))
        for solution in (solutions if is_entries(solutions) else ())
        if cell(solution.get("correctness_weight")) in ("", "1", "1.0")
    ]
    agreed = right[0].items() if right else ()
    return {name: value for name, value in agreed if all(r.get(name) == value for r in right)}
