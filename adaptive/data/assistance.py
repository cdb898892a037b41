"""What a buyer has beside the votes, already paid for: models' answers, features, known labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints

BARE_LABEL = 0.8  # the probability that a model's label stands for, if it comes with none


class TaskRows(NamedTuple):
    tasks: Sequence[str]
    values: Floats  # float32, with a row for each task


@dataclass(frozen=True, eq=False)
class Assistance:
    """Each part may cover any of the tasks. A model's columns are the job's classes, in order."""

    models: Mapping[str, TaskRows] = field(default_factory=dict)
    features: TaskRows | None = None
    known: Mapping[str, str] = field(default_factory=dict)
    gold: frozenset[str] = frozenset()  # those of the known tasks that are gold questions


def spread_evenly(label: Ints, n_classes: int, confidence: Floats | float = BARE_LABEL) -> Floats:
    """Probabilities for labels, which stay the likeliest class however low the confidence."""
    top = np.broadcast_to(np.clip(confidence, min(1.02 / n_classes, 1), 1), len(label))
    rows = np.repeat((1 - top[:, None]) / max(n_classes - 1, 1), n_classes, axis=1)
    rows[np.arange(len(label)), label] = top
    return rows.astype(np.float32)


def covered(rows: Floats) -> Ints:
    """The tasks that a model has answered, or that have features. The others' rows are NaN."""
    return np.flatnonzero(~np.isnan(rows[:, 0]))


def guesses(prelabel: Ints, models: Sequence[Floats]) -> Ints:
    """The pre-labels, and where there is none, the label that the models favour on average."""
    if not models:
        return prelabel
    total = sum(map(np.nan_to_num, models), np.zeros(models[0].shape, np.float32))
    filled = np.where((prelabel < 0) & total.any(axis=1), total.argmax(axis=1), prelabel)
    return filled.astype(prelabel.dtype)
