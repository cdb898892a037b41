"""Intervals of a cost to a target, against curves that are known exactly."""

import numpy as np
import pytest
from scipy import stats

from adaptive.reporting.statistics.costs import crossing
from adaptive.theory.intervals import critical

TASKS, SEEDS, TRIALS = 2000, 5, 400
FINE = np.arange(1, 15, 0.001)


def majority(votes):
    """Binomial accuracy, with a share of tasks getting one vote more. An even vote adds nothing."""
    whole = np.arange(1, 17)
    exact = stats.binom.sf(whole // 2, whole, 0.7) + stats.binom.pmf(whole / 2, whole, 0.7) / 2
    return np.interp(votes, whole, exact)


def smooth(votes):
    return 1 - 0.3 / np.asarray(votes)


def trials(curve, budgets, target):
    rng = np.random.default_rng(0)
    spends, goals = np.tile(budgets, (SEEDS, 1)).astype(float), np.full(SEEDS, target)
    for scores in rng.binomial(TASKS, curve(budgets), (TRIALS, *spends.shape)) / TASKS:
        yield crossing(spends, scores, goals, critical(SEEDS - 1), 1 / TASKS).cost


@pytest.mark.parametrize("curve", [majority, smooth])
@pytest.mark.parametrize("target", [0.79, 0.836, 0.9])
@pytest.mark.parametrize("budgets", [(1, 15), (3, 5, 7), range(1, 12), np.arange(1, 12, 0.02)])
def test_intervals_cover_the_exact_cost_on_any_grid(curve, target, budgets):
    truth = FINE[np.argmax(curve(FINE) >= target - 1e-12)]
    costs = trials(curve, budgets, target)
    assert np.mean([(c.low or 0) <= truth + 1e-9 <= (c.high or 99) + 2e-9 for c in costs]) >= 0.95


def test_closer_budgets_narrow_the_interval():
    coarse, fine = (
        np.median([(c.high or 99) - (c.low or 0) for c in trials(smooth, budgets, 0.88)])
        for budgets in ((1, 4, 7), np.arange(1, 7, 0.25))
    )
    assert coarse == 3
    assert fine <= 1


def test_the_estimate_follows_a_bend():
    # A straight line between these budgets would say 6.
    estimates = [cost.mean for cost in trials(smooth, (1, 9), 0.8667)]
    assert np.mean(estimates) == pytest.approx(2.25, rel=0.01)


def test_a_free_start_and_a_perfect_score_give_a_finite_cost():
    spends, scores = np.array([[0.0, 10.0]]), np.array([[0.5, 1.0]])
    assert 0 < crossing(spends, scores, np.array([0.9]), 0, 0.01).cost.mean < 10
    assert crossing(spends, scores, np.array([1.0]), 0, 0.01).cost.mean == pytest.approx(10)
