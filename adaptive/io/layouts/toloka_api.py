"""Assignments from Toloka's API, turned into the rows of its own table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import toloka
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry, JsonGrid, cell, is_entries, table_of

_COLUMNS = {
    "id": "assignment_id",
    "user_id": "worker_id",
    "status": "status",
    "created": "started",
    "submitted": "submitted",
    "reward": "reward",
}


def fits(grid: JsonGrid) -> bool:
    return any(
        "user_id" in page and ("task_suite_id" in page or page.keys() >= {"tasks", "solutions"})
        for _, page in grid.records
    )


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    rows = [
        (number, row)
        for number, page in grid.records
        for row in _rows(page, f"{grid.place}, entry {number}")
    ]
    if not any(name.startswith("OUTPUT:") for _, row in rows for name in row):
        raise InputError(f"{grid.place}: none of Toloka's assignments has a solution yet.")
    records = toloka.read(table_of(grid.place, rows), options)
    _, last = grid.documents[-1]
    if isinstance(last, dict) and last.get("has_more"):
        raise InputError(
            f"{grid.place}: 'has_more' is true, so Toloka has further assignments. Fetch them, "
            "and add each reply to the end of the file. To use only these, change it to false."
        )
    return replace(records, row_noun="entry")


def _rows(page: Entry, where: str) -> Iterator[Entry]:
    tasks = page.get("tasks") or [{}]
    solutions = page.get("solutions") or []
    if not (is_entries(tasks) and is_entries(solutions) and len(solutions) in (0, len(tasks))):
        raise InputError(
            f"{where}: its 'tasks' and 'solutions' do not pair up. Use Toloka's reply as it came."
        )
    own = {f"ASSIGNMENT:{name}": page.get(key) for key, name in _COLUMNS.items()}
    if page.get("status") == "ACTIVE" and not solutions:
        return  # still in the worker's hands
    for task, solution in zip(tasks, solutions or [{}] * len(tasks), strict=True):
        yield (
            own
            | ({toloka.TASK_ID: task["id"]} if "id" in task else {})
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
