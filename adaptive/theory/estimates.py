"""Means, shares and ratios over a whole job, from a fair sample and any number of models.

An estimate is the mean prediction over all tasks plus the mean error on the sample. Its interval
comes from those errors alone, so a bad model can make it wider but not wrong.

The target is what these annotators would say on average over these tasks, so the noise of votes
remains when every task has one. Two options change it:

- `census`: an outcome is final, like an expert's, so a sample of the whole job leaves no doubt.
- `clusters`: a number for each task, such as its prompt's. The target is then the mean over other
  clusters like these, and two groups that share clusters are compared within them.
"""

from dataclasses import dataclass, replace
from math import ceil, hypot, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints
from adaptive.theory.intervals import margin_above
from adaptive.theory.regression import predictions

Weights = NDArray[Any]


@dataclass(frozen=True)
class Number:
    """An estimate. `worth` is how many plain votes one vote was worth, where that can be told."""

    value: float
    low: float
    high: float
    variance: float
    sampled: int
    worth: float | None


class _Part(NamedTuple):
    """A number, and what each task or cluster adds to its error, with the models and without."""

    number: Number
    units: Ints
    errors: Floats
    plain: Floats


@dataclass(frozen=True)
class Fit:
    """One outcome and its predictions, from which any number of groups can be estimated.

    A group is a mask or weights. A negative weight counts the task's outcome from the other end of
    the bounds, as a win on the left is a loss for the system on the right.
    """

    outcome: Floats
    predicted: Floats
    bounds: tuple[float, float]
    census: bool = False
    clusters: Ints | None = None

    def mean(self, level: float, within: Weights | None = None) -> Number:
        return self._part(level, within).number

    def difference(self, level: float, first: Weights, second: Weights) -> Number:
        """The first group's mean less the second's, by Zou and Donner's sum of squared margins."""
        one, other = self._part(level, first), self._part(level, second)
        a, b = one.number, other.number
        _, i, j = np.intersect1d(one.units, other.units, assume_unique=True, return_indices=True)
        shared = float(one.errors[i] @ other.errors[j])
        variance = max(a.variance + b.variance - 2 * shared, 0.0)
        plain = float(one.plain @ one.plain + other.plain @ other.plain)
        plain -= 2 * float(one.plain[i] @ other.plain[j])
        z = NormalDist().inv_cdf((1 + level) / 2)

        cancelled = 1 - sqrt(variance / apart) if (apart := a.variance + b.variance) else 0.0

        def margin(of_a: float, of_b: float) -> float:
            # Only errors that were seen can cancel. The allowance for unseen ones stays.
            sides = ((of_a, a.variance), (of_b, b.variance))
            return hypot(*(m - cancelled * min(m, z * sqrt(v)) for m, v in sides))

        value = a.value - b.value
        low, high = a.low - b.high, a.high - b.low
        if a.sampled and b.sampled:
            low = max(low, value - margin(a.value - a.low, b.high - b.value))
            high = min(high, value + margin(a.high - a.value, b.value - b.low))
        sampled = ~np.isnan(self.outcome) & ((first != 0) | (second != 0))
        worth = _worth(plain, variance) if a.worth and b.worth else None
        return Number(value, low, high, variance, int(sampled.sum()), worth)

    def _part(self, level: float, within: Weights | None) -> _Part:
        least, most = self.bounds
        tasks = np.arange(len(self.outcome)) if within is None else np.flatnonzero(within)
        signed = np.ones(len(tasks)) if within is None else within[tasks].astype(float)
        outcome, predicted = (
            np.where(signed < 0, least + most - values[tasks], values[tasks])
            for values in (self.outcome, self.predicted)
        )
        weight, sampled = np.abs(signed) / np.abs(signed).sum(), ~np.isnan(outcome)
        guess = float(weight @ predicted) if len(tasks) else (least + most) / 2
        if not sampled.any():
            guess = min(max(guess, least), most)
            unknown = Number(guess, least, most, (most - least) ** 2 / 4, 0, None)
            return _Part(unknown, tasks[:0], weight[:0], weight[:0])

        share = weight[sampled] / weight[sampled].sum()
        seen, missed = outcome[sampled], (outcome - predicted)[sampled]
        value = guess + float(share @ missed)
        errors, plain = share * (missed - share @ missed), share * (seen - share @ seen)
        units, left = tasks[sampled], 1.0
        rooms = _room(predicted - least, weight), _room(most - predicted, weight)
        if self.clusters is not None:
            units, unit = np.unique(self.clusters[tasks], return_inverse=True)
            errors, plain, share = (
                np.bincount(unit[sampled], x, len(units)) for x in (errors, plain, share)
            )
            errors += np.bincount(unit, weight * (predicted - guess))
        elif self.census:
            left, known = float(weight[~sampled].sum()), float(weight[sampled] @ seen)
            least, most = known + left * least, known + left * most
        # The rooms are measured from the predictions once their mean error is corrected.
        rooms = max(rooms[0] + value - guess, 0.0), max(rooms[1] - value + guess, 0.0)
        count = 1 / float(share @ share)
        number = _number(value, errors, plain, count, rooms, left, (least, most), level, len(seen))
        return _Part(number, units, errors * sqrt(left), plain * sqrt(left))


