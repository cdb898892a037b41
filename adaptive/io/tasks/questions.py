"""A table of models' or known labels, cut into a table of one label a task for each question."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES, QuestionSpec, Rubric
from adaptive.io.layouts.common import chosen, is_ticked
from adaptive.io.layouts.long_table import names_questions
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import QUESTION_NAMES, Role, header_key
from adaptive.io.tables.grids import Row
from adaptive.io.tables.lookalikes import bare
from adaptive.io.tables.numbers import number
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import about, folded, listed, natural_key, shown, whole
from adaptive.io.tasks.model_answers import OF_A_CLASS
from adaptive.io.tasks.replies import is_refusal
from adaptive.io.tasks.side_table import SideTable, task_role
from adaptive.io.tasks.task_values import Kind, value_columns
from adaptive.io.votes.tags import tag_name, ticks_in

_TAGS = "tags"


class _Part(SideTable):
    """Some cells of a table, under headers of their own but with their rows' numbers."""

    def __init__(
        self,
        table: SideTable,
        place: str,
        header: list[str],
        rows: Sequence[int],
        *cells: list[str],
    ) -> None:
        vars(self).update(vars(table))
        self.place, self.header, self.numbers, self.cells = place, header, rows, cells

    def rows(self, wanted: Sequence[int | None] | None = None) -> Iterator[Row]:
        places = range(len(self.header)) if wanted is None else wanted
        columns = [repeat("") if at is None else self.cells[at] for at in places]
        return zip(self.numbers, map(list, zip(*columns, strict=False)), strict=False)


def questions_in(table: SideTable, options: ReadOptions) -> list[str]:
    """The questions that a table names in a column, or those of them that were chosen."""
    if (column := _question_column(table, (), options)) is None:
        return [*options.questions]
    names = sorted({whole(name) for _, (name,) in table.rows([column]) if name}, key=natural_key)
    return chosen(dict.fromkeys(names, ""), options.questions, table.place)


def split_by_question(
    table: SideTable, rubric: Rubric, kind: Kind, options: ReadOptions, warnings: list[str]
) -> list[SideTable | None]:
    """Each question's table, or None if it has no answers. The forms are those of votes."""
    if len(rubric) > 1:  # any yes-or-no questions may be given as a list
        rubric = [replace(s, tag_of=s.tag_of or _TAGS) if _is_box(s) else s for s in rubric]
    column = _question_column(table, rubric, options)
    is_plain = len(rubric) == 1 and rubric[0].tag_of is None
    if column is not None:
        named = _by_rows(table, column)
    elif is_plain and (table.column(rubric[0].name) is None or not rubric[0].name):
        return [table]
    else:
        named = _by_columns(table, rubric, kind, options)
    groups = {_key(spec.tag_of): spec.tag_of for spec in rubric if spec.tag_of is not None}
    asked = {_key(spec.name) for spec in rubric}
    for name in [name for name in named if _key(name) in groups.keys() - asked]:
        named |= _by_tags(named.pop(name), groups[_key(name)], rubric, kind, options)
    strange = [name for name in named if _key(name) not in asked]
    if strange and not options.questions:
        names = [spec.name for spec in rubric]
        have = f"the questions {listed(names, 30)}" if any(names) else "one question, with no name"
        raise InputError(
            f"{table.place}: has the question {shown(strange[0])}, but the votes have {have}. "
            "Spell it as they do, or remove it, or choose the questions with --question NAME."
        )
    found = {_key(name): part for name, part in named.items() if _has_answers(part, options)}
    parts: list[SideTable | None] = [found.get(_key(spec.name)) for spec in rubric]
    if lacking := [spec.name for spec, part in zip(rubric, parts, strict=True) if not part]:
        if not any(parts) and kind != "known label":
            raise InputError(
                f"{table.place}: answers none of the questions {listed(lacking, 30)}. Give it a "
                "column 'question', or a column for each question."
            )
        warnings.append(f"{table.place}: has no {kind}s for {listed(lacking)}.")
    return parts


def _is_box(spec: QuestionSpec) -> bool:
    ticks = [*map(is_ticked, spec.classes)]
    return spec.values is None and 0 < len(ticks) == len({*ticks} - {None})


def _no_and_yes(spec: QuestionSpec) -> list[str]:
    own = {is_ticked(name): name for name in spec.classes}
    return [own.get(bool(at), name) for at, name in enumerate(TAG_CLASSES)]


def _key(name: str) -> str:
    return " ".join(folded(whole(name)).replace("_", " ").split())


def _has_answers(part: _Part, options: ReadOptions) -> bool:
    gaps = options.markers | {""}
    return sum(not gaps.issuperset(cells) for cells in part.cells) > 1  # the ids are one column


def _question_column(table: SideTable, rubric: Rubric, options: ReadOptions) -> int | None:
    """A column that names the job's questions, or any others, but not the tasks' own text."""
    (task, *_) = task_role(options).candidates(table.header) or table.find(task_role(options))
    free = ["" if at == task else name for at, name in enumerate(table.header)]
    asked = {_key(name) for spec in rubric for name in (spec.name, spec.tag_of) if name}
    for at in (at for rank in QUESTION_NAMES for at in Role("", (rank,)).candidates(free)):
        if _key(free[at]) in asked:
            continue
        if asked and any(_key(name) in asked for _, (name,) in table.rows([at])):
            return at
        if names_questions(cells for _, cells in table.rows([task, None, at])):
            return at
    return None


