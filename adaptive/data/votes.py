"""One question's answers as read-only arrays, which is what an estimator is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from adaptive.data.arrays import Floats, Ints

NO_LABEL = -1

Answer = tuple[int, int, int]  # task, worker, label


@dataclass(frozen=True, kw_only=True)
class Votes:
    """All that an estimator may know. Tasks, workers and classes are numbered from 0."""

    task: Ints
    worker: Ints
    label: Ints
    support: Floats  # tasks × classes: vote counts, denoised where a block was estimated
    prelabel: Ints  # for each task, the label that the models favour, or NO_LABEL
    known: Ints  # for each task, a label that the buyer or an expert vouches for, or NO_LABEL
    pool: Ints  # for each worker
    pool_price: tuple[float, ...] = (1.0,)  # as multiples of the first pool's
    # Rows of worker, right answer and answer given.
    gold: Ints = field(default_factory=lambda: np.empty((0, 3), np.int32))
    # By name: tasks × classes of probabilities. A task that the model has not answered has NaN.
    models: Mapping[str, Floats] = field(default_factory=dict)
    features: Floats | None = None  # a row for each task, of NaN if it has none
    expert_pools: tuple[int, ...] = ()  # their votes are among the `known` labels too
    values: Floats | None = None  # for each class, its place on the scale, if they are ordered

    @property
    def n_tasks(self) -> int:
        return len(self.support)

    @property
    def n_classes(self) -> int:
        return int(self.support.shape[1])

    @property
    def n_workers(self) -> int:
        return len(self.pool)

    @property
    def n_pools(self) -> int:
        return len(self.pool_price)

    def presumed_accuracy(self, advantage: float) -> Floats:
        """A prior for each pool, and last for the pre-labels.

        `advantage` runs from chance at 0 to perfect at 1. A pool at five times the price is
        presumed to err a fifth as often, until its votes say otherwise.
        """
        error = (1 - advantage) * (1 - 1 / self.n_classes)
        accuracy: Floats = 1 - error / np.clip([*self.pool_price, 1], 1, 20)
        return accuracy


def count_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Floats:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
