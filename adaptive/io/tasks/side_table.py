"""A file that goes beside the votes, under the headers that we know, whatever its own are."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import ANY_ID, CONFIDENCE_NAMES, TASK_NAMES, Role
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.naming import split_path
from adaptive.io.tables.spelling import listed, named, whole
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile
from adaptive.io.tasks.batch import batch_table, is_batch

_INDEX = ("", "Unnamed: 0")  # as pandas writes an index with no name, and as it reads that back
_NAMES = ("task", "label", "confidence", "question", "features")
_PLATFORM_IDS = ("HITId", "ASSIGNMENT:task_id", "subject_ids")


@dataclass(frozen=True)
class Job:
    """What is known of the job when a file is read."""

    tasks: Collection[str] = ()
    classes: Collection[str] = ()  # of all its questions
    questions: Sequence[str] = ()


def task_role(options: ReadOptions) -> Role:
    # The flags describe the vote file, so here they are only further names to look for.
    flag = options.task_column
    uploaded = flag and re.sub(r"^(input[.:]|data\.)", "", flag, flags=re.I)
    own = ((name,) for name in (flag, uploaded) if name)
    return Role("task", (*own, *TASK_NAMES, _PLATFORM_IDS, ("custom_id",), ("id",)), pattern=ANY_ID)


def own_columns(source: Source) -> tuple[Source, dict[str, str]]:
    return (source, {}) if isinstance(source, Frame) else split_path(str(source))


class SideTable(TextTable):
    """`own` has the columns that the path named. Its errors advise that, as flags are for votes."""

    def __init__(self, table: TextTable, source: Source, job: Job) -> None:
        vars(self).update(vars(table))
        self.path, self.own = own_columns(source)
        self.job = job

    def advice(self, name: str, column: str = "NAME") -> str:
        """How to say that a column is the one that we call `name`."""
        if isinstance(self.path, Frame):
            return f"rename the column {name!r}"
        pairs = ",".join(map("=".join, (self.own | {name: column}).items()))
        return f"give the file as '{self.path}#{pairs}'"

    def find(self, *roles: Role) -> list[int]:
        try:
            return super().find(*roles)
        except InputError as error:
            failed = (role for role in roles if len(role.candidates(self.header)) != 1)
            fix = self.advice("task" if next(failed, roles[-1]).noun == "task" else "label")
            if isinstance(self.path, Frame):
                raise
            raise InputError(f"{error} Or {fix}.") from None

    def rename(self, name: str, column: str, role: Role) -> None:
        """The columns that would have been taken instead are hidden."""
        found = Role("", (), chosen=column).candidates(self.header)
        if not found and column == "index" and self.written_header[0] in _INDEX:
            found = [0]
        if len(found) != 1:
            raise InputError(
                f"{self.place}: needs one column {named(column)}, and has "
                f"{listed([*filter(None, self.written_header)], 30)}. Name one of them after the #."
            )
        self.header[found[0]] = name
        while rivals := {*role.candidates(self.header)} - {*found}:
            self.header = ["" if at in rivals else own for at, own in enumerate(self.header)]

    def take_index(self) -> None:
        """An index may hold the ids, or only count the rows of a frame that had them elsewhere."""
        tasks = {*map(whole, self.job.tasks)}
        index, *others = [*zip(*self.first_rows(), strict=False)] or [()]
        ids = [whole(cell) for _, (cell,) in self.rows([0])]
        is_count = ids == [*map(str, range(len(ids)))] and not {"0"} <= tasks <= {*ids}
        has_rival = any(
            cells != index and len({*cells}) == len(cells) and tasks.intersection(map(whole, cells))
            for cells in others
            if not {*cells} <= {*self.job.classes}
        )
        if is_count or has_rival or (not tasks and all(map(str.isdigit, ids))):
            raise InputError(
                f"{self.place}: found no task column, and its unnamed index may only number the "
                f"rows. If it has the ids, {self.advice('task', 'index')}. Else name the one of "
                f"{listed([*filter(None, self.header)], 30)} that has them in that way."
            )
        self.header[0] = "task"


def side_file(source: Source, options: ReadOptions) -> TableFile:
    path, _ = own_columns(source)
    if isinstance(path, Frame) and path.index is not None:
        role = task_role(options)
        if not (role.candidates(path.header) or role.parts(path.header)):
            path = replace(path, header=["", *path.header], columns=[path.index, *path.columns])
    return TableFile(path, options.encoding)


def side_table(
    source: Source,
    options: ReadOptions,
    answers: Role | None = None,
    job: Job = Job(),
    file: TableFile | None = None,
) -> SideTable:
    """The table that has the tasks, and the `answers` if any are wanted."""
    file, (_, own) = file or side_file(source, options), own_columns(source)
    roles = {"task": task_role(options)} | ({"label": answers} if answers else {})
    if file.json and is_batch(file.json.documents):
        table = SideTable(batch_table(file.json, own, job.classes, job.questions), source, job)
        own = {name: own[name] for name in own.keys() - {"label", "confidence"}}
    else:
        wanted = [replace(role, chosen=own.get(name)) for name, role in roles.items()]
        table = SideTable(file.table(wanted), source, job)
        table.file_warnings = file.warnings
    roles["confidence"] = Role("", CONFIDENCE_NAMES)
    for name, column in own.items():
        is_ours = name in (*_NAMES, *job.questions) or "_" in name  # as in `p_cat`
        if not is_ours and get_close_matches(name, _NAMES, cutoff=0.8):
            raise InputError(f"{source}: {name!r} is none of {listed(_NAMES)}. Correct it.")
        role = roles.get(name, Role("", ((name,),)))
        if name == "label" and answers:  # under --label-column, a check knows whose column it is
            name = column if column == options.label_column else answers.names[0][0]
        table.rename(name, column, role)
    has_ids = table.id_parts or roles["task"].candidates(table.header)
    if not has_ids and table.header[0] in _INDEX:
        table.take_index()
    return table


def as_in_job(ids: Collection[str], tasks: Collection[str]) -> Mapping[str, str]:
    """The job's spelling of ids that a data frame wrote as `12.0`, here or in the job.

    >>> as_in_job(["12.0", "13.0"], ["11", "12"])
    {'12.0': '12', '13.0': '13'}
    """
    given, own = {*ids}, {*tasks}
    if not (strays := [task for task in ids if task not in own]):
        return {}
    lacking = {whole(task): task for task in sorted(own - given)}
    found = {task: lacking[whole(task)] for task in strays if whole(task) in lacking}
    if found and all(whole(task) != task for task in given):  # so the new ones are floats too
        found = {task: whole(task) for task in strays} | found
    return found if len({*found.values()}) == len(found) else {}
