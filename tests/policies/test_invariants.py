"""What must hold for every policy, on any scenario."""

import io
import json
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptive.data.terms import Terms
from adaptive.engine.campaign import Campaign
from adaptive.experiments.run import simulate
from adaptive.policies import POLICIES
from tests.support import events_of, log_bytes, named, scenario, summary_of, write_votes

LABELLING = [name for name in POLICIES if not name.startswith("pac-")]
every_policy = pytest.mark.parametrize("policy", LABELLING)
SMALL = {"tasks.count": 80}

pools = st.fixed_dictionaries(
    {
        "price": st.sampled_from([0.013, 0.05, 1.0]),
        "prices": st.sampled_from([{}, {"filter": 0.01}, {"correct_label": 0.3, "batch": 0.07}]),
        "size": st.sampled_from([None, 1, 4, 30]),
        "visits_per_hour": st.sampled_from([3, 30]),
        "abandon_share": st.sampled_from([0, 0.3]),
    }
)
worlds = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 1000),
        "tasks": st.fixed_dictionaries(
            {
                "count": st.integers(1, 60),
                "classes": st.integers(2, 5),
                "arrival": st.sampled_from(["at-once", "poisson", "bursts"]),
                "per_hour": st.just(30),
                "burst_size": st.just(7),
                "prelabel_accuracy": st.sampled_from([None, 0.8]),
            }
        ),
        "budget": st.fixed_dictionaries(
            {
                "votes_per_task": st.sampled_from([0, 0.4, 1, 2.5, 7]),
                "deadline_hours": st.sampled_from([None, None, 1]),
                "max_votes_per_task": st.sampled_from([None, 3]),
                "max_tasks_per_worker": st.sampled_from([None, 6]),
            }
        ),
        "platform": st.fixed_dictionaries(
            {"fee": st.sampled_from([0, 0.175]), "page_size": st.sampled_from([1, 10])}
        ),
        "pools": st.fixed_dictionaries({"crowd": pools}, optional={"experts": pools}),
    }
)


@every_policy
@given(world=worlds)
def test_money_caps_and_pairs(policy, world):
    events = events_of(world, {"policy": policy})
    votes, summary = named(events, "vote"), events[-1]
    assert (events[0]["event"], summary["event"]) == ("run_started", "run_finished")
    assert summary["spent"] <= summary["budget"]
    assert sum(event.get("cost", 0) for event in events) == pytest.approx(summary["spent"])
    assert len({(vote["task"], vote["worker"]) for vote in votes}) == len(votes) == summary["votes"]
    for key, cap in (("task", "max_votes_per_task"), ("worker", "max_tasks_per_worker")):
        most = max(Counter(vote[key] for vote in votes).values(), default=0)
        assert most <= (world["budget"][cap] or np.inf)
    arrived = len(named(events, "task_arrived"))
    assert len(named(events, "task_labelled")) == arrived
    assert arrived == world["tasks"]["count"] or summary["stop_reason"] == "deadline"
    times = [event["time"] for event in events]
    assert times == sorted(times)
    assert times[-1] <= 3600 * (world["budget"]["deadline_hours"] or np.inf)


@every_policy
def test_a_cap_of_three_holds_with_five_workers_at_once(policy):
    campaign = Campaign(["a", "b"], Terms(budget=100, max_votes_per_task=3), policy=policy)
    campaign.add_tasks(["only"])
    for turn in range(4):
        workers = [f"w{turn}-{n}" for n in range(5)]
        holders = [worker for worker in workers if campaign.ask(worker, 10, time=turn * 1e5)]
        campaign.tell([("only", worker, "ab"[n % 2]) for n, worker in enumerate(holders)])
    assert 1 <= campaign.spent <= 3


@cache
def whole_log(policy):
    return log_bytes("marketplace", {**SMALL, "policy": policy, "seed": 0})


@every_policy
def test_one_seed_gives_the_same_bytes_and_another_does_not(policy):
    changes = {**SMALL, "policy": policy}
    assert log_bytes("marketplace", {**changes, "seed": 0}) == whole_log(policy)
    first = named(map(json.loads, whole_log(policy).splitlines()), "vote")
    assert first != named(events_of("marketplace", {**changes, "seed": 1}), "vote")


@every_policy
def test_the_level_of_logging_changes_nothing(policy):
    changes = {**SMALL, "policy": policy, "seed": 0}
    brief = events_of("marketplace", changes, detailed=False)
    assert brief[-1] == json.loads(whole_log(policy).splitlines()[-1])
    assert summary_of("marketplace", changes).items() <= brief[-1].items()
    assert sum(event.get("cost", 0) for event in brief) == pytest.approx(brief[-1]["spent"])


@every_policy
def test_scrambling_the_truth_changes_no_decision(policy, tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=40)
    rows = [
        (task, worker, truth[task] if rng.random() < 0.6 else rng.integers(3))
        for task in range(40)
        for worker in range(9)
    ]
    votes = write_votes(tmp_path / "votes.csv", rows)
    logs = []
    for name, answers in (("real.csv", truth), ("scrambled.csv", rng.permutation(truth))):
        answers = write_votes(tmp_path / name, enumerate(answers), "task,truth")
        file = io.BytesIO()
        simulate(scenario(votes, {"policy": policy, "replay.truth": str(answers)}), file)
        logs.append([json.loads(line) for line in file.getvalue().splitlines()])
    assert logs[0][-1]["accuracy"] > logs[1][-1]["accuracy"] + 0.2
    scored = ("run_started", "task_arrived", "checkpoint", "run_finished")
    real, scrambled = ([event for event in log if event["event"] not in scored] for log in logs)
    assert real == scrambled
    assert named(real, "page_assigned")
