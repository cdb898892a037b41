"""A model's answers: a label, perhaps with its confidence, or a probability for each class."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adaptive.data.answers import BARE_LABEL
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import CONFIDENCE_NAMES
from adaptive.io.tables.frames import Source
from adaptive.io.tables.numbers import Matrix, read_matrix
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.task_values import (
    column_values,
    one_row_each,
    refuse_totals,
    task_role,
    value_role,
)

OF_A_CLASS = re.compile(r"p[_ ]\s*(.+)", re.I | re.S)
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


def model_table(source: Source, options: ReadOptions) -> TextTable:
    answers = replace(value_role("model's label", options), pattern=OF_A_CLASS)
    return read_table(source, (task_role(options), answers), options.encoding)


def read_model(source: Source, options: ReadOptions) -> ModelAnswers:
    return model_answers(model_table(source, options), options)


def model_answers(table: TextTable, options: ReadOptions) -> ModelAnswers:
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
    if (classes or confidence is not None) and not answers.candidates(table.header):
        raise InputError(
            f"{table.place}: has the columns {listed(table.header, 30)}. A model needs 'label', "
            "or a column such as 'p_cat' for every class."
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
    return ModelAnswers(table.place, [*labels], names, [*labels.values()], values, warnings)


def _check_shares(
    table: TextTable, matrix: Matrix, columns: Sequence[int], *, add_up: bool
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
