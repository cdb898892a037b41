"""The bounds in section 5 of Lee and Shah, with L workers in a batch and W in all.

They are for two classes. With more, `rivals` is K − 1: a union bound over the wrong classes,
which is our extension.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from adaptive.data.arrays import Floats

_LARGEST_LOG = 230.0  # about 1e100


def task_error_bound(
    delta: Floats | float, workers: float, batch: float, rivals: int = 1
) -> Floats:
    """Theorem 5.1, for a task on which the estimator's bias is below p_obs δ / 2."""
    bound: Floats = 2 * rivals * np.exp(-workers * np.square(np.maximum(delta, 0)) / (8 * batch))
    return bound


def row_error_rate(batch: float, constant: float) -> float:
    """ξ(L) of Property 4.2, for neighbourhood smoothing at p_obs = 1."""
    return float(constant * (math.log(max(batch, math.e)) / max(batch, math.e)) ** 0.25)


def squared_error_rate(batch: float, p_obs: float, constant: float, rank: int | None) -> float:
    """ζ(L) of Property 4.1, for USVT on a Lipschitz crowd, or on one of this rank."""
    if rank is None:
        return float(constant * batch ** (-1 / 3) / math.sqrt(p_obs))
    return constant * math.sqrt(rank / (batch * p_obs))


def knapsack_bound(values: Floats, weights: Floats, capacity: float) -> float:
    """The fractional optimum. The greedy answer could fall short, and then would be no bound."""
    free = weights <= 0
    order = np.argsort(-values[~free] / weights[~free])
    weight, value = weights[~free][order].cumsum(), values[~free][order].cumsum()
    return float(values[free].sum() + np.interp(capacity, [0, *weight], [0, *value]))


def least(excess: Callable[[float], float]) -> float:
    """The least x ≥ 1 at which a falling function is at most 0, or infinity."""
    if excess(1.0) <= 0:
        return 1.0
    if excess(math.exp(_LARGEST_LOG)) > 0:
        return math.inf
    return math.exp(brentq(lambda log: excess(math.exp(log)), 0, _LARGEST_LOG, xtol=1e-12))


@dataclass(frozen=True)
class Theorems:
    """`delta` and `theta` have an entry for each task. `constant` is the unknown C of ξ and ζ."""

    delta: Floats
    theta: Floats
    p_obs: float = 1.0
    constant: float = 1.0
    rivals: int = 1

    @property
    def smallest_gap(self) -> float:
        return max(float(self.delta.min()), 0.0)

    @property
    def high_probability(self) -> float:
        """With which the prescriptions that are not in expectation hold."""
        return 1 - 2 * self.rivals * math.exp(-0.5 * self._log_tasks)

    @property
    def _log_tasks(self) -> float:
        return float(math.log(len(self.delta)) ** 1.5)

    def _weights(self, weighted: bool) -> Floats:
        return self.theta if weighted else np.ones(len(self.delta))

    def _task_errors(self, workers: float, batch: float) -> Floats:
        return task_error_bound(self.delta, workers, batch, self.rivals)

    def unbiased_loss(self, workers: float, batch: float, *, weighted: bool = False) -> float:
        """Corollary 5.2 at its most hopeful, with no task in T₀."""
        return float((self._weights(weighted) * self._task_errors(workers, batch)).mean())

    def row_error_loss(self, workers: float, batch: float) -> float:
        """Theorem 5.5."""
        edge = 2 * row_error_rate(batch, self.constant)
        return float(
            (self.delta <= edge).mean() + task_error_bound(edge, workers, batch, self.rivals)
        )

    def squared_error_loss(self, workers: float, batch: float, rank: int | None = None) -> float:
        """Theorem 5.9."""
        gap, zeta = self.smallest_gap, squared_error_rate(batch, self.p_obs, self.constant, rank)
        if not gap:
            return math.inf
        return 2 * math.sqrt(zeta) / gap + float(task_error_bound(gap, workers, batch, self.rivals))

    def knapsack_loss(self, workers: float, batch: float) -> float:
        """Corollary 5.2's weighted loss, for the worst T₀ that Lemma 5.8 allows."""
        count = len(self.delta)
        outside = self.theta * np.minimum(self._task_errors(workers, batch), 1)
        capacity = 2 * count * math.sqrt(squared_error_rate(batch, self.p_obs, self.constant, None))
        return float(
            outside.mean() + knapsack_bound(self.theta - outside, self.delta, capacity) / count
        )

    def workers_for(self, gap: float, batch: float, error: float | None) -> float:
        """W that holds the sampling term to `error`, or with None to 0 with high probability."""
        logarithm = self._log_tasks if error is None else math.log(2 * self.rivals / error)
        return 8 * batch * logarithm / gap**2 if gap > 0 else math.inf

    def gap_sparing(self, share: float, *, weighted: bool = False) -> float:
        """δ₀ or δ_θ: the largest gap below which tasks make up at most this share of the loss."""
        order = np.argsort(self.delta)
        within = self._weights(weighted)[order].cumsum() / len(order) <= share
        return max(float(self.delta[order][min(within.sum(), len(order) - 1)]), 0.0)

    def batch_for_row_error(self, gap: float) -> float:
        return least(lambda batch: row_error_rate(batch, self.constant) - gap / 2)

    def batch_for_squared_error(self, error: float, rank: int | None = None) -> float:
        zeta = (error * self.smallest_gap / 2) ** 2
        return least(
            lambda batch: squared_error_rate(batch, self.p_obs, self.constant, rank) - zeta
        )
