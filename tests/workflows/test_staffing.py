"""`plan` for a scenario with a team, against queues and majorities that are worked out apart."""

import heapq
import itertools
import shlex

import numpy as np
import pytest

import adaptive
from adaptive.workflows.staffing import runs
from tests.support import cli, cli_json, scenario, write_votes

STEADY = {"seconds_log_sd_between": 0, "seconds_log_sd_within": 0}


def team(accuracy=1.0, **more):
    skill = {"model": "one-coin", "worker": accuracy}
    return {"size": 1, "wage": 10, "seconds_per_answer": 600, "skill": skill, **STEADY, **more}


def service(pools, *, count=150, **tasks):
    tasks = {"count": count, "arrival": "poisson", "per_hour": 20, "due_hours": 0.5, **tasks}
    return {"tasks": tasks, "estimator": "majority", "pools": pools}


def plan(table, **question):
    return adaptive.plan(scenario(table), **{"policies": ["fixed"], "jobs": 1, **question})


def on_time_with(servers):
    """A first-come queue with Poisson arrivals and ten minutes of service."""
    rng, met = np.random.default_rng(0), []
    for _ in range(50):
        free = [0.0] * servers
        for arrival in rng.exponential(3, 150).cumsum():
            heapq.heapreplace(free, done := max(free[0], arrival) + 10)
            met.append(done - arrival <= 30)
    return np.mean(met)


@pytest.mark.parametrize("start", [1, 40])
def test_the_team_is_the_least_that_a_plain_queue_needs(start):
    needed = next(n for n in itertools.count(1) if on_time_with(n) >= 0.7)
    found = plan(service({"all": team(size=start)}), accuracy=0.99, on_time=0.7)
    assert (found.sizes, found.fixed.overlap) == ({"all": needed}, 1)
    assert found.fixed.weekly_wages == needed * 10 * 168


def test_fixed_overlap_is_the_least_whose_majority_is_accurate_enough():
    # One or two votes are 80% right, and three 89.6%. 180 votes of 10 minutes are due in 2 hours.
    table = service({"all": team(0.8)}, count=60, arrival="at-once", due_hours=2.01)
    del table["tasks"]["per_hour"]
    found = plan(table, accuracy=0.85, on_time=1)
    assert (found.fixed.overlap, found.people) == (3, 15)


def test_each_shift_is_sized_for_its_own_load():
    pools = {"early": team(shifts=["00:00-12:00"]), "late": team(shifts=["12:00-24:00"])}
    table = service(pools, count=200, per_hour=9, profile=[1] * 12 + [8] * 12)
    found = plan(table, accuracy=0.9, on_time=0.9)
    # Their loads are a third of a person, and two and two thirds.
    assert found.sizes["early"] == 1
    assert found.sizes["late"] in (3, 4)


def test_the_figures_come_from_seeds_that_the_search_never_saw(monkeypatch):
    real = runs._run

    def lucky(job):
        run = real(job)
        return run._replace(on_time_share=1.0) if job.heading.seed < runs.MOST_SEARCH_RUNS else run

    monkeypatch.setattr(runs, "_run", lucky)
    found = plan(service({"all": team()}), accuracy=0.99, on_time=0.85)
    assert found.reachable
    assert found.fixed.people_added == found.people - 1
    assert on_time_with(found.people) >= 0.85


@pytest.mark.parametrize(
    ("pool", "reason"),
    [
        (team(shifts=["09:00-17:00"]), "No team is on shift for 112 hours"),
        (team(seconds_per_answer=2000), "The answers themselves take too long"),
        (team(0.5), "Accuracy stops at"),
    ],
)
def test_it_says_why_no_team_will_do(pool, reason):
    found = plan(service({"all": pool}, count=30, per_hour=2), accuracy=0.95)
    assert (found.reachable, found.people, found.sizes) == (False, None, None)
    assert reason in found.fixed.why_not


def test_the_command_gives_a_page_and_a_run_of_the_team(tmp_path):
    words = ("plan", "moderation", "--accuracy", 0.75, "--tasks", 40, "--jobs", 1)
    found = cli_json(*words, "--out", tmp_path / "staff.html")
    [auto] = found["staff"]
    assert (found["policy"], found["estimator"], found["target_on_time"]) == ("auto", "auto", 0.95)
    assert "What more people buy" in (tmp_path / "staff.html").read_text()
    fresh = range(runs.MOST_SEARCH_RUNS, runs.MOST_SEARCH_RUNS + runs.FRESH_RUNS)
    command = [*shlex.split(auto["command"])[1:], "--out", tmp_path / "run", "--overwrite"]
    again = [cli_json(*command, "--seed", seed)["accuracy"] for seed in fresh]
    assert np.mean(again) == pytest.approx(auto["accuracy"]["mean"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("moderation --budget 100", "--budget is for votes"),
        ("moderation --accuracy 0.9 --deadline 2h", "tasks.due_hours"),
        ("moderation --accuracy 0.9 --price 1", "--price is for votes"),
        ("moderation --accuracy 0.9 --certify --expert-price 1", "--certify is for votes"),
        ("moderation --accuracy 0.9 --truth votes.csv", "--truth is for vote files"),
        ("moderation --accuracy 0.9 --on-time 95", "give a share up to 1"),
        ("moderation --on-time 0.9", "--on-time goes with --accuracy"),
        ("moderation --accuracy 0.9 --set budget.money=500", "caps wages too"),
        ("moderation --accuracy 0.9 --policy atuo", "auto"),
        ("marketplace --accuracy 0.9 --on-time 0.9", "marketplace has none"),
        ("votes.csv --accuracy 0.9 --on-time 0.9", "needs a scenario"),
    ],
)
def test_what_means_nothing_is_refused(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_votes(tmp_path / "votes.csv", [("t", "w", "a")])
    result = cli("plan", *words.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_tasks_must_be_due():
    table = service({"all": team()}, count=10)
    del table["tasks"]["due_hours"]
    with pytest.raises(adaptive.InputError, match="no task is ever due"):
        plan(table, accuracy=0.9)
