"""Votes that are grouped by worker: a row for each, or a key of a JSON object."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import named_columns, names_several, task_role, varying
from adaptive.io.layouts.long_table import long_roles, read_long
from adaptive.io.layouts.records import Answer, Fit, Records
from adaptive.io.layouts.wide_table import (
    RATERS,
    columns_of_votes,
    may_hold_votes,
    repeats,
    row_ids,
)
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES
from adaptive.io.tables.spelling import is_total, listed, named, shown
from adaptive.io.tables.table import TextTable

_DIGITS = re.compile(r"\d+")
_LABEL_FIELD = re.compile(rf"\.({'|'.join(LABEL_NAMES[0])})$")  # as JSON gives `t1.label`


def fits(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """A column for each task. It is sure if the rows are headed or numbered as workers."""
    header, flag = table.header, options.label_column
    task, workers, label = (role.candidates(header) for role in long_roles(options))
    is_other = label or options.task_column or (task and workers) or len(workers) > 1
    if is_other or RATERS.candidates(header) or (options.worker_column and not workers):
        return
    worker = workers[0] if workers else 0
    if names_several(flag) and (workers or options.layout):
        tasks = named_columns(
            ["" if at == worker else name for at, name in enumerate(header)],
            flag or "",
            "--label-column",
            table.place,
        )
    elif flag or not (tasks := columns_of_votes(table, worker, options)):
        return
    elif fields := [at for at, name in enumerate(header) if _LABEL_FIELD.search(name)]:
        tasks = fields
    else:  # one on which all agree may share no label, but it is numbered as the others are
        stems = {_DIGITS.sub("0", header[at]) for at in tasks}
        tasks = [
            at for at, name in enumerate(header) if at != worker and _DIGITS.sub("0", name) in stems
        ]
    names = [name for _, (name,) in table.rows([worker]) if name]
    is_sure = bool(workers) or len(RATERS.candidates(names)) == len(names) > 0
    numbered = [at for at in tasks if _DIGITS.search(header[at])]
    # Among `unit1` and `unit2`, `experience` may be about the worker.
    choices = [numbered, tasks] if len(tasks) > len(numbered) > 1 and not flag else [tasks]
    is_keyed = table.header_row == 0 and header[0] == "task"  # by JSON, which does not say what by
    if names and (
        is_sure or options.layout or is_keyed or not task_role(options).candidates(header)
    ):
        for own in choices:
            columns = f" --label-column {named(','.join(header[at] for at in own))}"
            yield Fit(
                f"each row, such as {shown(names[0])}, is a worker, and the tasks are "
                + listed([header[at] for at in own], 3),
                "--layout by_worker" + columns * (len(choices) > 1),
                partial(_read, table, worker, own, bool(flag)),
                is_sure and len(choices) == 1,
            )


def _read(table: TextTable, worker: int, columns: list[int], is_named: bool) -> Records:
    header = table.header
    tasks = [_LABEL_FIELD.sub("", header[at]) for at in columns]
    names = {"task": listed(tasks, 10), "worker": header[worker], "label": "the tasks' cells"}
    records = Records("by_worker", table.place, names, table, mentioned=tasks)
    for row, (name,) in table.rows([worker]):
        if is_total(name) or (name and not may_hold_votes([name])):
            raise InputError(
                f"{table.where(row)}: {shown(name)} looks like no worker. Remove or rename it."
            )
    read = {worker, *columns}
    if not is_named and (
        rest := [name for at, name in enumerate(header) if name and at not in read]
    ):
        records.warn(
            f"{listed(rest, 10)} share no labels with the other columns, and were left out. If "
            "they are tasks, name them all, as in --label-column 'unit*'."
        )
    return records.giving(
        Answer(row, task, name, label)
        for row, (name, *labels) in records.rows([worker, *columns])
        for task, label in zip(tasks, labels, strict=True)
        if label
    )


def fits_keyed(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """As in `{"ann": [{"id": 1, "label": "cat"}]}`, where the keys are an unnamed first column."""
    _, worker, label = (role.candidates(table.header) for role in long_roles(options))
    if table.header_row or table.header[0] or worker or options.worker_column or not label:
        return
    if (task := row_ids(table, options)) and repeats(table, 0) and varying(table, task, [0]):

        def read() -> Records:
            table.header[0] = keys = "the outer keys"
            return read_long(
                table, replace(options, task_column=table.header[task], worker_column=keys)
            )

        yield Fit("each outer key is a worker", "--layout long", read)
