"""What callers bring to an engine by name, a whole table or a few votes, in its own numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Column, Floats, Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.question import Label
from adaptive.data.table import NO_POOL, Form, Table
from adaptive.engine.engine import Engine
from adaptive.engine.questionnaire import Questionnaire


def hand_over(engine: Engine, given: Table, forms: Sequence[Form] = tuple(Form)) -> None:
    """Bring in the features and the answers to the engine's own tasks, at no cost.

    What the engine has already is left out, so a log holds each thing once.
    """
    table = engine.table
    if features := given.features_for(table):
        tasks, rows = features
        if (new := _changed(table.features, tasks, rows)).any():
            engine.add_features(tasks[new], rows[new])
    for answers in given.answers(table, forms):
        engine.receive(_news(table, answers), "free")
    given.pass_history(table)


def _news(table: Table, answers: Answers) -> Answers:
    """The door itself leaves out people's repeats."""
    if not len(answers) or table.form(source := answers.source.item(0)) is Form.PERSON:
        return answers
    fresh = np.zeros(len(answers), bool)
    for question, rows, own in table.split(answers):
        if own.probabilities is not None:
            old = question.models.get(table.model_name(source))
            fresh[rows] |= _changed(old, own.task, own.probabilities)
        else:
            said = table.given_labels(table.sources[source], table.questions.index(question))
            standing = question.known.values
            fresh[rows] |= (said[own.task] != own.label) | (standing[own.task] != own.label)
    return answers[fresh]


def _changed(old: Column | None, tasks: Ints, rows: Floats) -> Ints:
    if old is None or old.values.shape[1] != rows.shape[1]:
        return np.ones(len(tasks), bool)
    return np.asarray(~np.isclose(old.values[tasks], rows, 1e-6, 0).all(axis=1))


@contextmanager
def told_answers(
    engine: Engine, told: list[tuple[str, str, Any]], took: list[float | None], pool: int | None
) -> Iterator[Answers]:
    """The votes as numbers. Only a worker whose vote is taken, and so logged, joins the job."""
    table, models = engine.table, engine.state.modelled
    tasks = [task_number(table, task, gold=True) for task, _, _ in told]
    by_name = {table.pools[number].name: number for number in models}
    asked, labels, rows = Questionnaire(table), list[Label | None](), {}
    for row, (_, name, answer) in enumerate(told):
        own = table.source_index.get(name)
        if pool in models or (name in by_name if own is None else table.form(own) is Form.MODEL):
            rows[row] = asked.probabilities(answer)
        labels.append(None if row in rows else asked.label(answer))
    answers = Answers.of(tasks, 0, asked.array(labels), seconds=np.array(took, float))
    if rows:
        said = table.of_model([*rows], 0, [*map(np.vstack, zip(*rows.values(), strict=True))])
        width = sum(len(question.classes) for question in table.questions)
        answers.probabilities = np.full((len(told), width), np.nan, np.float32)
        answers.label[[*rows]], answers.probabilities[[*rows]] = said.label, said.probabilities
    before, kept, seen = len(table.sources), [], set()
    try:
        for row, (task, (_, name, _)) in enumerate(zip(tasks, told, strict=True)):
            known = table.source_index.get(name)
            own = by_name.get(name, pool) if known is None else table.source_pool[known]
            if own is not None and own in models:
                if known is None and (task in models[own] or (task, own) in seen):
                    continue  # a model's answer, repeated under a new name
                seen.add((task, own))
            answers.source[row] = table.worker(name, own if own in models else NO_POOL)
            kept.append(row)
        yield answers[kept]
    except InputError:
        table.forget_workers(before)
        raise


def record(
    engine: Engine, tasks: list[int], names: list[str], labels: Ints, pool: int | None
) -> None:
    """Take in votes that were bought elsewhere. They count as votes, whoever gave them."""
    table, voters = engine.table, []
    for task, name in zip(tasks, names, strict=True):
        source = table.worker(name, pool or 0)
        if engine.state.holds(task, source):
            engine.expire([task], source)
        voters.append(table.voter(source))
    engine.receive(Answers.of(tasks, voters, labels), "free", pool)


def task_number(table: Table, name: str, *, gold: bool = False) -> int:
    task = table.task_index.get(name) if isinstance(name, str) else None
    if task is None or (task < 0 and not gold):
        raise InputError(f"Unknown task {name!r}. Add it with add_tasks() first.")
    return task


def pool_number(table: Table, name: str | None) -> int | None:
    names = [pool.name for pool in table.pools]
    if name is not None and name not in names:
        raise InputError(f"Unknown pool {name!r}. {suggestion(str(name), names)}")
    return None if name is None else names.index(name)
