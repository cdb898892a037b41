"""A round as a file: a table, or tasks for Label Studio to import."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec, Rubric
from adaptive.io.files import Drafts
from adaptive.io.layouts.label_studio import OUR_PREFIX, OUR_TASK
from adaptive.io.tables.columns import ROUND_COLUMNS, ROUND_EXTRAS, TEAM_COLUMNS, Role, header_key
from adaptive.io.tables.frames import Data, as_source
from adaptive.io.tables.joined_ids import id_part_columns
from adaptive.io.tables.lookalikes import refuse_misspelt_tasks
from adaptive.io.tables.spelling import as_written, composed, listed, shown
from adaptive.io.tables.table_file import TableFile
from adaptive.io.tasks.task_list import TaskColumns
from adaptive.io.writing import write_table

ENDINGS = (".tsv", ".json")  # beside those of every table
_POOL, _EXCLUDE = ROUND_EXTRAS
_WORKER, _LABEL = TEAM_COLUMNS
_MOST_LISTED = 11  # points of a scale
_ASSIGNED = [
    Role(name, ((f"data.{OUR_PREFIX}{name}",), (name,)), advised=name) for name in ("task", _WORKER)
]


class Line(NamedTuple):
    task: str
    votes: int
    reason: str
    pool: str
    exclude: list[str]
    worker: str = ""


def write_round(
    path: Path,
    lines: Sequence[Line],
    own: TaskColumns,
    rubric: Rubric = (),
    *,
    pools: bool,
    team: bool = False,
    id_columns: Sequence[str] = (),
) -> list[str]:
    """The ending of `path` chooses the format. Returns warnings."""
    is_import = path.suffix.lower() == ".json"
    notes = list(own.warnings)
    if own.names and (bare := [line.task for line in lines if line.task not in own.cells]):
        lack = f"{path}: the export has nothing to show for {listed(bare, 3)}"
        fix = "Give --tasks a table with the columns of every task."
        if is_import:  # a table may serve as a mere list of ids
            raise InputError(f"{lack}, so people would be paid to label empty tasks. {fix}")
        notes.append(f"{lack}, so those cells are empty. {fix}")
    tasks = [line.task for line in lines]
    if parts := id_part_columns(tasks, id_columns, own.names):
        rows = zip(tasks, *parts.values(), strict=True)
        own = TaskColumns([*parts, *own.names], {t: [*ids, *own.of(t)] for t, *ids in rows})
    if is_import:
        return notes + _write_tasks(path, lines, own, pools, team)
    return notes + _write_rows(path, lines, own, pools, team, rubric)


def read_pending(
    given: Data, tasks: Collection[str], encoding: str | None, warnings: list[str]
) -> set[tuple[str, str]]:
    """The task and the worker of each row in a team's round, or a list of rounds.

    The expert's rows have no worker. `tasks` are the job's.
    """
    held: set[tuple[str, str]] = set()
    for one in given if isinstance(given, list | tuple) else [given] * (given is not None):
        source = as_source(one.to_frame() if hasattr(one, "orders") else one, "pending")
        file = TableFile(source, encoding)
        if file.utf8 is not None and file.utf8.split() == [b"[", b"]"]:  # a round with no votes
            continue
        table = file.table(_ASSIGNED)
        pool = table.optional(((f"data.{OUR_PREFIX}{_POOL}",), (_POOL,)))
        for row, (task, worker, role) in table.rows([*table.find(*_ASSIGNED), pool]):
            if not task or not (worker or role == "expert"):
                raise InputError(
                    f"{table.where(row)}: lacks its task or its worker. Give --pending a round "
                    "that was written with --team."
                )
            held.add((task, "" if role == "expert" else worker))
        refuse_misspelt_tasks((task for task, _ in held), tasks, table.place)
        warnings += file.warnings + table.warnings
    return held


def _write_rows(
    path: Path, lines: Sequence[Line], own: TaskColumns, pools: bool, team: bool, rubric: Rubric
) -> list[str]:
    kept = [at for at, name in enumerate(own.names) if not _repeats_id(name, at, lines, own)]
    # A bare CSV is no upload, and programs count on its three columns.
    excludes = not team and (bool(kept) or path.suffix.lower() == ".tsv")
    ours = [*ROUND_COLUMNS, *[_WORKER] * team, *[_POOL] * pools, *[_EXCLUDE] * excludes]
    # For the worker to fill in. A row for each question reads back as votes with no flag.
    asked = _asked(rubric) if team else [{}]
    last = [*asked[0], *[_LABEL] * team]
    # With or without a pool, so that a column keeps one name through all the rounds.
    names, notes = _apart([own.names[at] for at in kept], [*ours, _POOL, *last], path)

    def rows() -> Iterator[list[Any]]:
        for task, votes, reason, pool, exclude, worker in lines:
            cells = own.of(task)
            others = map(_as_cell, [*[exclude] * excludes, *(cells[at] for at in kept)])
            row = [task, votes, reason, *[worker] * team, *[pool] * pools, *others]
            yield from ([*row, *question.values(), *[""] * team] for question in asked)

    return notes + write_table(path, [*ours, *names, *last], rows())


def _asked(rubric: Rubric) -> list[dict[str, str]]:
    """A row's cells for each question. A group of tags is one, as it is in the votes."""
    groups: dict[str, list[QuestionSpec]] = {}
    for spec in rubric:
        groups.setdefault(spec.name if spec.tag_of is None else spec.tag_of, []).append(spec)
    if len(rubric) < 2 and not any(spec.tag_of is not None for spec in rubric):
        return [{}]
    return [
        ({"question": name} if len(groups) > 1 else {}) | {"how_to_answer": _how_to_answer(own)}
        for name, own in groups.items()
    ]


