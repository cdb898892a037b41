from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy.stats import kstest

from adaptive.supplies.draws import keys, pair_uniforms, stream
from adaptive.supplies.marketplace.settings import PoolSettings
from adaptive.supplies.marketplace.visits import visits
from tests.support import events_of, named, summary_of

FIXED = {"policy": "fixed", "tasks": {"count": 200}}


def test_waiting_time_matches_the_m_m_1_queue():
    """Poisson workers who take one task each, and leave if there is none, are the server."""
    pool = {"visits_per_hour": 100, "burstiness": 1, "answers_per_visit": 1, "answers_log_sd": 0}
    events = events_of(
        {
            "policy": "fixed",
            "tasks": {"count": 12_000, "arrival": "poisson", "per_hour": 50},
            "budget": {"votes_per_task": 1},
            "platform": {"page_size": 1},
            "pools": {"crowd": {**pool, "abandon_share": 0, "return_share": 0}},
        }
    )
    arrived = {event["task"]: event["time"] for event in named(events, "task_arrived")}
    waits = [page["time"] - arrived[page["tasks"][0]] for page in named(events, "page_assigned")]
    assert np.mean(waits) == pytest.approx(3600 / (100 - 50), rel=0.08)


def test_every_policy_meets_the_same_world():
    answers = [
        {
            (vote["task"], vote["worker"]): (vote["label"], vote["seconds"])
            for vote in named(events_of(FIXED, {"policy": p, "pools.crowd.size": 12}), "vote")
        }
        for p in ("fixed", "delta")
    ]
    shared = answers[0].keys() & answers[1].keys()
    assert len(shared) > 200
    assert all(answers[0][pair] == answers[1][pair] for pair in shared)


def test_pair_draws_are_uniform_and_unrelated():
    tasks, workers = keys(stream(0, "a"), 20_000), keys(stream(0, "b"), 2)
    draws = np.hstack([pair_uniforms(tasks, worker) for worker in workers])
    assert kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(draws.T) - np.eye(4)).max() < 0.03


def test_default_workers_look_like_real_ones():
    votes = named(events_of(FIXED, {"tasks.count": 5000, "platform.page_size": 5}), "vote")
    seconds = np.log([vote["seconds"] for vote in votes])
    assert np.exp(np.median(seconds)) == pytest.approx(20, rel=0.15)
    assert seconds.std() == pytest.approx(1.0, abs=0.1)
    loads = sorted(Counter(vote["worker"] for vote in votes).values(), reverse=True)
    assert sum(loads[: len(loads) // 10]) / len(votes) == pytest.approx(0.4, abs=0.07)


def test_arrivals_are_bursty_and_some_workers_return():
    first = list(islice(visits(PoolSettings(return_share=0), 0), 20_000))
    gaps = np.diff([visit.time for visit in first])
    assert (gaps.mean(), gaps.std() / gaps.mean()) == pytest.approx((60_000, 1.4), rel=0.04)
    seen = Counter(visit.worker for visit in islice(visits(PoolSettings(), 0), 30_000))
    assert np.mean([seen[worker] > 1 for worker in range(3000)]) == pytest.approx(0.3, abs=0.03)


def test_abandoned_pages_expire_and_are_done_by_others():
    events = events_of(FIXED, {"pools.crowd.abandon_share": 0.4})
    assert len(named(events, "assignment_expired")) > 100
    assert {event["votes"] for event in named(events, "task_labelled")} == {5}


def test_classes_prelabels_and_bursts_follow_their_settings():
    tasks = {"count": 4000, "classes": ["x", "y", "z"], "shares": [0.7, 0.2, 0.1]}
    tasks |= {"prelabel_accuracy": 0.6, "arrival": "bursts", "burst_size": 1000, "per_hour": 500}
    arrived = named(events_of({"tasks": tasks, "budget": {"money": 0}}), "task_arrived")
    assert np.mean([task["truth"] == "x" for task in arrived]) == pytest.approx(0.7, abs=0.03)
    assert np.mean([t["truth"] == t["prelabel"] for t in arrived]) == pytest.approx(0.6, abs=0.03)
    assert Counter(task["time"] for task in arrived) == dict.fromkeys([0, 7200, 14400, 21600], 1000)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, "finished"),
        ({"policy": "fixed(overlap=9)"}, "budget"),
        ({"budget.deadline_hours": 0.2}, "deadline"),
        ({"pools.crowd.visits_per_hour": 0}, "no_eligible_workers"),
        ({"pools.crowd.size": 2, "budget.max_tasks_per_worker": 10}, "no_eligible_workers"),
        ({"pools.crowd.abandon_share": 1, "tasks.count": 1}, "no_eligible_workers"),
    ],
)
def test_a_run_ends_with_its_reason_and_scores_every_task(changes, reason):
    summary = summary_of(FIXED, changes)
    assert summary["stop_reason"] == reason
    assert summary["scored_tasks"] == summary["tasks"] == changes.get("tasks.count", 200)


def test_tasks_that_never_arrived_are_neither_logged_nor_scored():
    whole = events_of("marketplace", {"policy": "fixed"})
    cut = events_of("marketplace", {"policy": "fixed", "budget.deadline_hours": 2})
    truth = {e["task"]: e["truth"] for e in named(whole, "task_arrived") if e["time"] <= 7200}
    assert 100 < len(truth) < 1000
    assert [event["task"] for event in named(cut, "task_arrived")] == [*truth]
    right = [event["label"] == truth[event["task"]] for event in named(cut, "task_labelled")]
    assert cut[-1]["tasks"] == cut[-1]["scored_tasks"] == len(right) == len(truth)
    assert cut[-1]["accuracy"] == pytest.approx(np.mean(right))


@pytest.mark.parametrize("source", ["marketplace", "halfspace"])
@pytest.mark.parametrize("hours", [1e-6, 0.5])
def test_a_run_may_end_before_most_tasks_have_arrived(source, hours):
    changes = {"tasks.arrival": "poisson", "tasks.per_hour": 100, "budget.deadline_hours": hours}
    summary = summary_of(source, changes)
    assert summary["stop_reason"] == "deadline"
    assert summary["tasks"] == pytest.approx(100 * hours, abs=0.01 + 50 * hours)
