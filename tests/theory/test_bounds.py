import math
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from adaptive.experiments.bounds import bounds
from adaptive.theory.bounds import Theorems, knapsack_bound, least, task_error_bound
from tests.support import cli, scenario, summary_of

GAPS = np.repeat([0.8, 0.5, 0.2], [500, 300, 200])
THEOREMS = Theorems(GAPS, GAPS**2)


def test_theorem_5_1_asks_for_15_072_votes():
    workers = least(lambda workers: float(task_error_bound(0.3, workers, 32)) - 0.01)
    assert math.ceil(workers / 32) * 32 == 15_072


def test_observed_error_respects_theorem_5_1():
    """The bound is well under a half, so guessing would break it."""
    world = {"tasks": {"count": 200}, "pools": {"crowd": {"skill": {"worker": 0.8}}}}
    changes = {"policy": "static(block_tasks=4, block_workers=4)", "budget.votes_per_task": 200}
    bound = task_error_bound(0.6, 200, 4)
    assert bound == pytest.approx(2 * math.exp(-2.25))
    assert (
        summary_of(world, {**changes, "estimator": "usvt(fallback=false)"})["loss"] <= bound < 0.25
    )


def test_the_knapsack_bound_covers_the_best_subset_and_is_the_linear_optimum():
    rng = np.random.default_rng(0)
    for _ in range(20):
        values, weights = rng.random((2, 9))
        subsets = np.array(list(product([0, 1], repeat=9)))
        best = (subsets @ values)[subsets @ weights <= 2].max()
        relaxed = -linprog(-values, [weights], [2], bounds=(0, 1)).fun
        assert best <= knapsack_bound(values, weights, 2) == pytest.approx(relaxed)


def test_prescriptions_meet_the_bounds_that_they_come_from():
    batch = THEOREMS.batch_for_squared_error(0.025)
    assert batch == pytest.approx((0.025 * 0.2 / 2) ** -6)
    workers = THEOREMS.workers_for(0.2, batch, 0.025)
    assert THEOREMS.squared_error_loss(workers, batch) == pytest.approx(0.05)
    batch = THEOREMS.batch_for_row_error(0.2) * (1 + 1e-6)
    workers = THEOREMS.workers_for(0.2, batch, 0.025)
    assert THEOREMS.row_error_loss(workers, batch) == pytest.approx(0.025, rel=1e-3)


def test_light_tasks_can_be_spared_under_the_weighted_loss():
    assert THEOREMS.gap_sparing(0.05) == 0.2
    assert THEOREMS.gap_sparing(0.05, weighted=True) == 0.5


def test_vacuous_bounds_and_assumptions_are_named():
    text = cli("bounds", "mixed-difficulty", "--no-simulate", "--constant", 2).stdout
    assert text.count("vacuous") == 8
    assert "You assume C = 2" in text
    rich = scenario("prelabelled", {"budget.votes_per_task": 3200})
    assert not bounds(rich, simulated=False).summary["promises"][0]["vacuous"]


def test_simulated_need_is_near_the_exact_one():
    found = bounds(scenario("prelabelled", {"tasks.prelabel_accuracy": None}), 0.058).summary
    assert found["simulated"][0]["votes_per_task"] == pytest.approx(5, abs=1)


def test_a_crowd_whose_majority_is_wrong_has_no_prescription():
    skill = {"worker": 1.0, "task": {"values": [0.9, 0.3], "shares": [0.75, 0.25]}}
    found = bounds(scenario({"pools": {"crowd": {"skill": skill}}}), simulated=False).summary
    assert found["prescriptions"][0]["W"] is None
    assert "% of the tasks" in found["warnings"][0]
