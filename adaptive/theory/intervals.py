"""Intervals: Student's for replications, Wilson's for a share, and one for any bounded mean."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist, mean, stdev
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adaptive.data.arrays import Floats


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


def margin_above(
    errors: "Floats", count: float, room: float, level: float, left: float = 1.0
) -> float:
    """How far a bounded mean may lie above its estimate, at one side of an interval of `level`.

    `errors` are the centred terms that add up to the estimate's error, and are as good as `count`
    equal draws. They are taken for a coin with two values, of the same variance and skew, and the
    margin is Clopper and Pearson's for that coin. The skew counts one more draw, `room` above the
    mean, for what the sample may have missed. For a plain share this is their exact interval.
    `left` is the share of a finite whole that the draws have left in doubt.
    """
    from scipy.special import betaincinv

    draws = errors * count
    squares = float(draws @ draws)
    variance = squares / count
    if not left or room < 1e-9 * sqrt(variance) or squares + room**2 == 0:
        return 0.0
    skew = (float(draws**2 @ draws) + room**3 - room * variance) / (squares + room**2)
    gap = sqrt(skew**2 + 4 * variance)
    chance = (1 - skew / gap) / 2  # of the coin's higher value
    if chance >= 1:
        return 0.0
    heads = count * chance
    margin = max(float(betaincinv(heads + 1, count - heads, (1 + level) / 2)) - chance, 0.0)
    step = min(0.5 / count, margin)  # Counts stay whole numbers, however little is left.
    return gap * (step + sqrt(left) * (margin - step))
