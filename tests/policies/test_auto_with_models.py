from collections import Counter

import pytest

from adaptive import Campaign, InputError, Pool, Terms
from tests.support import events_of, named, summary_of

SMALL = {"tasks.count": 400, "policy": "auto"}
POOLS = (Pool(), Pool(name="model", price=0.01, role="model"))


def test_the_mix_beats_the_crowd_alone_with_half_of_the_money():
    mix = summary_of("assisted", SMALL | {"budget.votes_per_task": 1})
    crowd = summary_of("assisted", SMALL | {"budget.votes_per_task": 2, "policy": "crowd-only"})
    assert mix["accuracy"] > crowd["accuracy"] + 0.02


def test_a_model_that_costs_as_much_as_an_expert_is_left_alone():
    changes = {"budget.votes_per_task": 1, "pools.dear-model.price": 0.6}
    assert "dear-model" not in summary_of("assisted", SMALL | changes)["spent_by_pool"]


def test_experts_get_the_tasks_that_the_rest_cannot_settle():
    events = events_of("assisted", SMALL | {"budget.votes_per_task": 4})
    gap = {event["task"]: event["true_delta"] for event in named(events, "task_arrived")}
    asked = Counter(vote["task"] for vote in named(events, "vote") if vote["pool"] == "experts")
    hard = {task for task in gap if gap[task] < 0.3}
    assert set(asked.values()) == {1}
    assert len(hard & set(asked)) / len(asked) > 2 * len(hard) / len(gap)
    decided = {e["task"] for e in named(events, "task_labelled") if e["source"] == "expert"}
    assert decided == set(asked)


def test_a_live_model_pool_is_paid_once_for_a_task_and_resumes(tmp_path):
    log = tmp_path / "events.jsonl"
    with Campaign(["x", "y"], Terms(budget=5, pools=POOLS), log=log) as campaign:
        campaign.add_tasks(["a", "b", "c"])
        assert campaign.ask(None, 9, pool="model") == [(task, "model") for task in "abc"]
        with pytest.raises(InputError, match="from 0 to 1"):
            campaign.tell([("a", "model", {"x": 70, "y": 30})])
        campaign.tell(
            [("a", "model", {"x": 0.1, "y": 0.9}), ("b", "model", "x"), ("b", "model", "y")]
        )
        campaign.expire("c", "model")
        before = list(campaign.labels())
    assert [(label, votes) for _, label, _, votes in before[:2]] == [("y", 0), ("x", 0)]
    with Campaign.resume(log) as campaign:
        assert (campaign.spent, list(campaign.labels())) == (0.02, before)
        assert campaign.ask(None, 9, pool="model") == [("c", "model")]
    assert b"policy_replaced" not in log.read_bytes()


def test_overlap_is_bought_first_so_that_a_good_model_can_earn_its_say():
    events = events_of("prelabelled", SMALL | {"budget.votes_per_task": 0.5})
    votes = Counter(vote["task"] for vote in named(events, "vote"))
    assert sum(count > 1 for count in votes.values()) >= 30
    assert events[-1]["models"][0]["accuracy"] == pytest.approx(0.9, abs=0.12)


def test_an_expert_is_offered_first_the_tasks_where_a_model_and_people_clash():
    tasks, pools = [f"t{n}" for n in range(60)], (Pool(), Pool(name="experts", role="expert"))
    said = {task: "xy"[n % 2] for n, task in enumerate(tasks)}
    with Campaign(["x", "y"], Terms(budget=200, pools=pools)) as campaign:
        clashing = {task: "xy"[said[task] == "x"] for task in tasks[:8]}
        campaign.add_tasks(tasks, prelabels=said | clashing)
        # The clashes have five votes in agreement, and so are surer than the rest with one.
        campaign.record(
            [(t, f"w{n}", said[t]) for t in tasks for n in range(5 if t in clashing else 1)]
        )
        assert {task for task, _ in campaign.ask(None, 8, pool="experts")} == set(clashing)
