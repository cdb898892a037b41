from collections import Counter

import pytest

from adaptive.data.terms import Terms
from adaptive.engine.campaign import Campaign
from adaptive.theory.majority import lead_error, lead_votes
from tests.support import events_of, named, summary_of

ALIKE = {"pools": {"crowd": {"skill": {"worker": 0.75}, "visits_per_hour": 500}}}


def within_noise(rate, count):
    return pytest.approx(rate, abs=3.5 * (rate * (1 - rate) / count) ** 0.5)


@pytest.mark.parametrize(
    ("source", "policy", "votes", "error"),
    [
        ("mixed-difficulty", "fixed", 5, 0.09882),
        ("mixed-difficulty", "static", 15, 0.04783),
        ("prelabelled", "fixed", 5, 0.05792),
        ("prelabelled", "fixed", 9, 0.01958),
    ],
)
def test_simulated_majority_matches_the_exact_error(source, policy, votes, error):
    changes = {"policy": policy, "budget.votes_per_task": votes, "platform.page_size": 100}
    summary = summary_of(source, {**changes, "tasks.count": 10_000})
    assert summary["votes"] == 10_000 * votes
    assert 1 - summary["accuracy"] == within_noise(error, 10_000)


def test_delta_at_a_set_threshold_is_the_gamblers_ruin():
    policy = "delta(threshold=3, block_workers=1, estimator=usvt)"
    changes = {"policy": policy, "tasks.count": 5000, "budget.votes_per_task": 20}
    summary = summary_of(ALIKE, changes)
    assert summary["stop_reason"] == "finished"
    assert 1 - summary["accuracy"] == within_noise(lead_error(3, 0.75), 5000)
    assert summary["votes"] / 5000 == pytest.approx(lead_votes(3, 0.75), rel=0.03)


def test_delta_spends_its_budget_on_the_small_gaps():
    events = events_of("mixed-difficulty", {"policy": "delta", "tasks.count": 600})
    gap = {event["task"]: event["true_delta"] for event in named(events, "task_arrived")}
    votes, tasks = Counter(gap[v["task"]] for v in named(events, "vote")), Counter(gap.values())
    assert votes[0.2] / tasks[0.2] > 1.7 * votes[0.8] / tasks[0.8]
    assert events[-1]["spent"] == events[-1]["budget"]


@pytest.mark.parametrize("policy", ["delta", "interleave"])
def test_spending_keeps_pace_with_arrivals(policy):
    arrived = spent = 0
    for event in events_of("marketplace", {"policy": policy, "tasks.count": 300}):
        arrived += event["event"] == "task_arrived"
        spent += event.get("cost", 0)
        assert spent <= arrived * 7 * 0.06 + 1e-6
    assert spent > 0.97 * 300 * 7 * 0.06


def test_a_fractional_budget_is_spread_evenly():
    events = events_of(ALIKE, {"policy": "fixed", "tasks.count": 100, "budget.votes_per_task": 2.3})
    assert Counter(event["votes"] for event in named(events, "task_labelled")) == {2: 70, 3: 30}


def test_static_fills_square_blocks_with_fresh_workers():
    events = events_of("spammer-hammer", {"policy": "static", "tasks.count": 64})
    blocks = [(b["tasks"], b["workers"], b["votes"]) for b in named(events, "block_closed")]
    assert blocks == [(32, 32, 1024)] * 4
    assert set(Counter(vote["worker"] for vote in named(events, "vote")).values()) == {32}


@pytest.mark.parametrize("name", ["static", "delta", "interleave"])
def test_blocks_are_as_full_as_p_obs_says(name):
    policy = f"{name}(p_obs=0.25, block_workers=32)"
    changes = {"policy": policy, "tasks.count": 128, "budget.votes_per_task": 16}
    blocks = named(events_of("spammer-hammer", changes), "block_closed")
    # A task or a worker without a vote is not counted, which makes small blocks look fuller.
    blocks = [block for block in blocks if min(block["tasks"], block["workers"]) >= 16]
    cells = sum(block["tasks"] * block["workers"] for block in blocks)
    assert cells > 3000
    # A worker who leaves in mid-column is relieved by another, which widens the block a little.
    assert 0.21 < sum(block["votes"] for block in blocks) / cells < 0.27


def test_sparse_blocks_spend_the_budget_in_a_pool_with_fewer_workers_than_seats():
    changes = {"policy": "static(p_obs=0.25)", "tasks.count": 64, "budget.votes_per_task": 8}
    summary = summary_of("spammer-hammer", changes | {"pools.crowd.size": 20})
    assert summary["votes"] >= 0.9 * 64 * 8


def test_a_worker_batch_that_never_fills_does_not_stall_its_tasks():
    policy = "delta(threshold=1, block_workers=5, patience_minutes=1)"
    campaign = Campaign(["a", "b"], Terms(budget=100), policy=policy)
    campaign.add_tasks(["x", "y"])
    campaign.tell([(task, "w", "a") for task, _ in campaign.ask("w", 10)])
    assert campaign.ask("w", 10, time=30) == []
    assert not campaign.satisfied
    assert campaign.ask("w", 10, time=200) == []
    assert campaign.satisfied


def test_all_four_stages_of_interleave_work_on_marketplace():
    events = events_of("marketplace", {"policy": "interleave", "tasks.count": 1000})
    actions = Counter(event["action"] for event in named(events, "decided") for _ in event["tasks"])
    assert min(actions[action] for action in ("batch", "filter", "correct_label")) > 50
    bought = {(vote["kind"], vote["pool"], vote["cost"]) for vote in named(events, "vote")}
    assert bought == {
        ("batch", "crowd", 0.06),
        ("filter", "crowd", 0.048),
        ("correct_label", "crowd", 0.06),
        ("correct_label", "experts", 0.3),
    }


def test_interleave_starts_from_prelabels_and_beats_five_votes_with_three():
    summary = summary_of("prelabelled", {"policy": "interleave"})
    assert "batch" not in summary["votes_by_kind"]
    assert 1 - summary["accuracy"] < 0.05792 * 0.6
