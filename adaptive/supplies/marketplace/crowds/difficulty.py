"""Equation 11 of Lee and Shah: worker skill meets task difficulty."""

from dataclasses import field

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors
from adaptive.supplies.marketplace.spread import Chance, ProbabilitySpread


@settings
class Difficulty(EvenErrors):
    """`worker` is a worker's accuracy on the clearest task, and `task` a perfect worker's accuracy
    on a task. Their advantages over guessing multiply: for two classes, 2F−1 = (2t−1)(2w−1)."""

    linear_in_worker = True

    worker: Chance = field(default_factory=lambda: ProbabilitySpread(mean=0.85, sd=0.1))
    task: Chance = field(default_factory=lambda: ProbabilitySpread(values=(1.0,)))

    def task_traits(self, u: Floats) -> Floats:
        return self.task.quantile(u[:, :1])

    def worker_traits(self, u: Floats) -> Floats:
        return self.worker.quantile(u[:, :1])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        guess = 1 / n_classes
        advantage = (worker[..., 0] - guess) / (1 - guess)
        accuracy = (tasks[:, 0] - guess) * advantage + guess
        return np.asarray(np.maximum(np.minimum(accuracy, 1), 0))
