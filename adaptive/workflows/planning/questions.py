"""The two questions: what an accuracy costs, and what accuracy a budget buys."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from adaptive.reporting.jobs.plan import Verdict
from adaptive.workflows.planning.anchor import Anchor
from adaptive.workflows.planning.do_nothing import FreeLabels
from adaptive.workflows.planning.forecast import FEW_SEEDS, Forecast, Option, unpaid_option
from adaptive.workflows.planning.model import LEAST_VOTES, ScaleModel

BASELINE = "fixed"
WEIGHED_BASELINE = "fixed(estimator=auto)"  # shows how much of a saving is the estimator's
_CLOSE = 0.002  # accuracies closer than this, on the same seeds, are not told apart
_CHEAPER = 0.96  # and nor are costs


def candidates(model: ScaleModel, named: Sequence[str], *, only: bool) -> list[str]:
    """`auto` goes first. It is usually cheapest, and then two seeds rule out each other policy."""
    policies = list(dict.fromkeys(named if only else [*named, WEIGHED_BASELINE]))
    for policy in (*policies, BASELINE):
        model.check(policy)
    return sorted(policies, key=lambda policy: (policy != "auto", policy != BASELINE))


@dataclass
class Search:
    model: ScaleModel
    anchor: Anchor | None
    deadline_hours: float | None
    free: FreeLabels
    best: Option | None = None
    tried: list[tuple[Option, Verdict]] = field(default_factory=list)
    free_may_be_enough: bool = False  # only the pilot's error keeps it from being promised

    def forecast(self, policy: str, *, capped: bool = True) -> Forecast:
        return Forecast(self.model, policy, self.anchor, capped=capped)

    def in_time(self, hours: float) -> bool:
        return self.deadline_hours is None or hours <= self.deadline_hours

    @property
    def measures_accuracy(self) -> bool:
        return not self.anchor or self.anchor.has_truth

    def for_accuracy(self, policies: Sequence[str], target: float) -> None:
        if not self.measures_accuracy:
            # Agreement can lie far from accuracy, so no budget is chosen by it.
            self.tried.append((self.forecast(policies[0]).top(), "out_of_reach"))
            return
        if self.free.option.at_least >= target - 1e-12:
            self.best = self.free.option
            return
        if unpaid_option(self.free.option.accuracy, self.model.tasks, None).at_least >= target:
            # Votes would be bought only to make up for too few truths.
            self.free_may_be_enough = True
            return
        for policy in policies:
            forecast, most = self.forecast(policy), math.inf
            short = [option for option, verdict in self.tried if verdict == "out_of_reach"]
            if lead := self.best or (short[0] if short and len(short) == len(self.tried) else None):
                most = lead.votes_per_task if self.best else most
                if behind := self._behind(policy, lead):
                    self.tried.append((behind, "costs_more" if self.best else "out_of_reach"))
                    continue
            if not (option := forecast.cheapest(target, most)):
                last = forecast.at(most) if self.best else forecast.top()
                self.tried.append((last, "costs_more" if self.best else "out_of_reach"))
            elif not self.in_time(option.safe_hours):
                self.tried.append((option, "too_slow"))
            else:
                self.tried.append((option, "meets"))
                if not self.best or (
                    most > LEAST_VOTES and option.cost < _CHEAPER * self.best.cost
                ):
                    self.best = option

    def for_budget(self, policies: Sequence[str], money: float) -> None:
        votes = min(money / self.model.cost_of_one_vote_each, self.model.most_votes)
        for policy in policies:
            whole_budget = self.best and self.best.votes_per_task == votes
            behind = self._behind(policy, self.best) if self.best and whole_budget else None
            option = behind or self.forecast(policy).in_time(votes, self.deadline_hours)
            self.tried.append((option, "meets" if self.in_time(option.safe_hours) else "too_slow"))
            better = not self.best or option.at_least > self.best.at_least + _CLOSE
            if better and not behind and self.in_time(option.safe_hours):
                self.best = option
        best, free = self.best, self.free.option
        gains = best and (best.accuracy > free.accuracy or best.at_least > free.at_least)
        if best and not gains and self.measures_accuracy:
            self.best = free

    def _behind(self, policy: str, lead: Option) -> Option | None:
        """The policy at the leader's budget, if it is worse there on the same few seeds."""
        ours, its = (
            Forecast(self.model, name, None, FEW_SEEDS).at(lead.votes_per_task)
            for name in (policy, lead.policy)
        )
        gap, thrifty = its.accuracy - ours.accuracy, ours.cost < _CHEAPER * its.cost
        # One that leaves money unspent may still be the cheaper, unless it is far behind.
        if gap < _CLOSE * (5 if thrifty else 1):
            return None
        if not self.anchor:
            return replace(ours, accuracy=max(lead.accuracy - gap, 0))
        # A pilot's own votes may show a smaller gap than the simulation does, or none.
        own = Forecast(self.model, policy, self.anchor, FEW_SEEDS).at(lead.votes_per_task)
        return own if own.accuracy <= lead.accuracy else None

    def baseline(self, policy: str, best: Option, target: float) -> tuple[Forecast, Option | None]:
        """Fixed overlap at the same accuracy. It may take its time, and is held to no ceiling."""
        if best.policy == policy:
            return self.forecast(policy), best
        forecast = self.forecast(policy, capped=False)
        return forecast, forecast.cheapest(target)
