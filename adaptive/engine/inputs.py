"""Handing an engine what the buyer has already."""

from collections.abc import Sequence

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Growing, Ints
from adaptive.data.table import Form, Table
from adaptive.engine.engine import Engine


def hand_over(engine: Engine, given: Table, forms: Sequence[Form] = tuple(Form)) -> None:
    """Bring in the features and the answers to the engine's own tasks, at no cost.

    What the engine has already is left out, so a log holds each thing once.
    """
    table = engine.table
    if features := given.features_for(table):
        tasks, rows = features
        if len(new := _changed(table.features, tasks, rows)):
            engine.add_features(tasks[new], rows[new])
    for answers in given.answers(table, forms):
        engine.receive(_news(table, answers), "free")
    if not len(table.question.history):
        table.question.add_history(given.history_for(table))


def _news(table: Table, answers: Answers) -> Answers:
    """The door itself leaves out people's repeats."""
    if not len(answers) or table.form(source := answers.source.item(0)) is Form.PERSON:
        return answers
    if answers.probabilities is not None:
        if (old := table.question.models.get(table.model_name(source))) is None:
            return answers
        return answers[_changed(old, answers.task, answers.probabilities)]
    said = table.given_labels(table.sources[source])[answers.task]
    standing = table.question.known.values[answers.task]
    return answers[(said != answers.label) | (standing != answers.label)]


def _changed(old: Growing | None, tasks: Ints, rows: Floats) -> Ints:
    if old is None or old.values.shape[1] != rows.shape[1]:
        return np.arange(len(tasks))
    return np.flatnonzero(~np.isclose(old.values[tasks], rows, 1e-6, 0).all(axis=1))
