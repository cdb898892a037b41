"""A file that lists tasks."""

from pathlib import Path

from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.table import read_table
from adaptive.votefiles.task_values import task_role


def read_tasks(path: str | Path, options: ReadOptions = ReadOptions()) -> list[str]:  # noqa: B008
    """Each task id once, in the file's order."""
    role = task_role(options)
    table = read_table(path, [role])
    rows = [cells for _, cells in table.rows(table.find(role) if len(table.header) > 1 else [0])]
    if not role.candidates(table.header):
        rows.insert(0, table.header)
    return list(dict.fromkeys(cells[0] for cells in rows if cells[0]))
