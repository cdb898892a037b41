"""People who rate on a scale: harsh or lenient, and more or less noisy."""

from dataclasses import field

import numpy as np
from scipy.special import ndtr

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import CrowdModel, check_not_negative
from adaptive.supplies.marketplace.spread import AnySpread, Spread

_LEAST_NOISE = 1e-9  # stands for none, without dividing by zero


@settings
class Rater(CrowdModel):
    """A vote is the class nearest to truth + `task_lean` + `lean` + `noise` × a normal draw.

    All are in steps of the scale. `task_lean` is a task's, and the other two a worker's."""

    lean: AnySpread = field(default_factory=lambda: Spread(mean=0.0, sd=0.3))
    noise: AnySpread = field(default_factory=lambda: Spread(low=0.4, high=1.0))
    task_lean: AnySpread = field(default_factory=lambda: Spread(mean=0.0, sd=0.25))

    def __post_init__(self) -> None:
        check_not_negative(self.noise, "noise")

    def task_traits(self, u: Floats) -> Floats:
        return self.task_lean.quantile(u[:, :1])

    def worker_traits(self, u: Floats) -> Floats:
        # As in the other models, a high first draw makes a good worker.
        noise = self.noise.quantile(1 - u[:, 0]).clip(_LEAST_NOISE)
        return np.column_stack([noise, self.lean.quantile(u[:, 1])])

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        seen = truth + tasks[:, 0] + worker[..., 1]
        below = ndtr((np.arange(0.5, n_classes - 1) - seen[:, None]) / worker[..., :1])
        return np.asarray(np.diff(below, prepend=0, append=1))
