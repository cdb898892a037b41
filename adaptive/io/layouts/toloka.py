"""Toloka's assignments: one row per task on a page."""

import re
from collections.abc import Sequence

from adaptive.io.layouts import common
from adaptive.io.layouts.contents import Contents
from adaptive.io.layouts.records import Record, Records
from adaptive.io.layouts.selection import Selection
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role
from adaptive.io.tables.spelling import as_written, composed
from adaptive.io.tables.table import TextTable

_OUTPUT = re.compile(r"output\W*[:_ ](.+)", re.I)
_INPUT = re.compile(r"input\s*:.+", re.I)
TASK_ID = "ASSIGNMENT:task_id"
SIGNATURE = (Role("worker", (("ASSIGNMENT:worker_id",),)), Role("output", (), pattern=_OUTPUT))
INPUTS = Role("input", (), pattern=_INPUT)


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
    task, worker = common.id_roles(options, TASK_ID, "ASSIGNMENT:worker_id")
    outputs = {name: match[1] for name in table.header if (match := _OUTPUT.fullmatch(name))}
    label = common.answer_role(table, options, outputs)
    has_ids = task.chosen or task.candidates(table.header)
    shown = input_columns(table.header)
    inputs = [] if has_ids else shown
    columns = [inputs[0], *table.find(worker, label)] if inputs else table.find(task, worker, label)
    chosen = Selection(
        table,
        columns,
        {
            "drop": (("ASSIGNMENT:status",),),
            "gold": ((f"GOLDEN:{outputs.get(table.header[columns[2]], '')}",),),
            "started": (("ASSIGNMENT:started",),),
            "finished": (("ASSIGNMENT:submitted",),),
            "price": (("ASSIGNMENT:reward",),),
            "page": (("ASSIGNMENT:assignment_id",),),
        },
    )
    if inputs:
        chosen.names["task"] = joined([table.header[column] for column in inputs])
    status, page = chosen.place("drop"), chosen.place("page")
    names, end = [table.header[column] for column in shown], len(chosen.columns)
    contents: Contents = {}

    def record(row: int, given: list[str]) -> Record:
        cells, data = given[:end], given[end:]
        if inputs:
            cells[0] = joined(data)
        if cells[0] not in contents:
            contents[cells[0]] = dict(zip(names, data, strict=True))
        if status:
            cells[status] = common.drop_for_status(cells[status], table, row)
        return row, [*cells, cells[page] if page else ""]

    records = common.converted(chosen.records(shown), record)
    return Records(
        "toloka",
        table.place,
        chosen.names,
        records,
        chosen.details,
        chosen.warnings,
        contents=contents,
    )
