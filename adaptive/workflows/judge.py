"""Whether a model can stand in for the annotators."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil, sqrt
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError, alert
from adaptive.data.question import Question
from adaptive.data.settings import Probability, checked
from adaptive.data.table import Table
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data
from adaptive.reporting.jobs.judgement import Collect, Difference, Figure, Judge, Verdict
from adaptive.reporting.report.judges import Judgement
from adaptive.theory.alt_test import FEWEST_ITEMS, FEWEST_PEOPLE, AltTest, alt_test
from adaptive.workflows.agreement import agreement_on
from adaptive.workflows.judge_pairs import (
    Pairs,
    differences_on,
    mean_and_error,
    mean_of,
    pairs_of,
    share_of,
    step_of,
)
from adaptive.workflows.reading import with_rubric

_MEASURES = ("agreement", "people_agreement", "distance", "people_distance", "lean")
_PLAINLY = 4  # standard errors
_MOST_ASKED = 1000  # tasks. A model that needs more to pass is too near the margin to chase


def judge(
    votes: Data,
    *,
    model: Data,
    margin: float = 0.1,
    classes: Data = (),
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
) -> Judgement:
    """Put each model beside the people, by their agreement and the alternative annotator test.

    `margin` is how much more often a person may win than the model: 0.1 suits a crowd, 0.15
    skilled people and 0.2 experts. The other arguments are as for `aggregate`.

    >>> said = {task: ["cat", "dog"][task % 2] for task in range(40)}
    >>> rows = [(task, worker, said[task]) for task in said for worker in "abc"]
    >>> votes = dict(zip(["task", "worker", "label"], map(list, zip(*rows))))
    >>> [found] = judge(votes, model=said).judges
    >>> found.verdict, found.winning_rate, found.agreement
    ('can_replace', 1.0, 1.0)
    """
    margin = checked(Probability, margin, "margin", "a number from 0 to 1, such as 0.1")
    reading = with_rubric(reading, question, ordered, scale)
    data = load(votes, reading, model=model, classes=classes, use_gold=False)
    if not (table := data.table).models:
        raise InputError("There is no model to judge. Give its answers with --model FILE.")
    alert(data.warnings)
    hints = (agreement_on(q.spec, *q.votes.values.T[::2]).if_ordered for q in table.questions)
    return Judgement(
        judges=[_judge_model(table, name, margin) for name in table.models],
        margin=margin,
        tasks=int(np.count_nonzero(table.counts)),
        votes=len(table.purchases),
        workers=len(np.unique(table.purchases[:, 1])),
        order_flag=next((hint.flag for hint in hints if hint), None),
        warnings=data.warnings,
    )


def _judge_model(table: Table, name: str, margin: float) -> Judge:
    questions = table.questions
    parts = [pairs_of(question, name) for question in questions]
    each = {
        q.name: _judged(table, name, [q], [part], margin, [*differences_on(q, name, len(parts))])
        for q, part in zip(questions, parts, strict=True)
    }
    if len(questions) == 1:
        return each[table.question.name]
    differences = [found for own in each.values() for found in own.differences]
    pooled = _judged(table, name, questions, parts, margin, differences)
    return replace(pooled, by_question=each)


def _judged(
    table: Table,
    name: str,
    questions: list[Question],
    parts: list[Pairs],
    margin: float,
    differences: list[Difference],
) -> Judge:
    pairs, chosen = Pairs.joined(parts), any(map(_is_chosen, parts))
    test = None if chosen else alt_test(pairs.person, pairs.lead, margin)
    verdict: Verdict = "too_few"
    if test:
        verdict = "can_replace" if test.winning_rate >= 0.5 else "cannot"
    if chosen:  # votes that stopped once they agreed flatter the model and the people alike
        blank: dict[str, Any] = dict.fromkeys(_MEASURES, pairs.votes * np.nan)
        pairs, differences = replace(pairs, **blank), []
    # Model and people meet on the same items, unless those are too few to speak for the model.
    used = ~np.isnan(pairs.people_agreement) | (test is None)
    task = pairs.task[used]
    distance = people_distance = lean = None
    values = questions[0].values
    if values is not None and all(q.spec.values == questions[0].spec.values for q in questions):
        step = step_of(values)
        distance = mean_of(task, pairs.distance[used], step, floor=0.0)
        people_distance = mean_of(pairs.task, pairs.people_distance, step, floor=0.0)
        lean = mean_of(pairs.task, pairs.lean, step)
    return Judge(
        name=name,
        verdict=verdict,
        winning_rate=test.winning_rate if test else None,
        advantage=test.advantage if test else None,
        people_tested=len(test.people) if test else 0,
        people_beaten=int(test.beaten.sum()) if test else 0,
        tasks=0 if chosen else len(np.unique(task)),
        **_flat("agreement", share_of(task, pairs.agreement[used])),
        **_flat("people_agreement", share_of(pairs.task, pairs.people_agreement)),
        distance=distance,
        people_distance=people_distance,
        lean=lean,
        differences=differences,
        collect=None if verdict == "can_replace" else _collect(table, pairs, test, chosen),
    )


def _flat(name: str, figure: Figure | None) -> dict[str, Any]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), figure or [None] * 3, strict=True))


def _is_chosen(pairs: Pairs) -> bool:
    """Whether a task's number of votes plainly hangs on its answers.

    A policy buys a second vote where the first differs from the model, and a team a third to break
    a tie. The test would then weigh the model's worst tasks, and the people's best.
    """

    def gap(value: Floats, fewest: float) -> float:
        """How far the tasks with the fewest votes lie above the others. 0 if it may be chance."""
        (few, _, some), (many, _, others), (_, error, tasks) = (
            mean_and_error(pairs.task[own], value[own])
            for own in (pairs.votes == fewest, pairs.votes > fewest, pairs.votes >= fewest)
        )
        is_sure = (
            some and others and abs(few - many) > _PLAINLY * error * tasks / sqrt(some * others)
        )
        return few - many if is_sure else 0.0

    if not len(shared := pairs.votes[pairs.votes > 1]):
        return False
    # The first gap must move the agreement over all tasks. Stopping makes the second a wide one.
    moved = abs(gap(pairs.agreement, 1)) * (1 - len(shared) / len(pairs.votes))
    return moved > 0.02 or gap(pairs.people_agreement, shared.min()) > 0.25


def _collect(table: Table, pairs: Pairs, test: AltTest | None, chosen: bool) -> Collect | None:
    def ask(reason: Any, tasks: int, people: Iterable[int] = (), *, afresh: bool) -> Collect:
        workers, lacks = [table.sources[n] for n in people], len(np.unique(pairs.unanswered))
        size = max(len(workers), FEWEST_PEOPLE)
        return Collect(reason, size, workers, tasks, size * tasks, afresh, lacks)

    if chosen:
        return ask("chosen_overlap", FEWEST_ITEMS, afresh=True)
    if test:
        per_task, size = len(pairs.task) / len(np.unique(pairs.task)), len(test.people)
        anew = max(test.items_needed(FEWEST_PEOPLE) / per_task, FEWEST_ITEMS)
        if anew > _MOST_ASKED:
            return None
        more = max((test.items_needed(size) - float(np.median(test.items))) / per_task, 1)
        # In a crowd, each does too little to be beaten. A few who do much cost far less.
        if FEWEST_PEOPLE * anew < size * more:
            return ask("close", 10 * ceil(anew / 10), afresh=True)
        return ask("close", 10 * ceil(more / 10), test.people, afresh=False)
    size = max(len(table.sources), 1)
    answered = np.unique(pairs.vote_task.astype(np.int64) * size + pairs.person)
    have = np.bincount(answered % size, minlength=FEWEST_PEOPLE)
    busiest = np.argsort(-have, stable=True)[:FEWEST_PEOPLE]
    tasks = FEWEST_ITEMS - int(have[busiest[-1]])
    return ask("little_overlap", tasks, busiest[have[busiest] > 0], afresh=False)
