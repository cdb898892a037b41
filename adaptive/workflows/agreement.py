"""How far workers agree on a question, by the kind of alpha that suits it."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import QuestionSpec
from adaptive.io.tables.numbers import number
from adaptive.reporting.jobs.agreement import Agreement, IfOrdered
from adaptive.theory.agreement import krippendorff_alpha

_LADDERS = [
    words.split(",")
    for words in (
        "strongly disagree,disagree,somewhat disagree,neither agree nor disagree,neutral,"
        "somewhat agree,agree,strongly agree",
        "none,very low,low,mild,medium,moderate,high,severe,very high,critical",
        "terrible,very poor,very bad,poor,bad,fair,ok,okay,average,good,very good,great,excellent",
        "never,rarely,sometimes,often,usually,always",
    )
]
_USUAL_POINTS = 11  # from 0 to 10
_CLEAR_GAIN = 0.05


def agreement_on(spec: QuestionSpec, task: Ints, label: Ints) -> Agreement:
    """Numbers have distances, so their alpha is on an interval scale. Words have only an order."""
    if spec.values is not None:
        numeric = np.array_equal(_numbers(spec.classes), spec.values)
        alpha = _ordered_alpha(task, label, np.array(spec.values, float), numeric)
        return Agreement(alpha, "interval" if numeric else "ordinal")
    alpha = krippendorff_alpha(task, label)
    return Agreement(alpha, if_ordered=None if alpha is None else _hint(spec, task, label, alpha))


def overall(each: Sequence[Agreement]) -> Agreement:
    """Pooled votes would count the differences between questions as agreement."""
    alphas = [own.krippendorff_alpha for own in each if own.krippendorff_alpha is not None]
    return Agreement(fmean(alphas) if alphas else None, "mean")


def _numbers(classes: Sequence[str]) -> Floats:
    return np.array([number(name.strip()) for name in classes], float)


def _ordered_alpha(task: Ints, label: Ints, values: Floats, numeric: bool) -> float | None:
    if numeric:
        return krippendorff_alpha(task, label, "interval", values)
    return krippendorff_alpha(task, values.argsort().argsort()[label], "ordinal")


def _hint(spec: QuestionSpec, task: Ints, label: Ints, nominal: float) -> IfOrdered | None:
    """The other alpha, where the labels may be a scale. Only the user can say that they are."""
    values, words = _numbers(spec.classes), [name.strip().casefold() for name in spec.classes]
    if len(words) < 3:
        return None
    flag = "--ordered"
    if not (numeric := bool(np.isfinite(values).all())):
        if not (ladder := next((own for own in _LADDERS if {*words} <= {*own}), None)):
            return None
        values = np.array([*map(ladder.index, words)], float)
        scale = ",".join(spec.classes[at] for at in values.argsort().tolist())
        flag = f'--scale "{scale}"'
    alpha = _ordered_alpha(task, label, values, numeric)
    if alpha is None or (len(words) > _USUAL_POINTS and alpha < nominal + _CLEAR_GAIN):
        return None
    return IfOrdered(alpha, "interval" if numeric else "ordinal", flag)
