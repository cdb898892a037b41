"""An accuracy matrix of low rank: condition 2.2(1) of Lee and Shah."""

from dataclasses import field
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import gammaincinv

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, more_draws
from adaptive.supplies.marketplace.spread import Chance, ProbabilitySpread

_GRID = (np.arange(4096) + 0.5) / 4096


@settings
class LowRank(EvenErrors):
    """A task is a Dirichlet blend of `rank` topics, and a worker has an accuracy on each topic,
    drawn from `worker`. Blending keeps F within 0 to 1 with no clipping, which would add rank."""

    linear_in_worker = True

    rank: Annotated[int, Field(strict=True, ge=1, le=64)] = 2
    worker: Chance = field(default_factory=lambda: ProbabilitySpread(mean=0.65, sd=0.25))
    # Below this floor, all the gamma draws of a task can underflow to zero.
    concentration: Annotated[float, Field(strict=True, ge=0.05, le=1e6)] = 0.5

    def task_traits(self, u: Floats) -> Floats:
        weights = gammaincinv(self.concentration, more_draws(u, self.rank, "topics"))
        blends: Floats = weights / weights.sum(axis=1, keepdims=True)
        return blends

    def worker_traits(self, u: Floats) -> Floats:
        return self.worker.quantile(more_draws(u, self.rank, "topics"))

    def reference_workers(self) -> Floats:
        return np.full((1, self.rank), self.worker.quantile(_GRID).mean())

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return np.asarray(np.minimum((tasks * worker).sum(axis=1), 1))
