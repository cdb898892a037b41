"""Where one policy's accuracy crosses a target, from runs at a few budgets.

Real curves bend and have steps: to a majority of three, a fourth vote adds nothing. So the interval
assumes only that more money does no harm. It runs from a budget that is clearly too small to one
that is clearly enough.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from adaptive.data.arrays import Floats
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
    reach: float,
    step: float,
    *,
    sets_goal: bool = False,
) -> Crossing:
    """`spends` and `scores` are seeds × rising budgets, and `goals` has each seed's target.

    "Clearly" means by `reach` standard errors. A score moves in steps of `step`, one task.
    With `sets_goal`, the target is what the largest budget gets, so that one is enough for certain.
    """
    seeds, budgets = scores.shape
    spent = spends.mean(axis=0)
    bound, cost = _estimate(spent, scores.mean(axis=0), float(goals.mean()), step / seeds)
    if seeds < 2:
        return Crossing(bound, Interval(cost))
    gaps = scores - goals[:, None]
    # A few scores can be equal by chance, so the spread is at least that of rounding to a step.
    margin = reach * np.maximum(gaps.std(axis=0, ddof=1), step / 12**0.5) / seeds**0.5
    below, above = gaps.mean(axis=0) < -margin, gaps.mean(axis=0) > margin
    above[-1] |= sets_goal
    # Each search stops at its first doubt. An end is then wrong only if the budget next to the
    # crossing is misjudged, so a fine grid needs no allowance for its many budgets.
    too_small, ample = int(below.cumprod().sum()), int(above[::-1].cumprod().sum())
    short = too_small - 1 if too_small else None
    enough = budgets - ample if ample else None
    slack = reach * spends.std(axis=0, ddof=1) / seeds**0.5
    low = None if short is None else float(np.clip(spent[short] - slack[short], 0, cost))
    high = None if enough is None else float(max(spent[enough] + slack[enough], cost))
    return Crossing(bound, Interval(cost, low, high), short, enough)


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
    before, wanted, after = np.log(errors)
    share = min((before - wanted) / (before - after), 1)
    less, more = spent[first - 1 : first + 1]
    return "about", float(less * (more / less) ** share if less else more * share)
