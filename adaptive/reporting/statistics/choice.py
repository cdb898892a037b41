"""The one policy and budget to recommend. It is always a setting that was run."""

from dataclasses import dataclass

from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.statistics.costs import TargetCost, baseline_of, costs_to_target
from adaptive.reporting.statistics.paired import EQUAL_SPEND, Contest, find_contests


@dataclass(frozen=True)
class Recommendation:
    """With a stated target, it is made on `cost`. Else it is the best at the featured budget."""

    setting: Setting
    contest: Contest | None  # the one that it leads
    cost: TargetCost | None
    rivals: list[TargetCost]
    baseline: Setting | None  # `fixed` on the same budget
    other_leader: Setting | None  # another policy, which came first elsewhere in the sweep

    @property
    def clear(self) -> bool:
        """Whether there were rivals, and it beat them all."""
        if self.cost:
            return bool(self.rivals) and all(map(self.cost.clearly_below, self.rivals))
        return bool(self.contest and self.contest.clear)


def recommend(results: Results) -> Recommendation:
    """The cheapest setting that reaches the target or, without one, the most accurate."""
    setting, contests = best_of(results.featured()), find_contests(results)
    costs = costs_to_target(results) if results.design.target else []
    here = [cost for cost in costs if cost.sweep == setting.sweep]
    cost = _cheapest(here) if here else None
    if cost:
        setting = _budget_for(cost)
        points = ([c for c in costs if c.sweep == group[0].sweep] for group in results.by_sweep())
        firsts = [_budget_for(_cheapest(point)) for point in points if point]
    else:
        firsts = [c.leader for c in contests if c.leader.votes_per_task == setting.votes_per_task]
    cell = results.cell_of(setting)
    others = {s.policy: s for s in cell if s is not setting and not s.partial}
    return Recommendation(
        setting,
        next((contest for contest in contests if contest.leader is setting), None),
        cost,
        [rival for rival in here if rival is not cost],
        others.get(baseline_of(results.policies) or ""),
        next((s for s in firsts if s.policy != setting.policy and s.sweep != setting.sweep), None),
    )


def best_of(settings: list[Setting]) -> Setting:
    """The highest score, and of equal ones the cheapest."""
    # A run that was cut off has not lost to one that finished.
    return min(settings, key=lambda s: (s.partial, -(s.score.mean or 0), s.spent.mean))


def _cheapest(costs: list[TargetCost]) -> TargetCost:
    """Of costs that differ by small change, the one that buys most. `costs` are in rising order."""
    if costs[0].bound == "more than":
        return max(costs, key=_score)
    limit = (costs[0].cost.mean or 0) * (1 + EQUAL_SPEND)
    level = [c for c in costs if c.bound != "more than" and (c.cost.mean or 0) <= limit]
    return max(level, key=lambda cost: (cost.enough is not None, -_place(cost), _score(cost)))


def _place(cost: TargetCost) -> int:
    """The least budget that is clearly enough, or else that met the target, or else the best."""
    if cost.enough is not None:
        return cost.enough
    scores = [setting.score.mean or 0 for setting in cost.curve]
    return next(
        place for place, score in enumerate(scores) if score >= min(cost.target, max(scores))
    )


def _budget_for(cost: TargetCost) -> Setting:
    return cost.curve[_place(cost)]


def _score(cost: TargetCost) -> float:
    return _budget_for(cost).score.mean or 0
