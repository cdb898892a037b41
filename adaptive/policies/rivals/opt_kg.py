"""The optimistic knowledge gradient of Chen, Lin and Zhou (2013)."""

from functools import lru_cache

import numpy as np
from scipy.special import gammainc, gammaln

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.policies.pools import people_named
from adaptive.policies.ranked import RankedPolicy

_STEP = 0.02  # in √x, where every Gamma density is about equally wide


@settings
class OptKg(RankedPolicy):
    """A task's vote shares have a uniform Dirichlet prior, and its class is the largest share.

    The next vote goes where the best answer would most raise the chance of a right label.
    """

    @property
    def reason(self) -> str:
        return "highest optimistic gain"

    def usable_pools(self) -> list[int]:
        return [people_named(self.view, self.pool)]

    def scores(self, tasks: Ints) -> Floats:
        counts = (np.sort(own.support(tasks).astype(int), axis=1) for own in self.view.questions)
        gains = [np.array([optimistic_gain(tuple(row)) for row in own.tolist()]) for own in counts]
        return self.together(gains, tasks)[None, :]


@lru_cache(maxsize=1 << 14)
def optimistic_gain(counts: tuple[int, ...]) -> float:
    """For vote counts in rising order. The best answer is always one more for the top label.

    Dirichlet shares rank as independent Gamma variables do. Raising the top one's shape from a
    to a + 1 adds E[Mᵃ exp(−M) / a!] to its chance of beating M, the largest of the others.
    Integrating that directly keeps small gains exact, where a difference would round to 0.
    """
    if len(counts) == 1:
        return 0.0
    top = counts[-1] + 1
    root = np.arange(_STEP, np.sqrt(top) + 6, _STEP)
    x = root**2
    others, times = np.unique(counts[:-1], return_counts=True)
    shape = others[:, None] + 1
    log_below = np.log(np.maximum(gammainc(shape, x), 1e-300))
    log_density = (shape - 1) * np.log(x) - x - gammaln(shape)
    largest = times @ np.exp(log_density - log_below + times @ log_below)
    gain = (np.exp(top * np.log(x) - x - gammaln(top + 1)) * largest) @ (2 * root * _STEP)
    return float(f"{gain:.5e}")  # so that equal gains tie