def _by_rows(table: SideTable, column: int) -> dict[str, _Part]:
    others = [at for at in range(len(table.header)) if at != column]
    piles: dict[str, tuple[str, list[int], list[list[str]]]] = {}
    keys: dict[str, str] = {}
    for row, (name, *cells) in table.rows([column, *others]):
        if name not in keys:
            if not name:
                raise InputError(f"{table.where(row)}: names no question. Fill it in or remove it.")
            keys[name] = _key(name)
            piles.setdefault(keys[name], (name, [], [[] for _ in others]))
            if len(piles) > limits.MAX_QUESTIONS:
                raise too_many(table.place, limits.MAX_QUESTIONS, "questions")
        _, rows, columns = piles[keys[name]]
        rows.append(row)
        _append(columns, cells)
    parts = {}
    for name, rows, columns in piles.values():
        # Each question fills only the p_ columns of its own classes.
        used = {table.header[at]: own for at, own in zip(others, columns, strict=True) if any(own)}
        parts[name] = _Part(table, about(table.place, name, 2), [*used], rows, *used.values())
    return parts


def _append(columns: list[list[str]], cells: Iterable[str]) -> None:
    for own, cell in zip(columns, cells, strict=True):
        own.append(sys.intern(cell) if type(cell) is str else cell)


def _by_columns(
    table: SideTable, rubric: Rubric, kind: Kind, options: ReadOptions
) -> dict[str, _Part]:
    rows: list[int] = []
    columns: list[list[str]] = [[] for _ in table.header]
    for row, cells in table.rows():
        rows.append(row)
        _append(columns, cells[: len(columns)])
    (task,) = table.find(task_role(options))
    free = {name: columns[at] for at, name in enumerate(table.header) if name and at != task}
    header = {header_key(name): name for name in free} | {_key(name): name for name in free}
    groups = [*dict.fromkeys(spec.tag_of for spec in rubric if spec.tag_of is not None)]
    tags = {spec.name: _no_and_yes(spec) for spec in rubric if spec.tag_of is not None}

    def take(name: str) -> list[str] | None:
        return free.pop(header.get(_key(name)) or header.get(header_key(name), ""), None)

    def part(name: str, **cells: list[str]) -> _Part:
        place = about(table.place, name, 2)
        return _Part(table, place, ["task", *cells], rows, columns[task], *cells.values())

    parts = {}
    for name in [*(spec.name for spec in rubric), *groups]:
        if (labels := take(name)) is not None:
            if name in tags and kind == "model's label" and _are_chances(labels):
                parts[name] = part(name, **_both_ways(labels, *tags[name]))
                continue
            if name in tags and {*map(folded, labels)} <= {"", "x"}:
                labels = [tags[name][bool(cell)] for cell in labels]
            sure = take(f"{name}_confidence")
            parts[name] = part(name, label=labels, **({"confidence": sure} if sure else {}))
        elif name in tags and (chances := take(f"p_{name}")):
            parts[name] = part(name, **_both_ways(chances, *tags[name]))
    if not parts and len(groups) == 1 and len(tags) == len(rubric):
        return {groups[0]: part(groups[0], label=columns[value_columns(table, kind, options)[1]])}
    classes = {name for spec in rubric for name in spec.classes}
    for name, cells in free.items() if parts else ():
        if not OF_A_CLASS.fullmatch(name) and {*cells} - {""} <= classes and any(cells):
            parts[name] = part(name, label=cells)  # a question that the votes lack
    return parts


def _are_chances(cells: list[str]) -> bool:
    return any(0 < number(cell) < 1 for cell in {*cells})


def _both_ways(cells: list[str], no: str, yes: str) -> dict[str, list[str]]:
    chances = [cell.replace(",", ".") for cell in cells]
    return {f"p_{yes}": chances, f"p_{no}": [p and f"{abs(1 - number(p)):.6f}" for p in chances]}


def _by_tags(
    part: _Part, group: str, rubric: Rubric, kind: Kind, options: ReadOptions
) -> dict[str, _Part]:
    """From a list in each cell. An empty cell is no answer, and `[]` is no to every tag."""
    tasks, cells = (part.cells[at] for at in value_columns(part, kind, options))
    own = {_key(bare(spec.name)): spec.name for spec in rubric if spec.tag_of == group}

    def meant(tag: str) -> str | None:
        tag = bare(tag)
        return own.get(_key(tag_name(group, tag))) or own.get(_key(tag))

    ticked: dict[str, set[str | None]] = {}
    refusals: dict[str, str] = {}
    for row, cell in zip(part.numbers, cells, strict=True):
        if cell in ticked or cell in refusals or cell in options.markers or not cell:
            continue
        if is_refusal(cell, own.values()):
            refusals[cell] = cell  # which goes on, to be counted
        else:
            ticks = [cell] if meant(cell) else ticks_in(cell)
            if strange := [tag for tag in ticks if not meant(tag)]:
                raise InputError(
                    f"{part.where(row)}: the tag {shown(strange[0])} is not one of "
                    f"{listed([*own.values()], 30)}. Spell it as the votes do, or name every tag "
                    "with --class."
                )
            ticked[cell] = {*map(meant, ticks)}
    parts = {}
    for name, words in ((s.name, _no_and_yes(s)) for s in rubric if s.tag_of == group):
        labels = [
            words[name in ticked[cell]] if cell in ticked else refusals.get(cell, "")
            for cell in cells
        ]
        parts[name] = _Part(part, part.place, ["task", "label"], part.numbers, tasks, labels)
    return parts
