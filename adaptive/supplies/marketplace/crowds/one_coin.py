"""Dawid and Skene's model with one number for each worker."""

from dataclasses import field

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors
from adaptive.supplies.marketplace.spread import Chance, ProbabilitySpread


@settings
class OneCoin(EvenErrors):
    """`worker` is a worker's accuracy, the same on every task."""

    linear_in_worker = True

    worker: Chance = field(default_factory=lambda: ProbabilitySpread(mean=0.7, sd=0.15))

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :0]

    def worker_traits(self, u: Floats) -> Floats:
        return self.worker.quantile(u[:, :1])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return np.full(len(truth), worker[..., 0])
