"""The sizes of `interleave`'s stages, from exact probabilities and the budget."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from adaptive.theory.filter_walk import filter_queries, filter_walk
from adaptive.theory.majority import early_stopped_votes, lead_error, lead_votes, panel_size

_ERRORS = np.geomspace(0.3, 1e-4, 24).tolist()
_ACCURACY_RANGE = (0.65, 0.98)  # FILTER needs about 2/3 to keep half of the wrong labels


@dataclass(frozen=True)
class Market:
    """What the policy believes about its votes, and what they cost."""

    accuracy: float
    panel_accuracy: float
    batch_price: float
    filter_price: float
    panel_price: float
    prelabel_accuracy: float | None
    panel_is_final: bool = False  # one answer settles a task


@dataclass(frozen=True)
class Plan:
    lead: int  # that ends the batch stage
    queries: int  # FILTER's N
    panel: int  # CORRECT-LABEL's k
    cost: float  # expected, for one task


def against_rival(accuracy: float, n_classes: int) -> float:
    """The walks are binary, so only votes for the right label or one rival count."""
    rival = (1 - accuracy) / np.sqrt(max(n_classes - 1, 1))
    return round(float(np.clip(accuracy / (accuracy + rival), *_ACCURACY_RANGE)), 2)


@lru_cache(maxsize=4096)
def plan_for_error(market: Market, error: float) -> Plan:
    """The batch stage errs seldom enough that what FILTER lets through is about `error`."""
    q = market.accuracy
    slips_through = (1 - q) / q
    lead = next((m for m in range(1, 60) if lead_error(m, q) * slips_through <= error), 60)
    if market.prelabel_accuracy is None:
        wrong, batch_cost = lead_error(lead, q), lead_votes(lead, q) * market.batch_price
    else:
        wrong, batch_cost = 1 - market.prelabel_accuracy, 0.0
    queries = filter_queries(q, np.sqrt(error) / 2)
    if_right, if_wrong = filter_walk(queries, q), filter_walk(queries, 1 - q)
    kept = (1 - wrong) * if_right.kept + wrong * if_wrong.kept
    filter_votes = (1 - wrong) * if_right.mean_queries + wrong * if_wrong.mean_queries
    panel = 1 if market.panel_is_final else panel_size(market.panel_accuracy, error / kept)
    panel_cost = kept * early_stopped_votes(panel, market.panel_accuracy) * market.panel_price
    return Plan(lead, queries, panel, batch_cost + filter_votes * market.filter_price + panel_cost)


def plan_for_budget(market: Market, money_per_task: float) -> Plan:
    """The plan for the lowest error that the money covers, or else the cheapest plan."""
    best = plan_for_error(market, _ERRORS[0])
    for error in _ERRORS[1:]:
        plan = plan_for_error(market, error)
        if plan.cost > money_per_task:
            break
        best = plan
    return best
