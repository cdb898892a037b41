"""One policy's accuracy, cost and time at any budget, with the doubt about them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtri

from adaptive.data.arrays import Floats
from adaptive.supplies.draws import stream
from adaptive.workflows.planning.anchor import Anchor
from adaptive.workflows.planning.model import LEAST_VOTES, ScaleModel

SHARE_OF_RUNS = 0.9
SEEDS = range(8)
FEW_SEEDS = range(2)  # enough to see that a policy is well behind
_QUANTILES = (np.arange(400) + 0.5) / 400
# Luck is measured on a few seeds, and a budget at the very edge would often fail its confirmation.
# After a pilot, the allowance for its error leaves that room.
_CAUTION = 1.4
_WORKERS_SHARE = 1 / 3  # of the luck in hiring that is left once workers are weighed
_FAR = 9  # votes per task, beyond which a search first looks whether any budget will do


@dataclass(frozen=True)
class Option:
    """A policy at a budget, or no policy and no spending. Its arrays are equally likely jobs."""

    policy: str
    votes_per_task: float
    accuracy: float
    simulated: float  # the accuracy before it is tied to a pilot
    cost: float
    hours: float
    safe_hours: float
    pilot_error: Floats
    luck: Floats

    @property
    def accuracies(self) -> Floats:
        return np.clip(self.accuracy + self.pilot_error + self.luck, 0, 1)

    @cached_property
    def at_least(self) -> float:
        # The luck of labels that are there already is known, not measured on a few seeds.
        jobs = self.all_jobs(1 if self.pilot_error.any() or not self.policy else _CAUTION)
        return min(float(np.quantile(jobs, 1 - SHARE_OF_RUNS)), self.accuracy)

    def all_jobs(self, caution: float = 1) -> Floats:
        """Every error with every luck. Any one pairing of them would favour some policy."""
        jobs = self.accuracy + np.add.outer(self.pilot_error, caution * self.luck)
        return np.asarray(jobs.ravel().clip(0, 1))

    def towards(self, other: "Option", votes: float) -> "Option":
        """Part of a round gains at least its share, since the best votes are bought first."""
        share = (votes - self.votes_per_task) / (other.votes_per_task - self.votes_per_task)
        figures = [field.name for field in fields(self)[2:]]
        ends = {name: (getattr(self, name), getattr(other, name)) for name in figures}
        between = {name: (1 - share) * a + share * b for name, (a, b) in ends.items()}
        return replace(self, votes_per_task=votes, **between)


def pilot_error(accuracy: float, truths: float) -> Floats:
    """Where the crowd's real accuracy may lie: the Beta posterior from Jeffreys's prior."""
    right = accuracy * truths
    return np.asarray(betaincinv(right + 0.5, truths - right + 0.5, _QUANTILES) - accuracy)


def unpaid_option(accuracy: float, tasks: int, truths: int | None) -> Option:
    """Labels that are there already. Their accuracy was measured on `truths` tasks, or is exact."""
    error = 0 * _QUANTILES if truths is None else pilot_error(accuracy, truths)
    luck = ndtri(_QUANTILES) * (accuracy * (1 - accuracy) / tasks) ** 0.5
    return Option("", 0, accuracy, accuracy, 0, 0, 0, error, luck)


class Forecast:
    """With `capped`, it stays below the accuracy of all the pilot's votes."""

    def __init__(
        self,
        model: ScaleModel,
        policy: str,
        anchor: Anchor | None = None,
        seeds: Sequence[int] | None = None,
        *,
        capped: bool = True,
    ) -> None:
        self.model, self.policy, self.anchor = model, policy, anchor
        self._seeds, self._capped = seeds or SEEDS, capped
        self._luck = stream(0, f"luck of {policy}").permutation(ndtri(_QUANTILES))
        self._options: dict[float, Option] = {}

    def at(self, votes: float) -> Option:
        stops = self.model.stops
        above = int(np.searchsorted(stops, votes))
        if stops[above] == votes:
            return self._at_stop(votes)
        whole = self._at_stop(stops[above])
        part = self._at_stop(stops[above - 1]).towards(whole, votes)
        if not self.model.in_rounds:
            return part
        # A small round takes as long to start and to end as a large one.
        hours = whole.hours - self.model.steady_hours(whole.cost - part.cost)
        return replace(part, hours=hours, safe_hours=hours + whole.safe_hours - whole.hours)

    def _at_stop(self, votes: float) -> Option:
        if votes not in self._options:
            runs = self.model.runs(self.policy, self._seeds, votes)
            accuracy, cost, hours = np.transpose([run[:3] for run in runs])
            expected = simulated = float(accuracy.mean())
            if self.anchor:
                expected = self.anchor.accuracy(self.policy, votes, simulated)
                expected = min(expected, self._ceiling)
            # A few seeds can agree by chance more closely than so many tasks allow.
            seen, binomial = accuracy.var(ddof=1), self._binomial(expected)
            safe_hours = hours.mean() + _CAUTION * ndtri(SHARE_OF_RUNS) * hours.std(ddof=1)
            self._options[votes] = Option(
                self.policy,
                votes,
                expected,
                simulated,
                float(cost.mean()),
                float(hours.mean()),
                float(safe_hours),
                self._error(expected),
                self._luck * max(seen if not self.anchor else 0, (seen + binomial) / 2) ** 0.5,
            )
        return self._options[votes]

    def _binomial(self, accuracy: float) -> float:
        return accuracy * (1 - accuracy) / self.model.model_tasks

    @property
    def _ceiling(self) -> float:
        return self.anchor.ceiling(self.policy) if self.anchor and self._capped else 1.0

    def _error(self, accuracy: float, truths: int | None = None) -> Floats:
        if not self.anchor:
            return 0 * _QUANTILES
        workers = (_WORKERS_SHARE * self.anchor.luck_of_workers) ** 2
        spread = max(accuracy * (1 - accuracy), 0.1)
        return pilot_error(accuracy, 1 / (1 / (truths or self.anchor.truths) + workers / spread))

    def with_truths(self, option: Option, truths: int) -> Option:
        return replace(option, pilot_error=self._error(option.accuracy, truths))

    def for_part(self, option: Option, accuracy: float) -> Option:
        """The option for one of several questions, which has this accuracy."""
        luck = self._luck * max(self._binomial(accuracy), option.luck.var()) ** 0.5
        return replace(option, accuracy=accuracy, pilot_error=self._error(accuracy), luck=luck)

    def top(self) -> Option:
        """The option at which more votes stop raising the forecast."""
        if self.anchor and self._capped:
            enough = (v for v in self.model.stops if v >= self.anchor.votes_per_task)
            return self.at(next(enough, self.model.most_votes))
        return self.at(self.model.most_votes)

    def cheapest(self, target: float, most: float = math.inf) -> Option | None:
        """The lowest budget that reaches the target nine times in ten."""
        before = 0.0
        for votes in self.model.stops:
            if before >= most or (before >= _FAR and not self._within_reach(target)):
                return None
            if (option := self.at(votes)).at_least >= target - 1e-12:
                return self._where(lambda o: o.at_least - target + 1e-12, before, votes, math.ceil)
            if option.accuracy >= self._ceiling and votes >= self.top().votes_per_task:
                return None
            before = votes
        return None

    def _within_reach(self, target: float) -> bool:
        few = Forecast(self.model, self.policy, self.anchor, FEW_SEEDS, capped=self._capped)
        return few.at(self.model.most_votes).accuracy >= target

    def in_time(self, most: float, deadline: float | None) -> Option:
        """As much of this budget as can be spent before the deadline, or else the least."""
        if deadline is None or self.at(most).safe_hours <= deadline:
            return self.at(most)
        if self.at(least := min(LEAST_VOTES, most)).safe_hours > deadline:
            return self.at(least)
        return self._where(lambda o: o.safe_hours - deadline, least, most, math.floor)

    def _where(
        self, excess: Callable[[Option], float], low: float, high: float, to: Callable[[float], int]
    ) -> Option:
        """Rounded to three figures, so that the budget that is printed is the one that is run."""
        votes = brentq(lambda v: excess(self.at(v)), low, high) if high else 0
        votes = max(votes, LEAST_VOTES)
        digits = 2 - math.floor(math.log10(votes))
        return self.at(min(to(round(votes * 10**digits, 6)) / 10**digits, self.model.most_votes))

    def needs(self, target: float, planned: Option) -> tuple[Floats, Floats]:
        """The cost and hours at which each job just reaches the target, or infinity."""
        needs, last = np.full((2, len(_QUANTILES)), np.inf), self.at(0)
        needs[:, last.accuracies >= target] = 0
        for votes in self.model.stops[1:]:
            short = np.isinf(needs[0])
            beyond = last.votes_per_task > planned.votes_per_task
            if short.mean() <= (1 - SHARE_OF_RUNS) / 2 or (
                beyond and (last.accuracy >= self._ceiling or votes > 3 * planned.votes_per_task)
            ):
                break
            option = self.at(votes)
            now = short & (option.accuracies >= target)
            share = (target - last.accuracies[now]) / (option.accuracies - last.accuracies)[now]
            for row, (a, b) in enumerate(((last.cost, option.cost), (last.hours, option.hours))):
                needs[row, now] = a + share * (b - a)
            last = option
        return needs[0], needs[1]
