"""Differences between policies on shared seeds, and whether any policy clearly wins.

The intervals hold together for every pair at every budget and sweep point. They therefore still
hold for the pairs that a reader picks after seeing which policy came first.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import inf, sqrt
from statistics import fmean
from typing import Any

from adaptive.data.limits import MAX_RUNS
from adaptive.reporting.logs.criteria import PEAK, UNSERVED, UTILISATION, VOTES, Criterion
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import ComparisonDesign, LoggedRun

EQUAL_SPEND = 0.02  # of the larger spend


@dataclass(frozen=True)
class Difference:
    """How far `first` is ahead of `other`, over the `pairs` seeds that both finished."""

    first: Setting
    other: Setting
    pairs: int
    mean: float
    deviation: float
    design: ComparisonDesign
    family: int

    def margin(self, pairs: int | None = None) -> float:
        """Half the interval's width, now or with another number of pairs of the same spread."""
        pairs = pairs or self.pairs
        if pairs < 2 or self.pairs < 2:
            return inf
        return self.design.standard_errors(pairs, self.family) * self.deviation / sqrt(pairs)

    @property
    def interval(self) -> tuple[float, float] | None:
        if (margin := self.margin()) == inf:
            return None
        most = self.first.criterion.ceiling
        return max(self.mean - margin, -most), min(self.mean + margin, most)

    @property
    def clear(self) -> bool:
        return self.mean > self.margin()

    @property
    def equal_spend(self) -> bool:
        less, more = sorted(setting.spent.mean or 0 for setting in (self.first, self.other))
        return more - less <= EQUAL_SPEND * more

    def row(self) -> dict[str, Any]:
        """Its `difference` is the first's figure minus the other's, whichever way is better."""
        sign = self.first.criterion.sign
        low, high = sorted(sign * end for end in self.interval) if self.interval else (None, None)
        return {
            "policy": self.first.policy,
            "other": self.other.policy,
            **self.first.place(),
            "replications": self.pairs,
            "measure": self.first.criterion.name,
            "difference": sign * self.mean or 0.0,
            "difference_low": low,
            "difference_high": high,
            "clear": self.clear,
            "spent": self.first.spent.mean,
            "other_spent": self.other.spent.mean,
            "equal_spend": self.equal_spend,
        }


@dataclass(frozen=True)
class Contest:
    """The policies at one budget and sweep point, with the best mean first."""

    ranked: list[Setting]
    differences: list[Difference]

    @property
    def leader(self) -> Setting:
        return self.ranked[0]

    @property
    def leads(self) -> list[Difference]:
        return [d for d in self.differences if d.first is self.leader]

    @property
    def contenders(self) -> list[Setting]:
        """The leader, and all that it has not clearly beaten."""
        beaten = {d.other.policy for d in self.leads if d.clear}
        return [setting for setting in self.ranked if setting.policy not in beaten]

    @property
    def clear(self) -> bool:
        return len(self.contenders) == 1

    @property
    def more_needed(self) -> int | None:
        """Further replications that would show a winner, if the gaps and spreads stayed as seen."""
        if self.clear or len(self.leads) < len(self.ranked) - 1:
            return None
        enough = _fewest(lambda pairs: all(d.mean > d.margin(pairs) for d in self.leads))
        return None if enough is None else max(enough - min(d.pairs for d in self.leads), 1)

    def row(self) -> dict[str, Any]:
        return {
            **self.leader.place(),
            "leader": self.leader.policy,
            "winner": self.leader.policy if self.clear else None,
            "contenders": [setting.policy for setting in self.contenders],
            "more_replications": self.more_needed,
        }


def find_contests(results: Results) -> list[Contest]:
    """One contest wherever at least two policies have finished runs."""
    cells = [
        sorted((s for s in cell if s.by_seed), key=lambda s: s.rank) for cell in results.cells()
    ]
    family = sum(len(cell) * (len(cell) - 1) // 2 for cell in cells)
    contests = []
    for cell in cells:
        found = (difference(a, b, results.design, family) for a, b in combinations(cell, 2))
        if len(cell) > 1:
            contests.append(Contest(cell, [d for d in found if d]))
    return contests


def widest_margin(contests: list[Contest], pairs: int | None = None) -> float:
    """Half the widest interval, now or with so many `pairs`."""
    return max((d.margin(pairs) for contest in contests for d in contest.differences), default=0.0)


def next_look(contests: list[Contest], done: int, precision: float) -> int | None:
    """After how many replications to judge again. None if every margin is within `precision`."""
    if widest_margin(contests) <= precision:
        return None
    enough = _fewest(lambda pairs: widest_margin(contests, pairs) <= precision) or MAX_RUNS
    # An early guess at the spread is rough, so look again after doubling at most.
    return min(max(enough, done + 1), 2 * done)


def score_step(run: LoggedRun, criterion: Criterion) -> float:
    """What one label adds to a share of them. A distance moves smoothly."""
    if not criterion.is_share:
        return 0.0
    questions = run.summary.get("by_question") if criterion.of_labels else None
    counted = [
        own
        for name, own in (questions or {}).items()
        if criterion.question in (None, name) and own.get(criterion.overall.name) is not None
    ]
    labels = sum(int(own.get("scored_tasks") or 0) for own in counted or [run.summary])
    return 1 / max(labels or run.outcome.tasks, 1)


def _step(criterion: Criterion, run: LoggedRun) -> float:
    """What one task or vote adds to a figure that counts them."""
    if criterion in (UNSERVED, PEAK, VOTES):
        return 1.0
    if criterion == UTILISATION:
        return 0.0
    group = run.service and run.service.by_priority.get(criterion.priority or "")
    return 1 / group.tasks if group and criterion.is_share else score_step(run, criterion)


def _fewest(suffices: Callable[[int], bool]) -> int | None:
    pairs = bisect_left(range(MAX_RUNS + 1), True, lo=2, key=suffices)
    return pairs if pairs <= MAX_RUNS else None


def difference(
    first: Setting, other: Setting, design: ComparisonDesign, family: int
) -> Difference | None:
    """None if the two share no seed. `family` is how many intervals must hold together."""
    pairs = [(run, other.by_seed[s]) for s, run in first.by_seed.items() if s in other.by_seed]
    criterion = first.criterion
    figures = ((a.figure(criterion), b.figure(criterion)) for a, b in pairs)
    gaps = [criterion.sign * (a - b) for a, b in figures if a is not None and b is not None]
    if not gaps:
        return None
    mean = round(fmean(gaps), 12)  # so that rounding error is never taken for a lead
    deviation = sqrt(sum((gap - mean) ** 2 for gap in gaps) / max(len(gaps) - 1, 1))
    # A score moves in steps of one task, so a few gaps can be equal by chance. That is not
    # certainty: the spread is at least that of rounding to a step.
    step = _step(criterion, pairs[0][0])
    return Difference(
        first, other, len(gaps), mean, max(deviation, step / sqrt(12)), design, family
    )
