"""A file that lists tasks."""

import re
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts import toloka
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import ROUND_COLUMNS, ROUND_EXTRAS, TEAM_COLUMNS, Role
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.grids import Row
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tasks.side_table import (
    Job,
    as_in_job,
    own_columns,
    side_file,
    side_table,
    task_role,
)
from adaptive.io.tasks.task_values import doubts_about_ids
from adaptive.io.votes.reading import read_export
from adaptive.io.votes.tally import tally
from adaptive.io.votes.vote_file import VoteFile

_LONE_HEADER = re.compile(
    r"(.*[\W_])?(ids?|(open)?[\W_]*(tasks?|items?))|(file_?)?name|file|url|text", re.I
)
_PREAMBLE = re.compile(r"sep=.?|# .*")
_UNIT = re.compile(r"-+|–|#|%|\(.*\)|\[.*\]")
_HEAD_IT = "Put the header 'task' directly above the ids, in the first row."


@dataclass(frozen=True)
class TaskColumns:
    """What the tasks bring with them, such as their text, for a round to carry."""

    names: list[str] = field(default_factory=list)
    cells: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # which matter only once they are written

    @classmethod
    def of_export(cls, export: VoteFile) -> "TaskColumns":
        contents = export.contents
        names = [*dict.fromkeys(name for data in contents.values() for name in data)]
        return cls(names, {t: [data.get(n, "") for n in names] for t, data in contents.items()})

    def of(self, task: str) -> Sequence[Any]:
        return self.cells.get(task) or [""] * len(self.names)

    def without(self, hidden: Sequence[int]) -> "TaskColumns":
        """Less the columns at these places, which give a label away."""
        if not hidden:
            return self
        kept = [at for at in range(len(self.names)) if at not in hidden]
        note = (
            f"Left {listed([self.names[at] for at in hidden], 30)} out of the round, because "
            "workers who can see a label tend to agree with it. If they need such a column, give "
            "it a header and cells that name no label."
        )
        cells = {task: [row[at] for at in kept] for task, row in self.cells.items()}
        return TaskColumns([self.names[at] for at in kept], cells, [*self.warnings, note])


def read_tasks(
    path: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    warnings: list[str] | None = None,
) -> list[str]:
    """Each task id once. Doubts about the file are added to `warnings`."""
    return read_open_tasks(path, options, [] if warnings is None else warnings)[0]


def read_open_tasks(
    path: Source, options: ReadOptions, warnings: list[str], known: Collection[str] = ()
) -> tuple[list[str], TaskColumns]:
    """As `read_tasks`, and the tasks' own columns. A `known` id is never taken for a header."""
    ids, columns = _listed(path, options, warnings, known)
    if spelt := as_in_job(ids, known):
        ids = [spelt.get(task, task) for task in ids]
        columns = replace(columns, cells={spelt.get(t, t): c for t, c in columns.cells.items()})
    tasks = list(dict.fromkeys(ids))
    if len(tasks) > limits.MAX_TASKS:
        raise too_many(str(path), limits.MAX_TASKS, "tasks")
    warnings += [f"{path}: {doubt}" for doubt in doubts_about_ids(tasks)]
    return tasks, columns


def listed_in_order(path: str, options: ReadOptions) -> list[str]:
    """A task for each row, with any repeats."""
    return _listed(path, options, [], ())[0]


def _listed(
    source: Source, options: ReadOptions, warnings: list[str], known: Collection[str]
) -> tuple[list[str], TaskColumns]:
    if isinstance(source, Frame) and len(source.header) == 1:  # which holds the ids
        source = replace(source, index=None)
    file, (_, own) = side_file(source, options), own_columns(source)
    warnings += file.warnings
    if not own and (records := read_export(file, options)):
        export = tally(records, options, allow_empty=True)
        return export.tasks + export.unvoted, TaskColumns.of_export(export)
    role = task_role(options)
    table: TextTable
    if not own and not file.has([role]) and file.has([toloka.INPUTS]):
        table = file.table([toloka.INPUTS])
        keys = toloka.input_columns(table.header)
    else:
        column = None if own or file.has_among_columns(role) else file.lone_column()
        if column is not None:
            ids = _below_any_header(column, role, file.place, warnings)
            # The ids may be all that there is to show, as with the addresses of images.
            above = [cells[0] for _, cells in column[: len(column) - len(ids)]]
            names = [name for name in above[-1:] if not _PREAMBLE.fullmatch(name)]
            ids = _below_any_units(ids, known, file.place, warnings) if names else ids
            # A frame has its header only once.
            if names and names[0] in ids and not (names[0] in known or isinstance(source, Frame)):
                ids = _without_repeated_header(ids, names[0], file.place, warnings)
            return ids, TaskColumns(names, {task: [task] * len(names) for task in ids})
        table = side_table(source, options, job=Job(known), file=file)
        table.file_warnings = []
        keys = table.find(role)
    ids = [toloka.joined(cells) for _, cells in table.rows(keys)]
    ids = _below_any_units(ids, known, table.place, warnings)
    if blanks := ids.count(""):
        warnings.append(f"{table.place}: rows with no task id were ignored ({blanks:,} in all).")
    warnings += table.warnings
    return list(filter(None, ids)), _columns(table, keys)


