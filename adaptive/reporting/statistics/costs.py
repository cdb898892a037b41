"""What each policy must spend to reach a target, and what it saves over `fixed`.

Real curves bend and have steps: to a majority of three, a fourth vote adds nothing. So a cost's
interval assumes only that more money does no harm. It runs from a budget that is clearly too small
to one that is clearly enough.

The intervals of all costs hold together. A saving's interval takes the worst and the best case of
its two costs, so it holds whenever they do.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.reporting.logs.criteria import ACCURACY, AGREEMENT, Criterion
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import ComparisonDesign
from adaptive.reporting.statistics.paired import EQUAL_SPEND, score_step
from adaptive.theory.intervals import Interval

Bound = Literal["about", "at most", "more than"]
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Crossing:
    """`short` and `enough` are the places, among the budgets, that give the interval's ends."""

    bound: Bound
    cost: Interval
    short: int | None = None
    enough: int | None = None


def crossing(
    spends: Floats,
    scores: Floats,
    goals: Floats,
    critical: float,
    step: float,
    *,
    sets_goal: bool = False,
) -> Crossing:
    """`spends` and `scores` are seeds × rising budgets, and `goals` has each seed's target.

    "Clearly" means by `critical` standard errors. A score moves in steps of `step`, one task.
    With `sets_goal`, the target is what the largest budget gets, so that one is enough for certain.
    """
    seeds, budgets = scores.shape
    spent = spends.mean(axis=0)
    bound, cost = _estimate(spent, scores.mean(axis=0), float(goals.mean()), step / seeds)
    if seeds < 2:
        return Crossing(bound, Interval(cost))
    gaps = scores - goals[:, None]
    # A few scores can be equal by chance, so the spread is at least that of rounding to a step.
    margin = critical * np.maximum(gaps.std(axis=0, ddof=1), step / 12**0.5) / seeds**0.5
    below, above = gaps.mean(axis=0) < -margin, gaps.mean(axis=0) > margin
    above[-1] |= sets_goal
    # Each search stops at its first doubt. An end is then wrong only if the budget next to the
    # crossing is misjudged, so a fine grid needs no allowance for its many budgets.
    too_small, ample = int(below.cumprod().sum()), int(above[::-1].cumprod().sum())
    short = too_small - 1 if too_small else None
    enough = budgets - ample if ample else None
    slack = critical * spends.std(axis=0, ddof=1) / seeds**0.5
    low = None if short is None else float(np.clip(spent[short] - slack[short], 0, cost))
    high = None if enough is None else float(max(spent[enough] + slack[enough], cost))
    return Crossing(bound, Interval(cost, low, high), short, enough)


def _rising(basis: Criterion, figure: float) -> float:
    """As a score: 1 less the error. The same turns a score back into the figure."""
    return figure if basis.sign > 0 else 1 - figure


def _estimate(spent: Floats, score: Floats, target: float, step: float) -> tuple[Bound, float]:
    """Between two budgets, the error is taken to fall as a power of the spend."""
    reached = np.flatnonzero(score >= target - _ROUNDING)
    if not len(reached):
        return "more than", float(spent.max())
    first = reached[0]
    if first == 0:
        return ("at most" if score[0] > target + _ROUNDING else "about"), float(spent[0])
    # Half a step keeps the logarithm finite where no label was wrong.
    errors = 1 + step / 2 - np.array([score[first - 1], target, score[first]])
    before, wanted, after = np.log(errors.clip(_ROUNDING))
    share = min((before - wanted) / (before - after), 1)
    less, more = spent[first - 1 : first + 1]
    return "about", float(less * (more / less) ** share if less else more * share)


@dataclass(frozen=True)
class TargetCost:
    """`bound` is "at most" if the smallest budget passed the target, "more than" if none met it.

    An end of an interval is None where it would lie outside the budgets that were run.
    """

    policy: str
    sweep: dict[str, Any]
    target: float
    replications: int
    bound: Bound
    cost: Interval
    curve: list[Setting]  # the policy at each budget
    short: int | None  # the place in `curve` of a budget that is clearly too small
    enough: int | None  # and of one that is clearly enough
    baseline: str | None = None
    saving_bound: Literal["about", "at least"] | None = None
    saving: Interval = Interval()  # noqa: RUF009 (it is frozen)

    def clearly_below(self, other: "TargetCost") -> bool:
        if self.enough is None or other.short is None:
            return False
        mine, theirs = _budget(self.curve[self.enough]), _budget(other.curve[other.short])
        ceiling, floor = self.cost.high or 0, other.cost.low or 0
        if other.bound == "more than" and other.short == len(other.curve) - 1:
            # A policy that stops short of the target with money left is not cheap: it cannot
            # get there.
            floor = theirs or floor
        # One budget may be enough for this policy and too small for the other, which left a coin.
        return ceiling <= floor * (1 + EQUAL_SPEND if mine and mine == theirs else 1)

    def row(self) -> dict[str, Any]:
        basis = self.curve[0].basis
        other = {"target_accuracy": None, "measure": basis.name, "target": self.target}
        row: dict[str, Any] = {
            "policy": self.policy,
            "sweep": dict(self.sweep),
            **({"target_accuracy": self.target} if basis in (ACCURACY, AGREEMENT) else other),
            "replications": self.replications,
            "baseline": self.baseline,
        }
        figures = (("cost", self.bound, self.cost), ("saving", self.saving_bound, self.saving))
        for name, bound, figure in figures:
            row[f"{name}_is"] = bound
            for end, value in (("", figure.mean), ("_low", figure.low), ("_high", figure.high)):
                row[name + end] = None if value is None else round(value, 9)
        return row