def fit(
    outcome: Floats,
    predictors: Floats,
    bounds: tuple[float, float],
    *,
    census: bool = False,
    clusters: Ints | None = None,
) -> Fit:
    """`outcome` is NaN outside the fair sample, and `predictors` where a model is silent."""
    outcome = np.asarray(outcome, float)
    if np.isnan(outcome).all():
        predicted = np.full(len(outcome), sum(bounds) / 2)
    else:
        predicted = predictions(outcome[:, None], predictors)[:, 0].clip(*bounds)
    return Fit(outcome, predicted, (float(bounds[0]), float(bounds[1])), census, clusters)


def fit_classes(
    labels: NDArray[Any],
    predictors: Floats,
    n_classes: int,
    *,
    census: bool = False,
    clusters: Ints | None = None,
) -> list[Fit]:
    """A fit for each class. `labels` has class numbers, and is negative or NaN outside the sample.

    It may instead have a row of shares for each task, all NaN outside the sample.
    """
    outcomes = labels
    if labels.ndim == 1:
        outcomes = np.where(labels[:, None] >= 0, labels[:, None] == np.arange(n_classes), np.nan)
    predicted = np.ones(outcomes.shape)
    if not np.isnan(outcomes).all():
        predicted = predictions(outcomes, predictors).clip(0, 1)
        predicted[~predicted.any(axis=1)] = 1
    predicted /= predicted.sum(axis=1, keepdims=True)
    pairs = zip(outcomes.T, predicted.T, strict=True)
    return [Fit(outcome, guess, (0.0, 1.0), census, clusters) for outcome, guess in pairs]


def shares(fits: list[Fit], level: float, within: Weights | None = None) -> list[Number]:
    """Each class's share. What cutting one to its bounds adds is taken from the others."""
    numbers = [each.mean(level, within) for each in fits]
    values = np.array([number.value for number in numbers])
    excess = values.sum() - 1
    slack = np.array([n.value - n.low if excess > 0 else n.high - n.value for n in numbers])
    if abs(excess) > 1e-12 and slack.sum() > 0:
        values -= excess * slack / max(slack.sum(), abs(excess))
    pairs = zip(values.tolist(), numbers, strict=True)
    return [replace(n, value=min(max(value, n.low), n.high)) for value, n in pairs]


def mean_of(
    outcome: Floats,
    predictors: Floats,
    bounds: tuple[float, float],
    level: float,
    within: Weights | None = None,
    census: bool = False,
    clusters: Ints | None = None,
) -> Number:
    return fit(outcome, predictors, bounds, census=census, clusters=clusters).mean(level, within)


def ratio_of(
    part: Floats, whole: Floats, predictors: Floats, level: float, census: bool = False
) -> Number:
    """The total of `part` over that of `whole`, where 0 ≤ part ≤ whole ≤ 1 on each sampled task.

    For recall, `whole` says that a task is of the class, and `part` that it is also labelled so.
    With no such task in the sample, the interval is 0 to 1.
    """
    sampled = ~np.isnan(whole)
    count = float(whole[sampled].sum())
    if not count:
        return Number(0.5, 0.0, 1.0, 0.25, 0, None)
    rows = np.column_stack([part, whole - part, 1 - whole])
    rows[~sampled] = np.nan
    fits = fit_classes(rows, predictors, 3, census=census)[:2]
    hits, misses = (each.mean(level).value for each in fits)
    hit, miss = ((each.outcome - each.predicted)[sampled] for each in fits)
    found = float(part[sampled].sum()) / count
    value = hits / (hits + misses) if hits + misses else found
    errors = (1 - value) * hit - value * miss
    errors = (errors - errors.mean()) / ((hits + misses) * len(errors) or count)
    plain = (part - found * whole)[sampled] / count
    left = 1 - float(sampled.mean()) if census else 1.0
    seen = int(np.count_nonzero(whole[sampled]))
    return _number(value, errors, plain, count, (value, 1 - value), left, (0.0, 1.0), level, seen)


def more_needed(number: Number, half_width: float, tasks: int | None = None) -> int:
    """About how many more sampled tasks would bring the interval to this half width.

    They are counted within the number's group. For a census, give the group's `tasks`.
    """
    now = (number.high - number.low) / 2
    if now <= half_width:
        return 0
    # With fewer than four, the bounds and not the sample are what keeps an interval narrow.
    unsampled, ratio = 1 / tasks if tasks else 0.0, (half_width / now) ** 2
    doubt = (1 - number.sampled * unsampled) / max(number.sampled, 4)
    return max(ceil(1 / (doubt * ratio + unsampled) - 1e-9) - number.sampled, 1)


def _room(distances: Floats, weight: Floats) -> float:
    """How far an unseen error may go. Tasks count by their distance, as they would in the mean."""
    mean = float(weight @ distances)
    return float(weight @ distances**2) / mean if mean > 1e-12 else 0.0


def _number(
    value: float,
    errors: Floats,
    plain: Floats,
    count: float,
    rooms: tuple[float, float],
    left: float,
    bounds: tuple[float, float],
    level: float,
    sampled: int,
) -> Number:
    """`left` is the share of the job that is still in doubt."""
    least, most = bounds
    value = min(max(value, least), most)
    below = margin_above(-errors, count, max(rooms[0], value - least), level, left)
    above = margin_above(errors, count, max(rooms[1], most - value), level, left)
    variance = left * float(errors @ errors)
    worth = _worth(left * float(plain @ plain), variance)
    low, high = max(value - below, least), min(value + above, most)
    return Number(value, low, high, variance, sampled, worth)


def _worth(plain: float, variance: float) -> float | None:
    return float(plain / variance) if min(plain, variance) > 1e-18 else None
