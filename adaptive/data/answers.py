"""A batch of answers, in columns. Every kind of answer travels in this one form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints

BARE_LABEL = 0.8  # the probability that a model's label stands for, if it comes with none

Numbers = Ints | Sequence[int]


@dataclass(slots=True)
class Answers:
    """Rows of task, source and label, all as numbers of one `Table`.

    A model's rows may have `probabilities`, rows × classes. `time` is when each was given, if
    that was before it was told, and `seconds` how long it took, or NaN.

    With several questions, `label` is rows × questions, and `probabilities` has their classes side
    by side. A question that was skipped has NO_LABEL, and NaN.
    """

    task: Ints
    source: Ints
    label: Ints
    probabilities: Floats | None = None
    time: Floats | None = None
    seconds: Floats | None = None

    @classmethod
    def of(cls, task: Numbers, source: Numbers | int, label: Numbers, **more: Any) -> "Answers":
        """From lists. One number for `source` stands for every row."""
        sources = np.full(len(task), source) if isinstance(source, int) else source
        tasks, by, labels = (np.asarray(column, np.int64) for column in (task, sources, label))
        return cls(tasks, by, labels, **more)

    @classmethod
    def of_model(cls, task: Numbers, source: int, probabilities: Floats) -> "Answers":
        return cls.of(task, source, probabilities.argmax(axis=1), probabilities=probabilities)

    def __len__(self) -> int:
        return len(self.task)

    def __getitem__(self, rows: Any) -> "Answers":
        names = ("task", "source", "label", "probabilities", "time", "seconds")
        columns = {name: getattr(self, name) for name in names}
        return replace(self, **{n: c[rows] for n, c in columns.items() if c is not None})


def spread_evenly(label: Ints, n_classes: int, confidence: Floats | float = BARE_LABEL) -> Floats:
    """Probabilities for labels, which stay the likeliest class however low the confidence."""
    top = np.broadcast_to(np.clip(confidence, min(1.02 / n_classes, 1), 1), len(label))
    rest = (1 - top[:, None]) / max(n_classes - 1, 1)
    rows = np.repeat(rest.astype(np.float32), n_classes, axis=1)
    rows[np.arange(len(label)), label] = top
    return rows


def spread_rating(rating: Floats, values: Floats) -> Floats:
    """Probabilities whose mean is each rating, on the two classes that it lies between."""
    place = np.interp(rating, values, np.arange(len(values)))
    return np.asarray((1 - np.abs(place[:, None] - np.arange(len(values)))).clip(0), np.float32)


def covered(rows: Floats) -> Ints:
    """The tasks that a model has answered, or that have features. The others' rows are NaN."""
    return np.flatnonzero(~np.isnan(rows[:, 0]))
