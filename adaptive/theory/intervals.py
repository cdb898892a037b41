"""Intervals: Student's for a mean over replications, and Wilson's for a share."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist, mean, stdev


@dataclass(frozen=True)
class Interval:
    """A mean and its interval. One value gives no interval, and no value gives no mean."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None


def critical(freedom: float, level: float = 0.95, family: int = 1) -> float:
    """Standard errors to each side, so that `family` intervals all hold at once (Bonferroni)."""
    from scipy.special import stdtrit  # Slow to import, and single runs never need it.

    return float(stdtrit(freedom, 1 - (1 - level) / (2 * family)))


def mean_interval(
    values: Iterable[float | None], floor: float = -inf, ceiling: float = inf
) -> Interval:
    """Summarise the known values, cutting the interval to the range that they can take."""
    known = [float(value) for value in values if value is not None]
    if len(known) < 2:
        return Interval(*known)
    centre = mean(known)
    margin = critical(len(known) - 1) * stdev(known) / sqrt(len(known))
    return Interval(centre, max(centre - margin, floor), min(centre + margin, ceiling))


def share_interval(share: float, count: int, level: float = 0.95) -> tuple[float, float]:
    """Wilson's interval for a share of `count` tasks. It is wider than needed for part credit."""
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / count
    centre, margin = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((centre - margin) / (1 + pull), 0.0), min((centre + margin) / (1 + pull), 1.0)
