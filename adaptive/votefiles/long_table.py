"""The long layout: one row per vote."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

from adaptive.votefiles.columns import LABEL_NAMES, TASK_NAMES, WORKER_NAMES, Role
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.records import Record, Records
from adaptive.votefiles.spelling import shown
from adaptive.votefiles.table import read_table


def read_long(path: Path, options: ReadOptions) -> Records:
    roles = (
        Role("task", TASK_NAMES, "--task-column", options.task_column),
        Role("worker", WORKER_NAMES, "--worker-column", options.worker_column),
        Role("label", LABEL_NAMES, "--label-column", options.label_column),
    )
    table = read_table(path, roles)
    columns = table.find(*roles)
    warnings: list[str] = []

    def items() -> Iterator[Record | str]:
        for row, (task, worker, label) in table.rows(columns):
            yield row, task, worker, label
        yield from repeat("repeated header", table.repeated_headers)
        warnings.extend(table.warnings)

    source = f"column {shown(table.header[columns[2]])}"
    return Records("long", table.place, source, items(), warnings)
