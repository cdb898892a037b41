"""An expert's answers, told apart from the labels that they are to check."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import (
    CONFIDENCE_NAMES,
    LABEL_NAMES,
    PRELABEL_NAMES,
    TRUTH_NAMES,
    Role,
    header_key,
)
from adaptive.io.tables.frames import Source
from adaptive.io.tables.lookalikes import (
    MARKERS,
    bare,
    label_form,
    nulls_among_numbers,
    refuse_misspelt_tasks,
    resemblance,
)
from adaptive.io.tables.spelling import folded, listed, named, natural_key, shown, whole
from adaptive.io.tables.table import TextTable
from adaptive.io.tasks.audited import EXPERT_COLUMN, Audited, Part
from adaptive.io.tasks.model_answers import OF_A_CLASS
from adaptive.io.tasks.side_table import Job, as_in_job, own_columns, side_table, task_role
from adaptive.io.votes.tags import ticks_in

CANNOT_TELL = "?"
Checks = dict[str, str | None]  # by task; None where the expert could not tell

_TELLING = Role("", (TRUTH_NAMES, PRELABEL_NAMES, *CONFIDENCE_NAMES), pattern=OF_A_CLASS)
_ABOUT_A_CHECK = re.compile(r"label|correct|verdict|agree|^checked$", re.I)
_VERDICTS = {"yes", "no", "y", "n", "true", "false", "ok", "x", "right", "wrong", "0", "1"}
_EDITED = 0.02  # of a copy's rows may have been changed by hand
_MANY = 10  # answers that nobody asked for


@dataclass(frozen=True)
class Request:
    """What the audit has handed to the expert so far."""

    tasks: Collection[str]
    columns: Collection[str]


def read_checks(
    source: Source, audited: Audited, options: ReadOptions, request: Request | None = None
) -> tuple[Checks, list[str]]:
    """The answers, spelt as the audited labels are, and warnings. Blanks are left out.

    With no `request`, the source holds right answers that play the expert in a rehearsal.
    """
    heading = EXPERT_COLUMN if request else "truth"
    chosen = (options.label_column,) if options.label_column else ()
    ids, role = task_role(options), answer_role(options, heading)
    table = side_table(source, options, role, Job(audited.labels, audited.classes))
    table.known_texts = {*audited.labels, *audited.classes}
    (key,) = table.find(ids)
    sheet = _Sheet(table, key, audited, request, heading)
    column = sheet.answer_column(role)
    checks, notes = _answers(table, key, column, audited, options)
    if new := outside(checks.values(), audited):
        if request:
            raise InputError(
                f"{table.place}: {not_classes(new, audited)} Write {CANNOT_TELL} where the expert "
                "cannot tell, and leave the cell empty where the check is still to come."
            )
        if len(checks) >= _MANY and audited.classes.isdisjoint(checks.values()):
            raise InputError(f"{table.place}: {not_classes(new, audited)}")
        notes.append(f"no label under audit is {listed(new)}, so each counts as an error.")
    if _same_file(source, audited.source) and table.header[column] == audited.column:
        raise InputError(
            f"{table.place}: holds the labels under audit, which cannot check themselves. Give "
            f"the expert's own answers, in a column headed {heading!r}."
        )
    if not checks:
        notes.append(f"has no answers yet. Write each one in the column {heading!r}.")
    elif not _is_the_experts(table.header[column], audited, chosen):
        sheet.refuse_if_ours(column)
    return checks, table.warnings + [f"{table.place}: {note}" for note in notes]


def answer_role(options: ReadOptions, heading: str) -> Role:
    chosen = (options.label_column,) if options.label_column else ()
    names = ((EXPERT_COLUMN,), TRUTH_NAMES, chosen, *LABEL_NAMES)
    return Role("expert's answer", names, advised=heading)


def outside(answers: Iterable[str | None], audited: Audited) -> list[str]:
    """The answers that are no class of the audit."""
    classes = set(map(whole, audited.classes))
    new = {a for a in answers if a and whole(a) not in classes}
    if lists := _tag_lists(audited.classes):
        tags = frozenset[str]().union(*lists)
        new = {answer for answer in new if not tags.issuperset(ticks_in(answer))}
    return sorted(new, key=natural_key)


def _tag_lists(classes: Collection[str]) -> dict[frozenset[str], str]:
    """Each class by its tags, if all are lists. Their order and spacing mean nothing."""
    if not all(name.startswith("[") and name.endswith("]") for name in classes):
        return {}
    return {frozenset(ticks_in(name)): name for name in sorted(classes)}


def not_classes(answers: list[str], audited: Audited) -> str:
    classes = listed(sorted(audited.classes, key=natural_key))
    if audited.scale:
        return (
            f"{listed(answers, 10)} is not on the scale, which has {classes}. Correct the answer, "
            "or give the whole scale with --scale."
        )
    return (
        f"the classes are {classes}, and not {listed(answers, 10)}. Spell each answer as a "
        "class, or declare a class that no label has with --class NAME."
    )


def _same_file(one: Source, other: Source) -> bool:
    one, other = (own_columns(x.whole if isinstance(x, Part) else x)[0] for x in (one, other))
    return isinstance(one, str) and isinstance(other, str) and os.path.samefile(one, other)


def _is_the_experts(name: str, audited: Audited, chosen: Collection[str]) -> bool:
    """Whether the heading alone says so. `label` does not: it heads everybody's labels."""
    own = set(map(header_key, (EXPERT_COLUMN, *TRUTH_NAMES, *chosen)))
    return header_key(name) in own - {header_key(audited.column or ""), "label"}


