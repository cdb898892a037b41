"""When `next` says to stop buying votes, and what `plan` says that certifying costs."""

import numpy as np
import pytest
from scipy.stats import binom

import adaptive
from adaptive.engine.labels import Labels
from adaptive.estimators.estimator import Estimate
from adaptive.workflows.advice import advise
from tests.support import cli, cli_json, write_votes


def export(folder, votes):
    rng = np.random.default_rng(0)
    rows = [
        (f"t{task}", f"w{worker}", "ab"[(task + (rng.random() < 0.25)) % 2])
        for task in range(400)
        for worker in rng.permutation(30)[:votes]
    ]
    return write_votes(folder / f"{votes}.csv", rows)


def advice(path, **options):
    return adaptive.next_round(path, 100, **options).summary["advice"]


def test_the_gain_of_two_more_votes_is_that_of_a_majority_of_three():
    tasks, ones = [*map(str, range(2000))], np.ones(2000, int)
    chances = np.array([[0.7, 0.3]] * 2000)
    estimate = Estimate(np.log(chances), pool_skill=np.array([0.7]))
    labels = Labels(tasks, ["a", "b"], 0 * ones, 0.7 * ones, ones, ones, chances, estimate)
    found = advise(labels, [*range(2000)] * 2, [], None, 1, None).summary
    gain = 2000 * (binom.sf(1, 3, 0.7) - 0.7)
    assert found["labels_corrected"] == pytest.approx(gain, rel=0.03)
    assert found["checks_saved"] == pytest.approx(gain / 0.3, rel=0.03)
    # One more vote can only tie, but is the way to the third.
    found = advise(labels, range(2000), [], None, 1, None).summary
    assert (found["labels_corrected"], found["action"]) == (0, "buy")


def test_votes_pay_early_and_checks_late(tmp_path):
    assert advice(export(tmp_path, 2))["action"] == "buy"
    assert advice(export(tmp_path, 25))["action"] == "audit"


@pytest.mark.filterwarnings("ignore:The policy wants")
def test_a_dearer_expert_makes_votes_worth_buying(tmp_path):
    cheap, dear = (
        advice(export(tmp_path, 3), accuracy=0.95, expert_price=price, policy="lead")
        for price in (1, 200)
    )
    assert (cheap["action"], dear["action"]) == ("audit", "buy")
    assert 0 < dear["checks_saved"] < dear["expected_checks"] < 400


def test_tasks_without_a_label_get_votes_whatever_an_expert_costs(tmp_path):
    found = advice(export(tmp_path, 3), tasks=["t1", "new"], accuracy=0.9, policy="fixed")
    assert found["action"] == "buy"


def test_next_prints_its_advice_and_refuses_a_percentage(tmp_path):
    words = ("next", export(tmp_path, 25), "--votes", 100, "--overwrite", "--out")
    assert "Stop buying votes" in cli(*words, tmp_path / "r.csv").stdout
    refused = cli(*words, tmp_path / "r.csv", "--accuracy", 95)
    assert refused.exit_code == 2
    assert "0.95" in refused.stderr


def test_a_plan_adds_the_checks_to_its_cost():
    words = ("plan", "mixed-difficulty", "--tasks", 60, "--policy", "fixed", "--jobs", 1)
    words += ("--accuracy", 0.6)
    plan = cli_json(*words, "--certify", "--expert-price", 7)
    audit = plan["certification"]
    assert 0 < audit["expected_checks"] < 60
    assert audit["total_cost"] == pytest.approx(plan["cost"] + 7 * audit["expected_checks"])
    assert audit["experts_alone"] == 420
    assert cli_json(*words)["certification"] is None
    assert "--expert-price" in cli(*words, "--certify").stderr
