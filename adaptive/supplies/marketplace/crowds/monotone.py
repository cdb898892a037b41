"""Accuracy that rises along hidden orders of tasks and workers: condition 2.2(2b)."""

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, Table, table_shape


@settings
class Monotone(EvenErrors):
    """`accuracy` has rows from the hardest task to the easiest, and columns from the worst worker
    to the best. Tasks and workers lie uniformly along them, and it is interpolated in between."""

    linear_in_worker = True

    accuracy: Table = ((0.5, 0.52, 0.7), (0.52, 0.6, 0.95), (0.6, 0.9, 0.99))

    def __post_init__(self) -> None:
        table_shape(self.accuracy, "accuracy")
        if any((np.diff(self.accuracy, axis=axis) < 0).any() for axis in (0, 1)):
            raise ValueError("accuracy must not fall along a row or down a column.")

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :1] * (len(self.accuracy) - 1)

    def worker_traits(self, u: Floats) -> Floats:
        knots = np.linspace(0, 1, len(self.accuracy[0]))
        return np.column_stack([np.interp(u[:, 0], knots, row) for row in self.accuracy])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        nearness = np.maximum(1 - np.abs(tasks - np.arange(worker.shape[-1])), 0)  # to each row
        return np.asarray((nearness * worker).sum(axis=1))