class _Sheet:
    """Each column's filled cells by task, from which to tell whose column it is."""

    def __init__(
        self, table: TextTable, key: int, audited: Audited, request: Request | None, heading: str
    ) -> None:
        self._table, self._audited, self._request, self._heading = table, audited, request, heading
        handed_out = set(map(header_key, request.columns if request else ()))
        self._cells: dict[int, dict[str, str]] = {
            at: {}
            for at, name in enumerate(table.header)
            # A first column with no name is a data frame's index.
            if at != key and (name or at) and header_key(name) not in handed_out
        }
        for _, cells in table.rows():
            for at, column in self._cells.items():
                if cells[at]:
                    column[cells[key]] = cells[at]
        header = table.header
        self._cells = {at: cells for at, cells in self._cells.items() if cells or header[at]}

    def answer_column(self, role: Role) -> int:
        """An empty column gives way to a filled one."""
        header = self._table.header
        filled = [name if self._cells.get(at) else "" for at, name in enumerate(header)]
        found = role.candidates(filled) or role.candidates(header)[:1]
        if len(found) > 1:
            raise self._ambiguous(found)
        if not found and len(self._cells) == 1:
            return next(iter(self._cells))
        return found[0] if found else self._table.find(role)[0]

    def refuse_if_ours(self, column: int) -> None:
        """A copy of the labels agrees with them, and would certify anything."""
        labels, others = self._audited.labels, [at for at in self._cells if at != column]
        spelt = as_in_job(self._cells[column], labels)
        same = {
            task: whole(cell) == whole(labels[task])
            for given, cell in self._cells[column].items()
            if (task := spelt.get(given, given)) in labels
        }
        if rivals := others if all(same.values()) else [*filter(self._may_judge, others)]:
            raise self._ambiguous([column, *rivals])
        if self._request is None:
            return
        unasked = [agrees for task, agrees in same.items() if task not in self._request.tasks]
        many = min(_MANY, len(labels) - len(self._request.tasks))
        edited = unasked.count(False) <= max(2, _EDITED * len(unasked))
        if edited and any(unasked) and sum(unasked) >= many:
            raise InputError(
                f"{self._table.place}: {named(self._table.header[column])} repeats the labels "
                f"under audit for {sum(unasked):,} tasks that were not asked for, so it may "
                "be a copy of them. Give only the tasks that the expert checked, with the "
                f"answers in a column headed {self._heading!r}."
            )

    def _may_judge(self, at: int) -> bool:
        """Whether a column could hold answers or verdicts, or marks a file of labels."""
        name, cells = self._table.header[at], self._cells[at].values()
        words = _VERDICTS.union(map(folded, self._audited.classes))
        return bool(cells) and bool(
            _TELLING.candidates([name])
            or _ABOUT_A_CHECK.search(re.sub(r"(?i)labell?(er|ed)", "", name))
            or 2 * sum(folded(cell) in words for cell in cells) >= len(cells)
        )

    def _ambiguous(self, columns: list[int]) -> InputError:
        first, *rest = (self._table.header[at] for at in columns)
        return InputError(
            f"{self._table.place}: has {named(first)} beside {listed(rest, 30)}, so "
            f"{named(first)} may not be the expert's. Put the expert's own answers in a column "
            f"headed {self._heading!r}. Each is a class, not a verdict on a label."
        )


