"""The Gaussian model, in which a worker can lean toward one answer."""

from dataclasses import field

import numpy as np
from scipy.special import ndtr

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, check_not_negative
from adaptive.supplies.marketplace.spread import AnySpread, Spread

_LEAST_VARIANCE = 1e-24  # stands for none, without dividing by zero


@settings
class Gaussian(EvenErrors):
    """A vote is the sign of a normal variable with mean `ability` × a + `bias` and the task's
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
