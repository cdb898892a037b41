"""The one policy and budget to recommend. It is always a setting that was run."""

from dataclasses import dataclass, replace
from math import comb

from adaptive.reporting.logs.results import Results, Setting, middle_budget
from adaptive.reporting.statistics.costs import (
    TargetCost,
    baseline_of,
    cost_of_matching,
    costs_to_target,
)
from adaptive.reporting.statistics.paired import (
    EQUAL_SPEND,
    Contest,
    Difference,
    difference,
    find_contests,
)


@dataclass(frozen=True)
class SweepPoint:
    """The best choice at one point of the sweep."""

    setting: Setting
    cost: TargetCost | None
    behind: Difference | None = None  # the advised setting's lead over it


@dataclass(frozen=True)
class Saving:
    """What the advised setting's own spend saves, beside the baseline's for the same `score`."""

    share: float
    at_least: bool  # no budget of the baseline's was enough
    baseline: str
    instead: float
    score: float  # the target, or without one what the setting gets


@dataclass(frozen=True)
class Recommendation:
    """With a stated target, it is made on `cost`. Else it is the best at the middle budget."""

    setting: Setting
    contest: Contest | None  # the one that it leads
    cost: TargetCost | None
    rivals: list[TargetCost]
    baseline: Setting | None  # `fixed` on the same budget
    saving: Saving | None
    others: list[SweepPoint]  # the rest of the sweep, best first

    @property
    def clear(self) -> bool:
        """Whether there were rivals, and it beat them all."""
        if self.cost:
            return bool(self.rivals) and all(map(self.cost.clearly_below, self.rivals))
        return bool(self.contest and self.contest.clear)

    @property
    def tied_values(self) -> list[Setting]:
        """The other points of the sweep that it has not clearly beaten."""

        def beaten(point: SweepPoint) -> bool:
            if self.cost and point.cost:
                return self.cost.clearly_below(point.cost)
            return bool(point.behind and point.behind.clear)

        return [point.setting for point in self.others if not beaten(point)]


def recommend(results: Results) -> Recommendation:
    """The cheapest setting that reaches the target or, without one, the best on the measure."""
    on_basis = results.criterion == results.basis
    costs = costs_to_target(results) if results.design.target and on_basis else []
    points = []
    for group in results.by_sweep():
        here = [cost for cost in costs if cost.sweep == group[0].sweep]
        cost = _cheapest(here) if here else None
        points.append(
            SweepPoint(_budget_for(cost) if cost else best_of(middle_budget(group)), cost)
        )
    best, *others = sorted(points, key=_rank)
    setting, family = best.setting, comb(len(points), 2)
    baseline = baseline_of(results.policies)
    rivals = {s.policy: s for s in results.cell_of(setting) if s is not setting and not s.partial}
    here = [cost for cost in costs if cost.sweep == setting.sweep]
    return Recommendation(
        setting,
        next((contest for contest in find_contests(results) if contest.leader is setting), None),
        best.cost,
        [rival for rival in here if rival is not best.cost],
        rivals.get(baseline or ""),
        _saving(results, best, here, baseline) if baseline and on_basis else None,
        [replace(p, behind=difference(setting, p.setting, results.design, family)) for p in others],
    )


def best_of(settings: list[Setting]) -> Setting:
    return min(settings, key=lambda setting: setting.rank)


def _rank(point: SweepPoint) -> tuple[float, ...]:
    # Of values that do equally well, such as teams that are all on time, the cheapest is best.
    partial, behind, _, spent = point.setting.rank
    if point.cost and point.cost.bound != "more than":
        return 0, point.cost.cost.mean or 0, partial, behind, spent
    return 1, 0, partial, behind, spent


def _saving(
    results: Results, best: SweepPoint, costs: list[TargetCost], baseline: str
) -> Saving | None:
    setting, score = best.setting, best.cost.target if best.cost else best.setting.score.mean
    if setting.policy == baseline or setting.partial or score is None:
        return None
    if not best.cost:
        curve = [s for s in results.settings if (s.policy, s.sweep) == (baseline, setting.sweep)]
        found = cost_of_matching(curve, score) if curve[1:] else None
    elif best.cost.bound != "more than":
        found = next(((c.bound, c.cost.mean or 0) for c in costs if c.policy == baseline), None)
    else:
        found = None
    if not found or found[0] == "at most" or not found[1]:
        return None
    share = 1 - (setting.spent.mean or 0) / found[1]
    at_least = found[0] == "more than"
    return (
        None if at_least and share < 0.005 else Saving(share, at_least, baseline, found[1], score)
    )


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
