"""A crowd that never arrives ends every command, and is not taken for a result."""

import pytest

from adaptive import compare
from adaptive.experiments.grid import Grid
from adaptive.reporting import read_results
from tests.scenario.invariants import run_and_check
from tests.support import cli, cli_json, scenario

RATE = "pools.crowd.visits_per_hour"
EMPTY = ("marketplace", "--set", "pools={crowd={visits_per_hour=0}, experts={visits_per_hour=0}}")


@pytest.mark.parametrize("rate", [0, 1e-8])
@pytest.mark.parametrize(("deadline", "reason"), [(None, "no_eligible_workers"), (2, "deadline")])
def test_a_run_ends_with_nothing_spent(rate, deadline, reason, tmp_path):
    changes = {"tasks.count": 9, RATE: rate, "budget.deadline_hours": deadline}
    summary = run_and_check(scenario({}, changes), tmp_path / "events.jsonl")
    assert (summary["stop_reason"], summary["spent"]) == (reason, 0)
    assert summary["tasks_without_votes"] == 9


@pytest.mark.parametrize(("key", "values"), [(RATE, [0, 5]), ("pools.crowd.abandon_share", [1, 0])])
def test_a_comparison_warns_of_the_pool_before_it_starts(key, values):
    compare = {"policies": ["fixed"], "sweep": {key: values}}
    (warning,) = Grid(scenario({"compare": compare})).warnings
    assert warning.startswith(f"test: {key}: ")


def test_bounds_stops_adding_money_and_says_why():
    found = cli_json("bounds", *EMPTY, "--set", "tasks.count=30")
    assert [(row["votes_per_task"], row["tried_up_to"]) for row in found["simulated"]] == [
        (None, 0)
    ] * 3
    assert RATE in found["warnings"][0]


def test_compare_counts_the_runs_without_workers(tmp_path):
    changes = {"tasks.count": 9, RATE: 0, "compare.policies": ["fixed", "auto"]}
    with pytest.warns(UserWarning, match=RATE):
        compare(scenario({}, changes), tmp_path, replications=2)
    rows = read_results(tmp_path).table()
    assert [row["stop_reasons"] for row in rows] == [{"no_eligible_workers": 2}] * 2


@pytest.mark.usefixtures("few_seeds")
def test_plan_recommends_nothing():
    found = cli_json("plan", *EMPTY, "--tasks", 5, "--accuracy", 0.9, "--policy", "fixed")
    assert found["reachable"] is False
    assert RATE in found["warnings"][0]


def test_a_run_gives_up_soon_on_a_crowd_that_hands_in_nothing(tmp_path):
    changes = ("--set", "pools.crowd.abandon_share=1", "--set", "tasks.count=9")
    result = cli("run", "mixed-difficulty", *changes, "--out", tmp_path)
    assert "abandon_share: this pool hands in no page" in result.stderr
    log = (tmp_path / "events.jsonl").read_text()
    assert log.count("page_assigned") < 300
    assert '"stop_reason":"no_eligible_workers"' in log