def costs_to_target(results: Results) -> list[TargetCost]:
    """Without a stated target, it is what `fixed` reaches at its largest budget."""
    groups = [[setting for setting in group if _scored(setting)] for group in results.by_sweep()]
    # A single budget gives no curve to read, so only a stated target is worth an answer.
    if not results.design.target:
        groups = [group for group in groups if len({s.limit for s in group}) > 1]
    family = sum(len({setting.policy for setting in group}) for group in groups)
    return [cost for group in groups for cost in _costs(group, results.design, family)]


def cost_of_matching(curve: list[Setting], score: float) -> tuple[Bound, float] | None:
    """What a policy spends for this score, read from its settings at rising budgets."""
    if not (curve := [*filter(_scored, curve)]):
        return None
    runs, basis = curve[0].counted, curve[0].basis
    points = [(s.spent.mean or 0, _rising(basis, s.score.mean or 0)) for s in curve]
    spent, scores = np.transpose(points)
    return _estimate(spent, scores, _rising(basis, score), score_step(runs[0], basis) / len(runs))


def _scored(setting: Setting) -> bool:
    figures = [run.figure(setting.basis) for run in setting.by_seed.values()]
    return bool(figures) and None not in figures


def baseline_of(policies: list[str]) -> str | None:
    """The policy that savings are measured against: `fixed`, with any settings."""
    return next((p for p in policies if p == "fixed" or p.startswith("fixed(")), None)


def _costs(group: list[Setting], design: ComparisonDesign, family: int) -> list[TargetCost]:
    policies = sorted({setting.policy for setting in group})
    baseline = baseline_of(policies)
    seeds = sorted(set.intersection(*(set(s.by_seed) for s in group))) if group else []
    if not seeds or not (design.target or (baseline and len(policies) > 1)):
        return []
    curves = {policy: [s for s in group if s.policy == policy] for policy in policies}
    if baseline and not design.target:
        # A target that comes from fixed's own runs is uncertain too, so each seed has its own.
        goals = _outcomes(curves[baseline], seeds)[1][:, -1]
    else:
        goals = np.full(len(seeds), design.target)
    critical = design.standard_errors(len(seeds), family) if len(seeds) > 1 else 0.0
    costs = {}
    for policy, curve in curves.items():
        step = score_step(curve[0].by_seed[seeds[0]], curve[0].basis)
        sets_goal = policy == baseline and not design.target
        found = crossing(*_outcomes(curve, seeds), goals, critical, step, sets_goal=sets_goal)
        figure = found.cost
        if found.enough is not None and figure.high is not None:
            figure = replace(figure, high=min(figure.high, _budget(curve[found.enough]) or inf))
        costs[policy] = TargetCost(
            policy,
            group[0].sweep,
            design.target or _rising(curve[0].basis, float(goals.mean())),
            len(seeds),
            found.bound,
            figure,
            curve,
            found.short,
            found.enough,
            baseline,
        )
    found_costs = [
        _with_saving(cost, costs[baseline]) if baseline and policy != baseline else cost
        for policy, cost in costs.items()
    ]
    return sorted(found_costs, key=lambda c: (c.bound == "more than", c.cost.mean))


def _budget(setting: Setting) -> float | None:
    return setting.runs[0].setup.budget


def _outcomes(curve: list[Setting], seeds: list[int]) -> tuple[Floats, Floats]:
    """Spends and scores, each as seeds × budgets."""
    basis, runs = curve[0].basis, [[s.by_seed[seed] for s in curve] for seed in seeds]
    values = np.array(
        [[(r.outcome.spent, _rising(basis, r.figure(basis) or 0)) for r in row] for row in runs]
    )
    return values[..., 0], values[..., 1]


def _with_saving(own: TargetCost, baseline: TargetCost) -> TargetCost:
    if own.bound == "more than" or baseline.bound == "at most" or not baseline.cost.mean:
        return own

    def saved(spend: float | None, instead: float | None) -> float | None:
        return 1 - spend / instead if spend is not None and instead else None

    a, b = own.cost, baseline.cost
    saving = Interval(saved(a.mean, b.mean), saved(a.high, b.low), saved(a.low, b.high))
    exact = own.bound == baseline.bound == "about"
    return replace(own, saving_bound="about" if exact else "at least", saving=saving)
