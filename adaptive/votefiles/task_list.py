"""A file that lists tasks."""

import re
from dataclasses import replace
from pathlib import Path

from adaptive.core import limits
from adaptive.core.errors import InputError
from adaptive.votefiles.cells import Row
from adaptive.votefiles.columns import Role
from adaptive.votefiles.doubts import id_doubts
from adaptive.votefiles.layouts import read_export
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.platforms import toloka
from adaptive.votefiles.spelling import shown
from adaptive.votefiles.table import TableFile
from adaptive.votefiles.tally import tally
from adaptive.votefiles.task_values import task_role

_LONE_HEADER = re.compile(
    r"(.*[\W_])?(ids?|(open)?[\W_]*(tasks?|items?))|(file_?)?name|file|url|text", re.I
)
_HEAD_IT = "Put the header 'task' directly above the ids, in the first row."


def read_tasks(
    path: str | Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    warnings: list[str] | None = None,
) -> list[str]:
    """Each task id once. Doubts about the file are added to `warnings`."""
    file, notes = TableFile(path), [] if warnings is None else warnings
    tasks = list(dict.fromkeys(_ids(file, options, notes)))
    if len(tasks) > limits.MAX_TASKS:
        raise InputError(
            f"{path}: has more than the limit of {limits.MAX_TASKS:,} tasks. Split it."
        )
    notes += [f"{path}: {doubt}" for doubt in id_doubts("task", tasks)]
    return tasks


def _ids(file: TableFile, options: ReadOptions, warnings: list[str]) -> list[str]:
    if records := read_export(file, options):
        export = tally(records, options, allow_empty=True)
        return export.tasks + export.unvoted
    role = task_role(options)
    if not file.has([role]) and file.has([toloka.INPUTS]):
        table = file.table([toloka.INPUTS])
        rows = table.rows(toloka.input_columns(table.header))
        ids = [toloka.joined(cells) for _, cells in rows]
    else:
        column = file.lone_column()
        if column is not None:
            return _below_any_header(column, role, file.path)
        table = file.table([role])
        ids = [task for _, (task,) in table.rows(table.find(role))]
    if blanks := ids.count(""):
        warnings.append(f"{table.place}: rows with no task id were ignored ({blanks:,} in all).")
    warnings += table.warnings
    return list(filter(None, ids))


def _below_any_header(column: list[Row], role: Role, path: Path) -> list[str]:
    texts = [cells[0] for _, cells in column]
    role = replace(role, pattern=_LONE_HEADER)
    # A title has several words. Any other text above a header may be a task.
    titles = next((at for at, text in enumerate(texts[:10]) if " " not in text), 9)
    heads = [at for at, text in enumerate(texts[: titles + 1]) if role.candidates([text])]
    if heads:
        return [text for text in texts[heads[-1] + 1 :] if text != texts[heads[-1]]]
    for (row, (text,)), below in zip(column[:5], texts[1:], strict=False):
        if task_role(ReadOptions()).candidates([text]) and _has_digit(below):
            raise InputError(f"{path}, row {row}: {shown(text)} may be a header. {_HEAD_IT}")
    if len(texts) > 2 and not _has_digit(texts[0]) and all(map(_has_digit, texts[1:])):
        raise InputError(
            f"{path}, row {column[0][0]}: {shown(texts[0])} may be a header or a task. {_HEAD_IT}"
        )
    return texts


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
