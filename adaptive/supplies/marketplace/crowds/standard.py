"""The crowd models of the literature, from the simplest on."""

import math
from dataclasses import field
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit, gammaincinv, ndtr

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.crowds.model import (
    CrowdModel,
    EvenErrors,
    Table,
    check_not_negative,
    grouped,
    more_draws,
    table_shape,
    wrong_evenly,
)
from adaptive.supplies.marketplace.spread import (
    AnySpread,
    Chance,
    ProbabilitySpread,
    Spread,
    check_shares,
    pick,
)

_LEAST_VARIANCE = 1e-24  # stands for none, without dividing by zero
_MEAN_WORKER = -1.0  # in place of a seed
_GRID = (np.arange(4096) + 0.5) / 4096


@settings
class OneCoin(EvenErrors):
    """Dawid and Skene's model with one number for each worker.

    `worker` is a worker's accuracy, the same on every task."""

    linear_in_worker = True

    worker: Chance = field(default_factory=lambda: ProbabilitySpread(mean=0.7, sd=0.15))

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :0]

    def worker_traits(self, u: Floats) -> Floats:
        return self.worker.quantile(u[:, :1])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return np.full(len(truth), worker[..., 0])


@settings
class Difficulty(EvenErrors):
    """Equation 11 of Lee and Shah: worker skill meets task difficulty.

    `worker` is a worker's accuracy on the clearest task, and `task` a perfect worker's accuracy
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


@settings
class Logistic(EvenErrors):
    """The logistic model, known as GLAD.

    The right answer is exp(`ease` × `ability`) times as likely as each wrong one, so a product
    of zero is a guess with any number of classes."""

    ability: AnySpread = field(default_factory=lambda: Spread(mean=1.0, sd=1.0))
    ease: AnySpread = field(default_factory=lambda: Spread(low=0.2, high=2.0))

    def __post_init__(self) -> None:
        check_not_negative(self.ease, "ease")

    def task_traits(self, u: Floats) -> Floats:
        return self.ease.quantile(u[:, :1]).clip(0)

    def worker_traits(self, u: Floats) -> Floats:
        return self.ability.quantile(u[:, :1])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return np.asarray(expit(tasks[:, 0] * worker[..., 0] - math.log(n_classes - 1)))


@settings
class Gaussian(EvenErrors):
    """The Gaussian model, in which a worker can lean toward one answer.

    A vote is the sign of a normal variable with mean `ability` × a + `bias` and the task's
    `variance`, where a is −1 for the first class and +1 for the second."""

    ability: AnySpread = field(default_factory=lambda: Spread(mean=0.7, sd=0.5))
    bias: AnySpread = field(default_factory=lambda: Spread(mean=0.0, sd=0.5))
    variance: AnySpread = field(default_factory=lambda: Spread(low=0.5, high=4.0))

    def __post_init__(self) -> None:
        check_not_negative(self.variance, "variance")

    def check(self, n_classes: int) -> None:
        if n_classes != 2:
            raise ValueError(
                f"the gaussian model needs two classes, not {n_classes}. "
                "For biased workers with more classes, use the confusion model."
            )

    def task_traits(self, u: Floats) -> Floats:
        noise: Floats = np.sqrt(self.variance.quantile(u[:, :1]).clip(_LEAST_VARIANCE))
        return noise

    def worker_traits(self, u: Floats) -> Floats:
        return np.column_stack([self.ability.quantile(u[:, 0]), self.bias.quantile(u[:, 1])])

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        margin = worker[..., 0] + worker[..., 1] * (2 * truth - 1)
        return np.asarray(ndtr(margin / tasks[:, 0]))


@settings
class Confusion(CrowdModel):
    """Dawid and Skene's model with a confusion matrix for each worker.

    `matrix[truth][answer]` is the crowd's mean. Each row of a worker's own matrix is drawn
    from a Dirichlet distribution around it, more tightly as `concentration` grows."""

    matrix: Table | None = None
    # Below this floor, a whole row of gamma draws can underflow to zero.
    concentration: Annotated[float, Field(strict=True, ge=0.1, le=1e9)] = 5.0

    def check(self, n_classes: int) -> None:
        if self.matrix is None:
            return
        if table_shape(self.matrix, "matrix") != (n_classes, n_classes):
            raise ValueError(f"matrix needs a row and a column for each of {n_classes} classes.")
        for number, row in enumerate(self.matrix, 1):
            check_shares(row, n_classes, f"answers in row {number} of matrix")

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :0]

    def worker_traits(self, u: Floats) -> Floats:
        # A seed stands for the matrix, which would be too large to keep with many classes.
        seeds: Floats = np.floor(u[:, :1] * 2.0**53)
        return seeds

    def reference_workers(self) -> Floats:
        return np.array([[_MEAN_WORKER]])

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        mean, answers = _mean_matrix(self.matrix, n_classes), np.empty((len(truth), n_classes))
        for seed, rows in grouped(worker[..., 0], len(truth)):
            matrix = mean
            if seed != _MEAN_WORKER:
                matrix = np.random.default_rng(int(seed)).gamma(mean * self.concentration)
            answers[rows] = (matrix / matrix.sum(axis=1, keepdims=True))[truth[rows]]
        return answers


@lru_cache(maxsize=16)
def _mean_matrix(given: Table | None, n_classes: int) -> Floats:
    if given is not None:
        return np.array(given)
    accuracy, classes = np.linspace(0.75, 0.65, n_classes), np.arange(n_classes)
    # Half of the mistakes go to the next class, and the rest fall evenly.
    matrix = wrong_evenly(accuracy, classes, n_classes) / 2
    matrix[classes, (classes + 1) % n_classes] += (1 - accuracy) / 2
    matrix[classes, classes] = accuracy
    return matrix


@settings
class Types(EvenErrors):
    """Finitely many types of task and of worker: condition 2.2(3) of Lee and Shah.

    `accuracy[task type][worker type]`. By default each worker is a specialist in one type."""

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


@settings
class Monotone(EvenErrors):
    """Accuracy that rises along hidden orders of tasks and workers: condition 2.2(2b).

    `accuracy` has rows from the hardest task to the easiest, and columns from the worst worker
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


@settings
class LowRank(EvenErrors):
    """An accuracy matrix of low rank: condition 2.2(1) of Lee and Shah.

    A task is a Dirichlet blend of `rank` topics, and a worker has an accuracy on each topic,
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


@settings
class Labellers(EvenErrors):
    """The crowd of Awasthi, Blum, Haghtalab and Mansour (2017): perfect labellers, and the rest.

    A share `alpha` is perfect. The `others` answer at random, are always wrong, or are all
    wrong on the same `region`, a share of the tasks."""

    linear_in_worker = True

    alpha: Probability = 0.8
    others: Literal["wrong", "random", "region"] = "wrong"
    region: Probability = 0.3

    def __post_init__(self) -> None:
        if self.alpha <= 0.5:
            raise ValueError(
                f"alpha must be above 1/2, but is {self.alpha}. Unless most labellers are "
                "perfect, the others can outvote them, and votes cannot tell which side is right."
            )

    def task_traits(self, u: Floats) -> Floats:
        # Where tasks have features, the last draw is the rank of the first feature.
        return (u[:, -1:] < self.region).astype(float)

    def worker_traits(self, u: Floats) -> Floats:
        return (u[:, :1] < self.alpha).astype(float)

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        if self.others == "region":
            imperfect = 1 - tasks[:, 0]
        else:
            imperfect = np.full(len(truth), 1 / n_classes if self.others == "random" else 0.0)
        return imperfect + worker[..., 0] * (1 - imperfect)