def _how_to_answer(specs: Rubric) -> str:
    first = specs[0]
    if first.tag_of is not None:
        tags = "; ".join(spec.name.removeprefix(f"{first.tag_of}: ") for spec in specs)
        return f"Write [] for none, or any of: {tags}"
    if first.values is not None and len(first.classes) > _MOST_LISTED:
        return f"From {first.classes[0]} to {first.classes[-1]}"
    return f"One of: {'; '.join(first.classes)}" if len(first.classes) > 1 else ""


def _repeats_id(name: str, at: int, lines: Sequence[Line], own: TaskColumns) -> bool:
    return header_key(name) == "task" and all(
        line.task == composed(_as_cell(own.of(line.task)[at])).strip() for line in lines
    )


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _write_tasks(
    path: Path, lines: Sequence[Line], own: TaskColumns, pools: bool, team: bool
) -> list[str]:
    """An import ignores a task's overlap, so each vote is an entry, far from the task's others."""
    ours = [OUR_TASK, OUR_PREFIX + _EXCLUDE, OUR_PREFIX + _POOL, OUR_PREFIX + _WORKER]
    names, notes = _apart(own.names, ours, path)
    turns = sorted((turn, at) for at, line in enumerate(lines) for turn in range(line.votes))

    def entry(line: Line) -> bytes:
        data = dict(zip(map(as_written, names), map(as_written, own.of(line.task)), strict=True))
        data |= {ours[0]: as_written(line.task), ours[1]: _as_cell(line.exclude)}
        data |= {ours[2]: line.pool} if pools else {}
        data |= {ours[3]: as_written(line.worker)} if team else {}
        # The reason names the leading label, so it stays out of the data that workers see.
        return orjson.dumps({"data": data, "meta": {"votes": line.votes, "reason": line.reason}})

    entries = [*map(entry, lines)]
    with Drafts() as drafts:
        with drafts.of(path) as draft:
            draft.write_bytes(b"[\n" + b",\n".join(entries[at] for _, at in turns) + b"\n]\n")
        drafts.publish()
    if lines and all(header_key(name) == "task" for name in names):
        notes.append(
            f"{path}: the tasks have only their ids to show. Give --tasks a table with the "
            "columns that the project's labelling interface uses."
        )
    if any(line.pool != "crowd" for line in lines):
        notes.append(
            f"{path}: Label Studio has no roles, so move the entries whose {ours[2]!r} is "
            "'expert' to a project of their own."
        )
    return notes


def _apart(names: Sequence[str], ours: Collection[str], path: Path) -> tuple[list[str], list[str]]:
    """A name for each column that no other has, and a warning for each that changed."""
    taken, given = {*map(str.casefold, ours)}, {*map(str.casefold, names)}
    found, notes = [], []
    for name in names:
        new = name
        while new.casefold() in taken or (new != name and new.casefold() in given):
            new = f"input_{new}"
        if new != name:
            notes.append(
                f"{path}: the tasks' column {shown(name)} is written as {shown(new)}, because "
                "another column has that name."
            )
        taken.add(new.casefold())
        found.append(new)
    return found, notes
