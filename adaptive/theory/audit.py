"""The audit's test: which labels an expert checks, so that few enough wrong ones remain.

Arrays list the tasks surest first. The proof is in docs/background/methods.md.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, betaincinv
from scipy.stats import hypergeom

from adaptive.data.arrays import Floats

# What the expert made of a label.
UNSEEN, RIGHT, WRONG, UNANSWERABLE = range(4)
Outcomes = NDArray[np.int8]
Mask = NDArray[np.bool_]

# The first sample's share of the risk. A small job cannot afford the checks that a tenth takes.
_FIRST_SHARE, _FIRST_SHARE_IF_SMALL = 1 / 10, 1 / 3
# Labels with a fifth of the allowed errors pass the first sample 199 times in 200.
_GOOD, _POWER = 5, 0.995
_CLEARLY_SMALLER = 0.75  # leaves room for chance in the main sample's size
# The weights, in planning, of labels that are as they claim, worse, and already good enough.
_WEIGHTS = (0.7, 0.2, 0.1)
_SIMULATED_LABELS = 200_000


@dataclass(frozen=True)
class Design:
    """All that is fixed before the draw."""

    allowed: int  # wrong labels that may remain
    first_size: int  # of the sample that can only pass the whole set; 0 if there is none
    first_risk: float
    rate: float  # each task's chance to be in the main sample
    stop_at: int  # the error in the main sample at which labels stop being kept
    main_risk: float


class Progress(NamedTuple):
    """The tasks asked for so far. The audit is over if all are answered."""

    asked: Mask
    rounds: int


def allowance(tasks: int, accuracy: float) -> int:
    """floor((1 − accuracy) × tasks), in the decimals as typed: in floats, (1 − 0.9) × 10 < 1."""
    return math.floor((1 - Fraction(str(accuracy))) * tasks)


def risk_of(level: float) -> float:
    return float(1 - Fraction(str(level)))


def level_of_each(level: float, questions: int) -> float:
    """Questions share the risk equally, so that all their promises hold together."""
    if questions == 1:
        return level
    return math.ceil((1 - (1 - Fraction(str(level))) / questions) * 10**12) / 10**12


@lru_cache(maxsize=4096)
def most_errors(tasks: int, sample: int, found: int, risk: float) -> int:
    """The exact upper bound on the errors among all tasks, from a simple random sample."""
    possible = range(found, tasks - sample + found + 1)
    too_many = bisect_left(
        possible, True, key=lambda errors: hypergeom.cdf(found, tasks, errors, sample) <= risk
    )
    return possible[max(too_many - 1, 0)]


def smallest(draws: Floats, count: int) -> Mask:
    """A simple random sample, which is part of every larger one from the same draws."""
    chosen = np.zeros(len(draws), bool)
    chosen[np.argpartition(draws, count - 1)[:count]] = True
    return chosen


def design(confidence: ArrayLike, accuracy: float, level: float = 0.95) -> Design:
    """The design that needs the fewest checks. Confidences affect the cost, never the promise."""
    doubts = _doubts(confidence)
    tasks, risk = len(doubts), risk_of(level)
    allowed = allowance(tasks, accuracy)
    if not allowed:
        return Design(0, 0, 0.0, 0.0, 0, risk)
    size, first_risk = _first_sample(tasks, allowed, risk)
    if size > tasks / 10:
        alone = _cheapest(doubts, allowed, 0, 0.0, risk)
        if alone.stop_at and alone.rate * tasks < _CLEARLY_SMALLER * size:
            return alone  # its main sample passes right labels sooner than a first one would
    return _cheapest(doubts, allowed, size, first_risk, risk - first_risk)


def expected_checks(confidence: ArrayLike, accuracy: float, level: float = 0.95) -> float:
    """How many checks it takes to certify `accuracy`, if the confidences are honest."""
    return checks_under(design(confidence, accuracy, level), confidence)


def checks_under(plan: Design, confidence: ArrayLike) -> float:
    doubts = _doubts(confidence)
    rates, stops = np.array([plan.rate]), np.array([plan.stop_at])
    return float(_costs(doubts, plan.allowed, plan.first_size, plan.first_risk, rates, stops)[0])


def checks_together(plans: Sequence[Design], confidence: Floats) -> float:
    """The tasks that any question asks for, if the confidences are honest, by simulation.

    `confidence` is tasks × questions in any order, with NaN where a task has no label.
    """
    rng, counts = np.random.default_rng(0), []
    orders = [np.argsort(-own)[: np.count_nonzero(~np.isnan(own))] for own in confidence.T]
    for _ in range(min(max(_SIMULATED_LABELS // confidence.size, 3), 40)):
        draws, asked = rng.random(len(confidence)), np.zeros(len(confidence), bool)
        for plan, own, order in zip(plans, confidence.T, orders, strict=True):
            outcomes = np.where(rng.random(len(order)) < own[order], RIGHT, WRONG).astype(np.int8)
            asked[order] |= progress(plan, draws[order], outcomes).asked
        counts.append(np.count_nonzero(asked))
    return float(np.mean(counts))


def progress(plan: Design, draws: Floats, outcomes: Outcomes) -> Progress:
    """Follow the audit up to the first round that lacks an answer, or to its end.

    `draws` are independent uniforms. No outcome is looked at before its task is asked for, so a
    check that was volunteered is never evidence.
    """
    tasks, allowed = len(draws), plan.allowed
    asked, rounds = np.zeros(tasks, bool), 0

    def waits_for(more: Mask | NDArray[np.intp]) -> bool:
        nonlocal rounds
        rounds += not asked[more].all()
        asked[more] = True
        return bool((outcomes[more] == UNSEEN).any())

    def staying() -> int:
        return int(np.count_nonzero(asked & (outcomes == UNANSWERABLE)))

    if plan.first_size:
        if waits_for(smallest(draws, plan.first_size)):
            return Progress(asked, rounds)
        found = int(np.count_nonzero(outcomes[asked] != RIGHT))
        unseen = most_errors(tasks, plan.first_size, found, plan.first_risk) - found
        if unseen + staying() <= allowed:
            return Progress(asked, rounds)

    if waits_for(sample := draws < plan.rate):
        return Progress(asked, rounds)
    caught = np.flatnonzero(sample & (outcomes != RIGHT))
    kept = np.flatnonzero(~asked)
    if len(caught) < plan.stop_at:
        unseen = _most_missed(plan, len(caught))
    else:
        above = int(np.searchsorted(kept, caught[plan.stop_at - 1])) if plan.stop_at else 0
        count = max(above, allowed)  # so many may stay even if all are wrong
        if waits_for(kept[count:]):
            return Progress(asked, rounds)
        kept, unseen = kept[:count], allowed

    # Each unanswerable task is an error that stays, so one more must be found and corrected.
    excess, effort = unseen + staying() - allowed, 1
    while excess > 0 and (room := allowed - staying()) in range(len(kept)):
        count = max(len(kept) - effort * excess * tasks // max(allowed, 1), room)
        kept, more = kept[:count], kept[count:]
        if waits_for(more):
            break
        excess -= int(np.count_nonzero(outcomes[more] == WRONG))
        effort *= 2
    return Progress(asked, rounds)


def _most_missed(plan: Design, caught: int) -> int:
    """The exact upper bound on the errors outside the main sample, if it passed every label."""
    return bisect_left(
        range(plan.allowed),
        True,
        key=lambda missed: bdtr(caught, missed + caught + 1, plan.rate) <= plan.main_risk,
    )


def _doubts(confidence: ArrayLike) -> Floats:
    return np.sort(1 - np.clip(np.asarray(confidence, float), 0, 1))


@lru_cache(maxsize=256)
def _first_sample(tasks: int, allowed: int, risk: float) -> tuple[int, float]:
    """Its size and risk. They ignore the confidences, which may be far too modest."""
    size = _sizes(tasks, allowed, first_risk := risk * _FIRST_SHARE)[-1]
    if size <= tasks / 5:
        return size, first_risk
    sizes = _sizes(tasks, allowed, first_risk := risk * _FIRST_SHARE_IF_SMALL)
    size = max((size for size in sizes if size <= tasks / 5), default=sizes[0])
    return (size, first_risk) if size <= tasks / 2 else (0, 0.0)


def _sizes(tasks: int, allowed: int, risk: float) -> list[int]:
    """The least samples that pass with no error, with one, and so on until good labels pass."""

    def size_to_forgive(found: int) -> int:
        errors = min(allowed + 1 + found, tasks)
        return bisect_left(
            range(tasks), True, lo=1, key=lambda n: hypergeom.cdf(found, tasks, errors, n) <= risk
        )

    sizes = [size_to_forgive(0)]
    while hypergeom.cdf(len(sizes) - 1, tasks, allowed // _GOOD, sizes[-1]) < _POWER:
        sizes.append(size_to_forgive(len(sizes)))
    return sizes


def _cheapest(doubts: Floats, allowed: int, size: int, first_risk: float, risk: float) -> Design:
    stops = np.unique(np.geomspace(1, 4 * allowed + 4, 120).round()).astype(int)
    # The least rate with BinomialCDF(stop − 1; allowed + stop, rate) ≤ risk, rounded up.
    rates = np.minimum(np.ceil(betaincinv(stops, allowed + 1, 1 - risk) * 1e9 + 0.5) / 1e9, 1)
    stops, rates = np.append(0, stops), np.append(0.0, rates)
    # Too small a sample is dear if the confidences flatter, and too large a one if they are shy.
    worse = np.minimum(doubts + max(2 * allowed - doubts.sum(), 0) / len(doubts), 1)
    better = np.full(len(doubts), 0.7 * allowed / len(doubts))
    costs = [_costs(c, allowed, size, first_risk, rates, stops) for c in (doubts, worse, better)]
    best = int(np.argmin(np.dot(_WEIGHTS, costs)))
    return Design(allowed, size, first_risk, float(rates[best]), int(stops[best]), risk)


def _costs(
    doubts: Floats, allowed: int, size: int, risk: float, rates: Floats, stops: NDArray[np.int_]
) -> Floats:
    """Expected checks for each rate and stop. Counts of errors are taken to be binomial."""
    tasks = len(doubts)
    edges = np.unique(np.linspace(0, tasks, 401).astype(int))
    above = (edges[:-1] + edges[1:] - 1) // 2
    share = np.append(0, np.cumsum(doubts))[above] / np.maximum(above, 1)
    forgiven = np.minimum(np.maximum(stops - 1, 0)[:, None], above)
    reached = bdtr(forgiven, above, rates[:, None] * share) * (stops > 0)[:, None]
    free = np.minimum(allowed, (1 - rates) * tasks)
    checks: Floats = tasks - np.maximum((1 - rates) * (reached @ np.diff(edges)), free)
    if not size:
        return checks
    found = np.arange(min(size, 200) + 1)
    errors = np.minimum(allowed + 1 + found, tasks)
    passing = np.count_nonzero(hypergeom.cdf(found, tasks, errors, size) <= risk)
    passes = float(bdtr(passing - 1, size, doubts.mean())) if passing else 0.0
    sample = np.maximum(rates * tasks, size)
    saved = passes * (np.where(stops > 0, sample, checks) - size)
    return np.asarray(np.maximum(checks, size) - saved)
