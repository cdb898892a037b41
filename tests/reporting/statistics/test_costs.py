import numpy as np
import pytest
from scipy import stats

from adaptive.reporting import read_results
from adaptive.reporting.report.conclusion import conclude
from adaptive.reporting.statistics.costs import costs_to_target

SPENDS = (100, 200, 400)
FIXED, AUTO = (0.80, 0.86, 0.94), (0.85, 0.95, 0.97)
LUCK = np.array([0.004, -0.003, 0.001, -0.002])  # of each seed; it sums to zero


def read(logs, curves, target, spends=None, luck=LUCK):
    for policy, curve in curves.items():
        paid = (spends or {}).get(policy, SPENDS)
        for budget, spent, score in zip(SPENDS, paid, curve, strict=False):
            for seed, shift in enumerate(luck):
                start = {"comparison": {"replication": seed, "target": target}}
                start["terms"] = {"budget": budget}
                end = {"accuracy": score + shift, "spent": spent, "tasks": 10**7}
                logs.write(policy, budget / 100, seed, start=start, **end)
    results = read_results(logs.folder)
    return results, {cost.policy: cost for cost in costs_to_target(results)}


def ends(figure):
    return pytest.approx((figure.low, figure.mean, figure.high), rel=0.002)


def test_costs_and_savings_match_a_calculation_by_hand(logs):
    # Errors of 32 / spend and 12 / spend, which are 10% at 320 and 120.
    results, costs = read(logs, {"fixed": (0.68, 0.84, 0.92), "auto": (0.88, 0.94, 0.97)}, 0.9)
    assert ends(costs["fixed"].cost) == (200, 320, 400)
    assert ends(costs["auto"].cost) == (100, 120, 200)
    assert ends(costs["auto"].saving) == (0, 0.625, 0.75)
    summary = conclude(results)
    assert summary.headline == "Use auto at 2 votes per task to reach 90.0% accuracy"
    assert "1 vote per task is too small, and 2 votes per task is enough" in summary.sentences[0]
    assert "add budgets between them." in summary.sentences[0]
    assert summary.sentences[0].endswith("spends 200 votes, which saves about 38%.")  # of 320


def test_a_budget_within_noise_of_the_target_is_no_end_of_the_interval(logs):
    reach = stats.t.ppf(0.975, 3) * stats.sem(LUCK)
    results, costs = read(logs, {"auto": (0.8, 0.9 + 0.99 * reach, 0.97)}, 0.9)
    assert (costs["auto"].cost.low, costs["auto"].cost.high) == (100, 400)
    assert conclude(results).sentences[0].endswith("add replications.")


def test_without_a_target_it_is_what_fixed_reaches(logs):
    _, costs = read(logs, {"fixed": FIXED, "auto": (0.9, 0.95, 0.975)}, None)
    assert costs["auto"].target == pytest.approx(0.94)
    assert ends(costs["auto"].cost) == (100, 1000 / 6, 200)
    assert ends(costs["fixed"].cost) == (200, 400, 400)


def test_policies_that_cross_between_the_same_budgets_are_not_ranked(logs):
    results, _ = read(logs, {"auto": (0.88, 0.99, 0.99), "delta": (0.7, 0.92, 0.99)}, 0.9)
    summary = conclude(results)
    assert summary.headline.startswith("No clear winner on cost")
    assert "auto looked cheapest" in summary.sentences[0]


def test_a_coin_left_unspent_does_not_hide_a_winner(logs):
    spends = {"fixed": (99.9, 199.9, 399.9)}
    results, _ = read(logs, {"fixed": FIXED, "auto": AUTO}, 0.9, spends)
    assert conclude(results).headline.startswith("Use auto")


def test_a_rival_that_missed_the_target_by_chance_is_not_beaten(logs):
    results, _ = read(logs, {"auto": AUTO, "delta": (0.85, 0.899, 0.899)}, 0.9)
    assert conclude(results).headline.startswith("No clear winner on cost")


def test_one_budget_and_no_target_give_no_costs(logs):
    assert read(logs, {"fixed": FIXED[:1], "auto": AUTO[:1]}, None)[1] == {}


@pytest.mark.parametrize(
    ("target", "expected"),
    [(0.83, ("at most", None, 100, 100, "at least")), (0.99, ("more than", 400, 400, None, None))],
)
def test_costs_are_never_read_beyond_the_budgets(logs, target, expected):
    row = read(logs, {"fixed": FIXED, "auto": AUTO}, target)[1]["auto"].row()
    keys = ("cost_is", "cost_low", "cost", "cost_high", "saving_is")
    assert [row[key] for key in keys] == pytest.approx(expected)


def test_an_interval_that_passes_the_largest_budget_is_left_open(logs):
    results, costs = read(logs, {"fixed": FIXED}, 0.937)
    assert costs["fixed"].cost.low == 200
    assert costs["fixed"].cost.high is None
    assert "runs past the budgets tried" in conclude(results).sentences[0]


def test_a_policy_that_stops_short_of_the_target_does_not_block_a_winner(logs):
    curves = {"auto": AUTO, "thrifty": (0.8, 0.8, 0.8)}
    results, _ = read(logs, curves, 0.9, spends={"thrifty": (50, 50, 50)})
    assert conclude(results).headline.startswith("Use auto")


def test_close_costs_name_no_winner(logs):
    results, _ = read(logs, {"auto": AUTO, "delta": (0.849, 0.949, 0.97)}, 0.9)
    assert conclude(results).headline.startswith("No clear winner on cost")


def test_the_cost_of_fixed_stays_within_its_budgets_when_it_sets_the_target(logs):
    # Without one of the seeds, the middle budget is as accurate as the largest.
    for seed, scores in enumerate([(0.8, 0.9, 0.96), (0.8, 0.93, 0.9), (0.8, 0.9, 0.91)]):
        for budget, score in zip(SPENDS, scores, strict=True):
            start = {"comparison": {"replication": seed}, "terms": {"budget": budget}}
            for policy in ("fixed", "auto"):
                logs.write(policy, budget / 100, seed, start=start, accuracy=score, spent=budget)
    [cost] = [c.cost for c in costs_to_target(read_results(logs.folder)) if c.policy == "fixed"]
    assert (cost.low, cost.mean, cost.high) == (100, pytest.approx(400), 400)
