"""The logistic model, known as GLAD."""

import math
from dataclasses import field

import numpy as np
from scipy.special import expit

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, check_not_negative
from adaptive.supplies.marketplace.spread import AnySpread, Spread


@settings
class Logistic(EvenErrors):
    """The right answer is exp(`ease` × `ability`) times as likely as each wrong one, so a product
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
