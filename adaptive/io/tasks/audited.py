"""What an audit reads: the labels, and the tasks to show the expert."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from adaptive.data.answers import BARE_LABEL
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.question import SCORE_COLUMNS, TAG_CLASSES, QuestionSpec
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.columns import (
    CONFIDENCE_NAMES,
    LABEL_NAMES,
    PRELABEL_NAMES,
    Role,
)
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.lookalikes import label_form, resemblance
from adaptive.io.tables.spelling import listed, loose, shown, whole
from adaptive.io.tables.table import TextTable
from adaptive.io.tasks.model_answers import OF_A_CLASS, ModelAnswers, read_model
from adaptive.io.tasks.shown_rubric import for_raters
from adaptive.io.tasks.side_table import Job, as_in_job, own_columns, side_table, task_role
from adaptive.io.tasks.task_list import TaskColumns
from adaptive.io.tasks.task_values import column_values, value_role

EXPERT_COLUMN = "expert_answer"  # no file of labels has this heading
CHECKED_COLUMN = "checked"  # of an audit's output
QUESTION_COLUMN = "question"


@dataclass(frozen=True, eq=False, kw_only=True)
class Part(Frame):
    """One question's rows, under the numbers that they and the header have in the `whole`."""

    numbers: list[int]
    whole: Source

    def rows(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        rows = (self.header, *zip(*self.columns, strict=True))
        return zip(self.numbers, map(list, rows), strict=True)


@lru_cache(maxsize=4096)
def rating(label: str) -> float | None:
    try:
        value = float(label.replace(",", "."))
    except ValueError:
        return None
    return value if np.isfinite(value) else None


@dataclass(frozen=True)
class Scale:
    """Steps in their order. With none, the labels are numbers and a step is 1."""

    steps: tuple[str, ...] = ()

    @cached_property
    def _places(self) -> dict[str, int]:
        return {key: at for at, step in enumerate(self.steps) for key in (resemblance(step), step)}

    def place(self, label: str) -> float | None:
        if not self.steps:
            return rating(label)
        return (
            self._places[label] if label in self._places else self._places.get(resemblance(label))
        )

    @cached_property
    def _of_numbers(self) -> bool:
        return None not in map(rating, self.steps)

    def score(self, label: str) -> float | None:
        """Words count from 1."""
        if self._of_numbers:
            return rating(label)
        return None if (place := self.place(label)) is None else place + 1

    @property
    def uneven_steps(self) -> list[str] | None:
        """None where a step is 1, so that it makes no difference how that was declared."""
        even = self._of_numbers and (np.diff([rating(step) or 0 for step in self.steps]) == 1).all()
        return None if even else [*self.steps]


@dataclass(frozen=True, eq=False)
class Audited:
    """One question's labels under audit, by task in the file's order."""

    source: Source
    place: str
    column: str | None  # the labels' heading; None if there are only probabilities
    labels: dict[str, str]
    classes: frozenset[str]  # the answers that an expert may give
    confidence: Floats
    has_confidence: bool
    checked_before: frozenset[str]  # by the audit whose output this is
    warnings: list[str]
    declared: frozenset[str] = frozenset()  # classes, which differ however alike they look
    question: str = ""
    of_several: bool = False  # in its file
    scale: Scale | None = None
    within: int = 0  # steps from the expert's answer, at which a label is still right
    scores: Mapping[str, Sequence[str]] = field(default_factory=dict)  # cells of SCORE_COLUMNS

    @property
    def spec(self) -> QuestionSpec:
        scores = {name: self.scale.score(name) for name in self.classes} if self.scale else {}
        if steps := sorted((score, name) for name, score in scores.items() if score is not None):
            values, classes = zip(*steps, strict=True)
            return QuestionSpec(classes, self.question, values)
        is_tag = self.of_several and self.classes <= {*TAG_CLASSES}
        return QuestionSpec((*self.classes,), self.question, tag_of="tags" if is_tag else None)

    def is_right(self, label: str, answer: str) -> bool:
        if self.scale and self.within:
            ours, theirs = self.scale.place(label), self.scale.place(answer)
            return ours is not None and theirs is not None and abs(ours - theirs) <= self.within
        if label in self.declared and answer in self.declared:
            return whole(label) == whole(answer)
        return label_form(label) == label_form(answer)


def with_own_label(options: ReadOptions, source: Source) -> ReadOptions:
    """For one file of an audit, where `#label=NAME` says what --label-column would."""
    return replace(options, label_column=own_columns(source)[1].get("label", options.label_column))


def read_audited(source: Source, options: ReadOptions) -> Audited:
    """A column of labels is audited as it stands. Probabilities beside it only set the order."""
    ids = task_role(options)
    answers = replace(value_role("prelabel", options), pattern=OF_A_CLASS)
    table = side_table(source, options, answers)
    (key,) = table.find(ids)
    column = _label_column(table, key, options)
    model = read_model(source, options)
    warnings, confidence = list(model.warnings), model.values
    if column is not None and (model.labels is None or _preferred(table, column)):
        for at in _preferred(table, column):
            table.header[at] = ""
        labels, doubts = column_values(table, "model's label", options)
        warnings += [doubt for doubt in doubts if doubt not in warnings]
        confidence = _chances(labels, model)
    elif model.labels is None:
        likeliest = (model.names[at] for at in confidence.argmax(axis=1))
        labels, confidence = dict(zip(model.tasks, likeliest, strict=True)), confidence.max(axis=1)
    else:
        labels = dict(zip(model.tasks, model.labels, strict=True))

    table.known_texts = labels
    marks = {
        task: mark for _, (task, mark) in table.rows([key, table.optional(((CHECKED_COLUMN,),))])
    }
    if bare := [task for task in marks if task and task not in labels]:
        warnings.append(
            f"{model.place}: tasks with no label are no part of the audit or its promise: "
            f"{listed(bare, 3)}."
        )
    spelt = set(map(loose, labels.values()))
    named = model.names if model.labels is None else ()
    unused = {name for name in named if loose(name) not in spelt}
    others = [name for at, name in enumerate(table.header) if name and at != key]
    lone = others[0] if model.labels is not None and others else None
    return Audited(
        source,
        model.place,
        lone if column is None else table.header[column],
        labels,
        frozenset({*labels.values(), *unused, *declared_classes(options)}),
        confidence,
        model.labels is None or table.optional(CONFIDENCE_NAMES) is not None,
        frozenset(task for task in labels if marks.get(task, "") not in ("", "no")),
        warnings,
        declared_classes(options),
    )


def _preferred(table: TextTable, column: int) -> list[int]:
    """The columns of a model's labels, other than the one to audit."""
    return [at for at in Role("", (PRELABEL_NAMES,)).candidates(table.header) if at != column]


def _label_column(table: TextTable, key: int, options: ReadOptions) -> int | None:
    header = ["" if at == key else name for at, name in enumerate(table.header)]
    chosen = Role("", (), chosen=options.label_column).candidates(header)
    found = chosen or sorted(
        at
        for names in (LABEL_NAMES, (PRELABEL_NAMES,))
        for at in Role("", names).candidates(header)
    )
    if len(found) > 1:
        raise InputError(
            f"{table.place}: several columns could hold the labels to audit: "
            f"{listed([header[at] for at in found], 30)}. Choose one with --label-column NAME."
        )
    return found[0] if found else None


def _chances(labels: Mapping[str, str], model: ModelAnswers) -> Floats:
    """Each task's stated confidence, or the probability of its own label."""
    rows = {task: at for at, task in enumerate(model.tasks)}
    columns = {loose(name): at for at, name in enumerate(model.names)}
    columns |= {name: at for at, name in enumerate(model.names)}

    def chance(task: str, label: str) -> float:
        if task not in rows:
            return BARE_LABEL
        if model.labels is not None:
            return float(model.values[rows[task]])
        at = columns.get(label, columns.get(loose(label)))
        return 0.0 if at is None else float(model.values[rows[task], at])

    return np.array([chance(*pair) for pair in labels.items()])


def read_task_columns(
    source: Source, rubric: Sequence[Audited], options: ReadOptions
) -> tuple[list[str], dict[str, list[str]], list[str]]:
    """The header and each task's cells, without columns that give a label away; and warnings."""
    tasks = dict.fromkeys(task for own in rubric for task in own.labels)
    table = side_table(source, options, job=Job(tasks))
    (key,) = table.find(task_role(options))
    table.known_texts = tasks
    spelt = as_in_job([task for _, (task,) in table.rows([key])], tasks)
    rows: dict[str, list[str]] = {}
    for row, cells in table.rows():
        task = spelt.get(cells[key], cells[key])
        if task in tasks and rows.setdefault(task, list(cells)) != list(cells):
            raise InputError(
                f"{table.where(row)}: task {shown(cells[key])} has another row that differs. "
                "Keep one row for each task."
            )
    if not rows:
        raise InputError(
            f"{table.place}: no task id matches {rubric[0].place}, which has "
            f"{listed([*tasks], 3)}. Write them the same way in both files."
        )
    others = [at for at, name in enumerate(table.header) if name and at != key]
    names = [table.header[at] for at in others]
    shown_cells = {task: [cells[at] for at in others] for task, cells in rows.items()}
    specs, labels = [own.spec for own in rubric], [own.labels for own in rubric]
    left = for_raters(TaskColumns(names, shown_cells), specs, labels, options).names
    telling = [at for at, name in enumerate(names) if left.count(name) < names.count(name)]
    scores = SCORE_COLUMNS * any(own.scale for own in rubric)
    telling += Role("", ((EXPERT_COLUMN, *scores),)).candidates(names)
    hidden = [others[at] for at in sorted(set(telling))]
    notes = []
    if hidden:
        notes.append(
            f"left {listed([table.header[at] for at in hidden], 30)} out of the list to check, "
            "because an expert who can see a label tends to agree with it."
        )
    if lacking := [task for task in tasks if task not in rows]:
        notes.append(f"has no row for {listed(lacking, 3)}.")
    kept = [at for at in others if at not in hidden]
    taken = table.column(QUESTION_COLUMN) if rubric[0].of_several else None
    return (
        [f"task's {table.header[at]}" if at == taken else table.header[at] for at in kept],
        {task: [cells[at] for at in kept] for task, cells in rows.items()},
        table.warnings + [f"{table.place}: {note}" for note in notes],
    )