def _below_any_units(
    ids: list[str], known: Container[str], place: str, warnings: list[str]
) -> list[str]:
    """A second row of the header has `-` or `(number)` where the ids are, unlike any of them."""
    if len(ids) < 2 or ids[0] in known or not _UNIT.fullmatch(ids[0]):
        return ids
    if any(map(_UNIT.fullmatch, ids[1:])):
        return ids
    warnings.append(f"{place}: {shown(ids[0])} below the header was skipped as a row of units.")
    return ids[1:]


def _columns(table: TextTable, keys: list[int]) -> TaskColumns:
    """Those that have a name, and one value for each task. An earlier round's orders are stale."""
    header = table.written_header
    ours = (*ROUND_COLUMNS[1:], *ROUND_EXTRAS, *TEAM_COLUMNS * (TEAM_COLUMNS[0] in header[3:4]))
    stale = ours if tuple(header[:3]) == ROUND_COLUMNS else ()
    rows: dict[str, list[str]] = {}
    varying: dict[int, str] = {}
    for cells, written in table.written_rows(keys):
        if task := toloka.joined(cells):
            first = rows.setdefault(task, written)
            if first is not written:
                varying |= {
                    at: task for at, cell in enumerate(written) if cell.strip() != first[at].strip()
                }
    named = [at for at, name in enumerate(header) if name and name not in stale]
    kept = [at for at in named if at not in varying or at in keys]
    notes = [
        f"{table.place}: the round lacks the column {shown(header[at])}, as task "
        f"{shown(varying[at])} has several values in it. Keep one row for each task."
        for at in named
        if at not in kept
    ]
    by_task = {task: [row[at] for at in kept] for task, row in rows.items()}
    return TaskColumns([header[at] for at in kept], by_task, notes)


def _below_any_header(column: list[Row], role: Role, path: str, warnings: list[str]) -> list[str]:
    column = list(dropwhile(lambda row: _PREAMBLE.fullmatch(row[1][0]), column))
    texts = [cells[0] for _, cells in column]
    head = _header_place(texts, role)
    if head is not None:
        if head:
            warnings.append(f"{path}: the rows above {shown(texts[head])} were skipped as a title.")
        return texts[head + 1 :]
    doubtful = [at for at, text in enumerate(texts[:10]) if text.casefold() in ("task", "task_id")]
    if len(texts) > 2 and _stands_out(texts[0], texts[1:]):
        doubtful.append(0)
    if doubtful:
        row, (text,) = column[doubtful[0]]
        raise InputError(f"{path}, row {row}: {shown(text)} may be a header or a task. {_HEAD_IT}")
    return texts


def _without_repeated_header(ids: list[str], head: str, path: str, notes: list[str]) -> list[str]:
    """Lists that were joined end to end keep their headers, but a task may have that name too."""
    others = [text for text in ids if text != head]
    if head not in (ids[0], ids[-1]) and _stands_out(head, others):
        notes.append(
            f"{path}: {shown(head)} comes again, and was skipped as a header. If it is a task, "
            "give the column another header, such as 'item_id'."
        )
        return others
    notes.append(f"{path}: {shown(head)} was read as a task too. If it is a header, remove it.")
    return ids


def _header_place(texts: list[str], role: Role) -> int | None:
    """A title has several words, or lacks the ids' digits. Other text may be a task."""
    role, head = replace(role, pattern=_LONE_HEADER), None
    for at, text in enumerate(texts[:10]):
        if role.candidates([text]) and (head is None or " " in texts[head]):
            head = at
        below = texts[at + 2 : at + 12]
        if " " not in text and (head == at or not below or not _stands_out(text, below)):
            break
    return head


def _stands_out(text: str, ids: list[str]) -> bool:
    if " " in text and not any(" " in other for other in ids):
        return True
    return not _has_digit(text) and all(map(_has_digit, ids))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
