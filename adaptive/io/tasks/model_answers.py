"""A model's answers: a label, perhaps with its confidence, or a probability for each class."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adaptive.data.answers import BARE_LABEL
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import is_ticked
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import CONFIDENCE_NAMES, Role
from adaptive.io.tables.frames import Source
from adaptive.io.tables.lookalikes import class_meant
from adaptive.io.tables.numbers import Matrix, read_matrix
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tasks.replies import fields_of
from adaptive.io.tasks.side_table import Job, SideTable, side_table, task_role
from adaptive.io.tasks.task_values import (
    Kind,
    column_values,
    one_row_each,
    refuse_totals,
    value_role,
)

OF_A_CLASS = re.compile(r"p[_ ]\s*(.+)", re.I | re.S)
_CHANCE_OF = re.compile(r"prob(?:a|s|ability)?[_ .](.+)|(.+)[_ ]prob(?:a|ability)?", re.I | re.S)
_PEOPLES = re.compile("gold|tru(e|th)|human|expert|correct|expected|actual|target|reference", re.I)
_AN_ANSWER = re.compile("label|pred|answer|output|verdict|rating", re.I)
_ENOUGH = 10  # rows, for a column headed `confidence` not to split the labels by chance
_AS_SHARES = "Write it from 0 to 1, such as 0.85, with one decimal mark throughout."
_ROUNDING = 0.005  # of one probability, given to two decimals


@dataclass(frozen=True, eq=False)
class ModelAnswers:
    """As the file has them. With `labels`, `values` holds the confidence in each."""

    place: str
    tasks: Sequence[str]
    names: list[str]  # the classes that it mentions
    labels: list[str] | None
    values: Floats
    warnings: list[str]


def model_table(source: Source, options: ReadOptions, job: Job = Job()) -> SideTable:  # noqa: B008
    answers = replace(value_role("model's label", options), pattern=OF_A_CLASS)
    table = side_table(source, options, answers, job)
    for at, name in enumerate(table.header):
        if name == "proba" and table.optional(CONFIDENCE_NAMES) is None:  # scikit-learn's word
            table.header[at] = "probability"
        match = _CHANCE_OF.fullmatch(name)
        if match and (meant := class_meant(match[1] or match[2], job.classes)):
            table.header[at] = name if table.column(f"p_{meant}") is not None else f"p_{meant}"
    if len(job.questions) == 1 and job.classes and not answers.candidates(table.header):
        _head_by_content(table, options, job)
    return table


def _head_by_content(table: SideTable, options: ReadOptions, job: Job) -> None:
    """With no usual header, the classes show the columns of chances, or the one of labels."""
    header, rows = table.header, table.first_rows()
    if table.optional(((*job.questions,),)) is not None:
        return
    taken = task_role(options).candidates(header)
    free = [at for at, n in enumerate(header) if n and at not in taken and not _PEOPLES.search(n)]

    def is_class(cell: str) -> bool:
        return bool(class_meant(str(fields_of(cell).get("label", "")), job.classes))

    headed = [at for at in free if class_meant(header[at], job.classes)]
    found = [at for at in free if 2 * sum(is_class(r[at]) for r in rows if r[at:]) > len(rows)]
    sure = [at for at in free if re.search(r"[\W_]confidence$", header[at], re.I)]
    # Any column of flags or counts has the values of classes that are numbers.
    are_words = not any(is_ticked(name) is not None or name.isdigit() for name in job.classes)
    if len(headed) == len(job.classes) > 1:
        for at in headed:
            header[at] = f"p_{header[at]}"
    elif len(found) == 1 and (are_words or _AN_ANSWER.search(header[found[0]])):
        note = f"{table.place}: {shown(header[found[0]])} was read as the model's label."
        table.file_warnings = [*table.file_warnings, f"{note} If not, {table.advice('label')}."]
        header[found[0]] = "label"
        if len(sure) == 1 and table.optional(CONFIDENCE_NAMES) is None:
            header[sure[0]] = "confidence"


def labels_of(table: SideTable, kind: Kind, options: ReadOptions) -> set[str]:
    """Those that it heads its columns with, or else gives."""
    headed = {match[1] for match in map(OF_A_CLASS.fullmatch, table.header) if match}
    return headed or {*column_values(table, kind, options)[0].values()}


def read_model(source: Source, options: ReadOptions) -> ModelAnswers:
    return model_answers(model_table(source, options), options)


def model_answers(
    table: SideTable, options: ReadOptions, voted: Collection[str] | None = None
) -> ModelAnswers:
    """Given the `voted` classes, the probability of one of two is read as that."""
    ids, answers = task_role(options), value_role("model's label", options)
    (key,) = table.find(ids)
    matches = {at: OF_A_CLASS.fullmatch(name) for at, name in enumerate(table.header) if at != key}
    classes = {at: match[1] for at, match in matches.items() if match}
    gaps = options.markers | {""}
    if len(classes) > 1:
        matrix = read_matrix(table, [*classes], _AS_SHARES, key=key, gaps=gaps)
        _check_shares(table, matrix, [*classes], add_up=True)
        (tasks, rows), warnings = one_row_each(table, matrix, "probabilities")
        rows = rows / rows.sum(axis=1, keepdims=True)
        return ModelAnswers(table.place, tasks, [*classes.values()], None, rows, warnings)
    confidence = table.optional(CONFIDENCE_NAMES)
    for at, name in classes.items() if voted is not None and confidence is None else ():
        pair = voted or _labels_given(table, answers, gaps)
        if len(pair) == 2 and (meant := class_meant(name, pair)):
            matrix = read_matrix(table, [at], _AS_SHARES, key=key, gaps=gaps)
            _check_shares(table, matrix, [at], add_up=False)
            (tasks, rows), warnings = one_row_each(table, matrix, "probabilities")
            return _of_two(table.place, tasks, meant, pair, rows[:, 0], warnings)
    if (classes or confidence is not None) and table.optional(answers.names) is None:
        raise InputError(
            f"{table.place}: has the columns {listed(table.header, 30)}. A model needs 'label', "
            "or a column such as 'p_cat' for every class, or for one of two. To name one of them, "
            f"{table.advice('label')}, or the same with p_ and a class in place of label."
        )
    labels, warnings = column_values(table, "model's label", options)
    sure: dict[str, float] = {}
    if confidence is not None:
        matrix = read_matrix(table, [confidence], _AS_SHARES, key=key, gaps=gaps)
        _check_shares(table, matrix, [confidence], add_up=False)
        if matrix.keys:
            (tasks, rows), _ = one_row_each(table, matrix, "confidence")
            sure = dict(zip(tasks, rows[:, 0].tolist(), strict=True))
        if unsure := [task for task in labels if task not in sure]:
            warnings.append(
                f"{table.place}: has no confidence for {listed(unsure, 3)}, so each of those "
                f"labels counts as {BARE_LABEL}. Fill in {shown(table.header[confidence])}."
            )
    elif unused := [n for n in table.header if re.search(r"^p[_ ]|conf|prob|score", n, re.I)]:
        warnings.append(
            f"{table.place}: {listed(unused)} went unused. Head the label's probability "
            "'confidence', or give a column such as 'p_cat' for every class."
        )
    values = np.array([sure.get(task, BARE_LABEL) for task in labels])
    names = [*dict.fromkeys(labels.values())]
    model = ModelAnswers(table.place, [*labels], names, [*labels.values()], values, warnings)
    if voted is None or confidence is None or "confidence" in table.own:
        return model
    return _unless_of_one_class(model, table, table.header[confidence], voted, sure)


def _labels_given(table: SideTable, answers: Role, gaps: Collection[str]) -> list[str]:
    found = Role("", answers.names).candidates(table.header)[:1]
    return sorted({cell for _, (cell,) in table.rows(found) if cell not in gaps} if found else ())


def _of_two(
    place: str, tasks: Sequence[str], name: str, pair: Collection[str], p: Floats, notes: list[str]
) -> ModelAnswers:
    names = [name, *(other for other in pair if other != name)]
    return ModelAnswers(place, tasks, names, None, np.column_stack([p, 1 - p]), notes)


def _unless_of_one_class(
    model: ModelAnswers,
    table: SideTable,
    column: str,
    voted: Collection[str],
    sure: Collection[str],
) -> ModelAnswers:
    """The likeliest of K classes has at least 1/K, so lower numbers are about another class."""
    meant = {name: class_meant(name, voted) or name for name in model.names}
    classes, labels = {*voted, *meant.values()}, np.array([meant[n] for n in model.labels or ()])
    given = np.array([task in sure for task in model.tasks], bool)
    is_stated = Role("", CONFIDENCE_NAMES[:1]).candidates([column])
    if len(classes) < 2 or len(classes) > _ENOUGH or (is_stated and given.sum() < _ENOUGH):
        return model
    own = {
        name: model.values[given & (labels == name)] for name in sorted({*labels[given].tolist()})
    }
    low = [name for name, values in own.items() if np.median(values) < 1 / len(classes)]
    if not low:
        return model
    high = max(own, key=lambda name: own[name].min())
    others = model.values[given & (labels != high)]
    is_split = high not in low and own[high].min() >= others.max()
    if is_split and len(classes) == 2 and (not is_stated or np.ptp(others)):
        note = (
            f"{table.place}: {shown(column)} was read as the probability of {shown(high)}, as it "
            f"is lower wherever the label is another. If it is the confidence in each label, "
            f"{table.advice('confidence', column)}."
        )
        chances = np.where(given | (labels == high), model.values, 1 - model.values)
        return _of_two(table.place, model.tasks, high, classes, chances, [*model.warnings, note])
    if is_stated:
        return model
    raise InputError(
        f"{table.place}: {shown(column)} is mostly too low to be a confidence in the label "
        f"{shown(low[0])}. If it is one, {table.advice('confidence', column)}. If it is the "
        f"probability of one class, {table.advice('p_CLASS', column)}."
    )


def _check_shares(
    table: SideTable, matrix: Matrix, columns: Sequence[int], *, add_up: bool
) -> None:
    refuse_totals(table, matrix)
    values, totals = matrix.values, matrix.values.sum(axis=1)
    slack = min(max(0.02, _ROUNDING * len(columns)), 0.1) + 1e-6

    def refuse(wrong: Any, problem: Callable[[int], str]) -> None:
        if wrong.any():
            first = int(wrong.argmax())
            raise InputError(f"{table.where(matrix.rows[first])}: {problem(first)}")

    def cell(row: int, at: np.intp) -> str:
        return f"{shown(table.header[columns[int(at)]])} is {values[row, at]:g}"

    refuse(
        (values < 0).any(axis=1),
        lambda row: (
            f"{cell(row, values[row].argmin())}, but a probability cannot be negative. "
            "Turn logits or logarithms into probabilities."
        ),
    )
    too_high = "which looks like a percentage. Divide by 100."
    if not add_up:
        refuse(totals > 1 + 1e-6, lambda row: f"{cell(row, np.intp(0))}, {too_high}")
        return
    refuse(
        abs(totals - 1) > slack,
        lambda row: (
            f"the probabilities add up to {totals[row]:.4g}, "
            + (
                too_high
                if abs(totals[row] / 100 - 1) <= slack
                else "not 1. Give every class a column, and divide each row by its sum."
            )
        ),
    )
