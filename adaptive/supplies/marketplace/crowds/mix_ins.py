"""Workers who do not try, mixed into any crowd model."""

from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.crowds.model import CrowdModel, more_draws
from adaptive.supplies.marketplace.spread import pick

_SPAMMER, _ONE_ANSWER, _ADVERSARY, _HONEST = range(4)


@settings
class MixIns:
    """Shares of the pool. `one_answer_class` counts the classes from 0."""

    spammers: Probability = 0.0
    one_answer: Probability = 0.0
    adversaries: Probability = 0.0
    one_answer_class: Annotated[int, Field(strict=True, ge=0)] = 0

    def __post_init__(self) -> None:
        total = self.spammers + self.one_answer + self.adversaries
        if total > 1 + 1e-9:
            raise ValueError(f"spammers, one_answer and adversaries add up to {total:g}, above 1.")


class MixedCrowd(CrowdModel):
    """A worker's traits are a role, a weight in `population`, and then the honest model's.
    A task's are a draw that picks the adversaries' answer, and then the honest model's.

    Roles come from further draws, so the workers who stay honest are unchanged by the mix.
    """

    def __init__(self, honest: CrowdModel, mix: MixIns) -> None:
        self.honest = honest
        self.mix = mix
        shares = [mix.spammers, mix.one_answer, mix.adversaries]
        self._shares = [*shares, max(1 - sum(shares), 0.0)]

    def check(self, n_classes: int) -> None:
        if self.mix.one_answer_class >= n_classes:
            raise ValueError(f"one_answer_class counts from 0, so it must be below {n_classes}.")
        self.honest.check(n_classes)

    def task_traits(self, u: Floats) -> Floats:
        return np.hstack([more_draws(u, 1, "decoy"), self.honest.task_traits(u)])

    def worker_traits(self, u: Floats) -> Floats:
        role = pick(more_draws(u, 1, "role"), self._shares, len(self._shares))
        return np.hstack([role, np.ones_like(role), self.honest.worker_traits(u)])

    def reference_workers(self) -> Floats:
        honest = self.honest.reference_workers()
        role = np.r_[_SPAMMER, _ONE_ANSWER, _ADVERSARY, np.full(len(honest), _HONEST)]
        weight = (self._shares / np.bincount(role))[role]
        return np.column_stack([role, weight, np.vstack([honest[[0, 0, 0]], honest])])

    def typical_workers(self, count: int) -> Floats:
        # The honest come first, because any first part of the lattice is evenly spread.
        role = pick((np.arange(count)[::-1] + 0.5) / count, self._shares, len(self._shares))
        return np.column_stack([role, np.ones(count), self.honest.typical_workers(count)])

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        role = np.broadcast_to(worker[..., 0], len(truth))
        rows = np.full((len(truth), n_classes), 1 / n_classes)
        if (honest := role == _HONEST).any():
            traits = worker[2:] if worker.ndim == 1 else worker[honest, 2:]
            asked = truth[honest], tasks[honest, 1:], traits, n_classes
            rows[honest] = self.honest.probabilities(*asked)
        decoy = (truth + 1 + (tasks[:, 0] * (n_classes - 1)).astype(int)) % n_classes
        said = np.where(role == _ONE_ANSWER, self.mix.one_answer_class, decoy)
        set_on = ~honest & (role != _SPAMMER)
        rows[set_on] = said[set_on, None] == np.arange(n_classes)
        return rows

    def population(self, truth: Ints, tasks: Floats, workers: Floats, n_classes: int) -> Floats:
        total = np.zeros((len(truth), n_classes))
        for role in np.unique(workers[:, 0]):
            part = workers[workers[:, 0] == role]
            if role == _HONEST:
                mean = self.honest.population(truth, tasks[:, 1:], part[:, 2:], n_classes)
            else:
                mean = self.probabilities(truth, tasks, part[0], n_classes)
            total += mean * (part[:, 1].sum() / workers[:, 1].sum())
        return total
