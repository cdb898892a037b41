"""The crowd of Awasthi, Blum, Haghtalab and Mansour (2017): perfect labellers, and the rest."""

from typing import Literal

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors


@settings
class Labellers(EvenErrors):
    """A share `alpha` is perfect. The `others` answer at random, are always wrong, or are all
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
