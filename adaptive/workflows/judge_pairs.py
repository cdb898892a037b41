"""A model's answers beside people's on the same items, and the ways in which the two differ."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from math import inf, sqrt
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import Question
from adaptive.reporting.jobs.judgement import Difference, Figure
from adaptive.theory.alt_test import leads
from adaptive.theory.intervals import critical, share_interval
from adaptive.workflows.estimate_inputs import wins_of

_LEAST_SHARE = 0.02  # a smaller gap is not worth a sentence, however sure it is
_LEAST_STEPS = 0.05


@dataclass(frozen=True)
class Pairs:
    """An item is a task and a question that the model and somebody have answered."""

    # For each item. What needs two votes or a scale is NaN without.
    task: Ints
    votes: Floats
    agreement: Floats
    people_agreement: Floats
    distance: Floats
    people_distance: Floats
    lean: Floats
    # For each vote on an item that has two or more.
    vote_task: Ints
    person: Ints
    lead: Ints
    unanswered: Ints  # tasks that have two votes, and no answer from the model

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def _answers(question: Question, model: str) -> tuple[Ints, Floats, Ints, Floats]:
    """The items' tasks and votes by class, and the model's class and its rating, if on a scale."""
    chances, values = question.probabilities_of(model), question.values
    tasks = np.flatnonzero(~np.isnan(chances[:, :1]).all(axis=1) & (question.counts.values > 0))
    votes, chances = question.support.values[tasks], chances[tasks].astype(float)
    if not len(tasks):
        return tasks, votes, tasks, np.empty(0)
    if values is None:
        return tasks, votes, (said := chances.argmax(axis=1)), said.astype(float)
    rating = chances @ values / chances.sum(axis=1)
    return tasks, votes, chances.argmax(axis=1), rating


def pairs_of(question: Question, model: str) -> Pairs:
    """Compare a model with the votes on one question."""
    tasks, votes, said, rating = _answers(question, model)
    count, values = votes.sum(axis=1), question.values
    couples = np.where(count > 1, count * (count - 1), np.nan)
    distance = people_distance = lean = np.full(len(tasks), np.nan)
    if values is not None:
        distance = (votes * abs(rating[:, None] - values)).sum(axis=1) / count
        below = votes.cumsum(axis=1)[:, :-1]  # a step counts for each couple that it parts
        people_distance = 2 * (below * (count[:, None] - below)) @ np.diff(values) / couples
        lean = rating - votes @ values / count
    item = np.full(len(question.counts.values), -1)
    item[tasks] = np.arange(len(tasks))
    rows, overlap = question.votes.values, question.counts.values > 1
    task, person, label = rows[(overlap & (item >= 0))[rows[:, 0]]].T
    return Pairs(
        tasks,
        count,
        votes[np.arange(len(tasks)), said] / count,
        (votes * (votes - 1)).sum(axis=1) / couples,
        distance,
        people_distance,
        lean,
        task,
        person,
        leads(item[task], label, rating, values) if len(task) else label,
        np.flatnonzero(overlap & (item < 0)),
    )


def mean_and_error(task: Ints, value: Floats) -> tuple[float, float, int]:
    """The mean of the known values, its standard error, and their tasks. NaN if there are none.

    A task's questions rise and fall together, so its items count as one draw.
    """
    known = ~np.isnan(value)
    task, value = task[known], value[known]
    if (tasks := int(np.count_nonzero(np.bincount(task)))) < 2:
        return float(value.mean()) if tasks else np.nan, inf, tasks
    residuals = np.bincount(task, value - (mean := float(value.mean())))
    return mean, sqrt(residuals @ residuals * tasks / (tasks - 1)) / len(value), tasks


def share_of(task: Ints, value: Floats) -> Figure | None:
    """Wilson's interval, on as many independent draws as would give the same error."""
    mean, error, tasks = mean_and_error(task, value)
    if not tasks:
        return None
    # One more task that is as far off as can be, lest a few that are alike seem certain.
    draws = max(tasks, int(mean * (1 - mean) / (error**2 + 1 / tasks**2)))
    low, high = share_interval(mean, draws)
    return Figure(mean, min(low, mean), max(high, mean))


def mean_of(
    task: Ints, value: Floats, step: float, *, family: int = 1, floor: float = -inf
) -> Figure | None:
    """Student's interval, widened as if one more task were a `step` off. It needs two tasks."""
    mean, error, tasks = mean_and_error(task, value)
    if tasks < 2:
        return None
    margin = critical(tasks - 1, family=family) * sqrt(error**2 + (step / tasks) ** 2)
    return Figure(mean, max(mean - margin, floor), mean + margin)


def step_of(values: Floats) -> float:
    """The mean distance between a scale's neighbouring classes."""
    return float(np.ptp(values)) / (len(values) - 1) if len(values) > 1 else 1.0


def differences_on(question: Question, model: str, questions: int) -> Iterator[Difference]:
    """Those that stand out after allowing for all the classes and `questions` that were tried."""
    tasks, votes, said, rating = _answers(question, model)
    if len(tasks) < 2:
        return
    shares, classes, values = votes / votes.sum(axis=1)[:, None], question.classes, question.values
    family = questions * (len(classes) + 1)

    def tried(
        kind: Any, label: str | None, own: Floats, theirs: Floats, step: float, least: float
    ) -> Iterator[Difference]:
        sure, gap = (mean_of(tasks, own - theirs, step, family=n) for n in (family, 1))
        if sure and gap and sure.low * sure.high > 0 and abs(gap.value) >= least * step:
            means = float(own.mean()), float(theirs.mean())
            yield Difference(kind, question.name or None, label, *means, *gap)

    wins, sided = wins_of(question), np.zeros(len(classes), bool)
    if values is not None:
        yield from tried("lean", None, rating, shares @ values, step_of(values), _LEAST_STEPS)
    elif wins is not None and np.ptp(wins) == 1:
        side, left, sided = 2 * wins - 1, classes[wins.argmax()], wins != 0.5
        yield from tried("side", left, side[said], shares @ side, 1, _LEAST_SHARE)
    if values is not None and len(values) > 11:  # a fine scale's single steps say nothing
        return
    for at in range(len(classes) == 2, len(classes)):  # of two classes, one tells all
        if not sided[at]:
            yield from tried(
                "class", classes[at], 1.0 * (said == at), shares[:, at], 1, _LEAST_SHARE
            )
