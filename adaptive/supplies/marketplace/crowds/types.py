"""Finitely many types of task and of worker: condition 2.2(3) of Lee and Shah."""

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, Table, table_shape
from adaptive.supplies.marketplace.spread import check_shares, pick


@settings
class Types(EvenErrors):
    """`accuracy[task type][worker type]`. By default each worker is a specialist in one type."""

    linear_in_worker = True

    accuracy: Table = ((0.95, 0.5, 0.5), (0.5, 0.95, 0.5), (0.5, 0.5, 0.95))
    task_shares: tuple[Probability, ...] | None = None
    worker_shares: tuple[Probability, ...] | None = None

    def __post_init__(self) -> None:
        rows, columns = table_shape(self.accuracy, "accuracy")
        check_shares(self.task_shares, rows, "task types (task_shares)")
        check_shares(self.worker_shares, columns, "worker types (worker_shares)")

    def task_traits(self, u: Floats) -> Floats:
        return pick(u[:, :1], self.task_shares, len(self.accuracy)).astype(float)

    def worker_traits(self, u: Floats) -> Floats:
        columns = np.array(self.accuracy).T
        return columns[pick(u[:, 0], self.worker_shares, len(columns))]

    def reference_workers(self) -> Floats:
        return np.array([np.average(self.accuracy, axis=1, weights=self.worker_shares)])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return np.take_along_axis(np.atleast_2d(worker), tasks.astype(int), axis=1)[:, 0]