def _answers(
    table: TextTable, key: int, column: int, audited: Audited, options: ReadOptions
) -> tuple[Checks, list[str]]:
    spelling = _Spelling(audited, options.markers)
    checks: Checks = {}
    rows: dict[str, int] = {}
    strangers = []
    spelt = as_in_job([task for _, (task,) in table.rows([key])], audited.labels)
    for row, (task, written) in table.rows([key, column]):
        task = spelt.get(task, task)
        if not written:
            continue
        if not task:
            raise InputError(f"{table.where(row)}: {shown(written)} has no task id. Fill it in.")
        if task not in audited.labels:
            strangers.append(task)
            continue
        label = spelling.of(written, table.where(row))
        if label is not None and checks.get(task) not in (None, label):
            raise InputError(
                f"{table.where(row)}: task {shown(task)} is checked as {shown(written)} here, but "
                f"as {shown(str(checks[task]))} in row {rows[task]}. Keep the right one."
            )
        if checks.get(task) is None:  # an answer replaces "cannot tell"
            checks[task], rows[task] = label, row
    if checks:  # else a check would be lost
        refuse_misspelt_tasks([*checks, *strangers], audited.labels, table.place)
    if strangers and not checks:
        raise InputError(
            f"{table.place}: no task id matches {audited.place}. It has {listed(strangers, 3)}; "
            f"the labels have {listed([*audited.labels], 3)}. Write them the same way."
        )
    notes = [f"the label {shown(a)} was read as {shown(b)}." for a, b in spelling.respelt.items()]
    notes = notes[:5]
    if strangers:
        notes.append(f"tasks that are not among the labels were ignored: {listed(strangers, 3)}.")
    return checks, notes


class _Spelling:
    """`Cat` for `cat` would count as an error, and then be written as a correction."""

    def __init__(self, audited: Audited, markers: Collection[str]) -> None:
        self._classes = classes = audited.classes
        self._declared = audited.declared
        self._lists = _tag_lists(classes)
        self._read: Checks = dict.fromkeys([CANNOT_TELL, *markers])
        self._read.update(zip(classes, classes, strict=True))
        self._alike: dict[str, list[str]] = {}
        for name in sorted(classes, key=lambda name: (bare(name) != name, natural_key(name))):
            self._alike.setdefault(resemblance(name), []).append(name)

    @property
    def respelt(self) -> Mapping[str, str]:
        return {written: read for written, read in self._read.items() if read and read != written}

    def of(self, written: str, where: str) -> str | None:
        if written in self._read:
            return self._read[written]
        if resemblance(written) not in self._alike and (
            written.casefold() in MARKERS
            or written in nulls_among_numbers([*self._classes, written])
        ):
            raise InputError(
                f"{where}: {shown(written)} is not one of the labels. Leave the cell empty if the "
                f"check is still to come, or write {CANNOT_TELL} if the expert cannot tell."
            )
        if self._lists:
            tags = frozenset(ticks_in(written))
            as_list = json.dumps(sorted(tags), ensure_ascii=False, separators=(",", ":"))
            return self._lists.get(tags, as_list)
        twins = self._alike.setdefault(resemblance(written), [written])
        if len({whole(twin) if twin in self._declared else label_form(twin) for twin in twins}) > 1:
            raise InputError(
                f"{where}: {shown(written)} could be any of {listed(twins)}. Spell it as one."
            )
        return self._read.setdefault(written, twins[0])
