"""The stages of `interleave`: what each does, what it may cost, and their published forms."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from adaptive.data.terms import Pool, Terms
from adaptive.engine.campaign import Campaign
from adaptive.engine.planner import make_parts
from adaptive.supplies.rounds import RoundBuyer
from tests.support import events_of, named, summary_of

SMALL = {"tasks.count": 300}


def decisions(events):
    """For each task, its actions and reasons in order."""
    paths = defaultdict(list)
    for event in named(events, "decided"):
        for task in event["tasks"]:
            paths[task].append((event["action"], event["reason"]))
    return paths


@pytest.mark.parametrize("policy", ["delta", "interleave"])
def test_weights_beat_counts_where_workers_differ(policy):
    skill = {"worker": {"values": [0.95, 0.5], "shares": [0.4, 0.6]}}
    world = {"pools": {"crowd": {"skill": skill, "size": 30, "visits_per_hour": 200}}}
    changes = {"tasks.count": 500, "budget.votes_per_task": 4}
    weighed, counted = (
        summary_of(world, {**changes, "policy": text})["accuracy"]
        for text in (policy, f"{policy}(estimator=majority)")
    )
    assert weighed > counted + 0.05


@pytest.mark.parametrize("votes", [1.5, 2.5, 5])
def test_every_task_that_filter_keeps_gets_a_correction(votes):
    changes = {**SMALL, "policy": "interleave", "budget.votes_per_task": votes}
    events = events_of("marketplace", changes)
    reason = ("correct_label", "kept by FILTER")
    kept = {task for task, path in decisions(events).items() if reason in path}
    corrected = {vote["task"] for vote in named(events, "vote") if vote["kind"] == "correct_label"}
    assert len(kept) > 10
    assert kept <= corrected
    assert events[-1]["spent"] > 0.99 * events[-1]["budget"]


def test_all_three_queries_are_bought_where_blocks_are_denoised():
    changes = {"tasks.count": 256, "policy": "interleave(estimator=usvt)"}
    events = events_of("spammer-hammer", changes)
    blocks = named(events, "block_closed")
    assert sum(block["delta"] is not None for block in blocks) > len(blocks) / 2
    votes = events[-1]["votes_by_kind"]
    assert votes["batch"] > 256 * 32
    assert min(votes["filter"], votes["correct_label"]) > 0.03 * events[-1]["votes"]
    counted = summary_of("spammer-hammer", {**changes, "policy": "fixed"})
    assert events[-1]["accuracy"] > counted["accuracy"] + 0.03


def test_counted_filter_and_panels_follow_the_published_rules():
    policy = "interleave(weighted=false, lead=1, filter_queries=5, panel=3, expert_pool=experts)"
    changes = {"tasks.count": 150, "tasks.classes": 2, "tasks.shares": None, "policy": policy}
    events = events_of("marketplace", changes | {"budget.votes_per_task": 12})
    first, hypothesis, walk, panel = {}, {}, defaultdict(list), defaultdict(list)
    for event in events:
        if event["event"] == "vote":
            task = event["task"]
            if event["kind"] == "correct_label":
                panel[task].append(event["label"])
            elif event["kind"] == "filter" and task not in first:
                walk[task].append(event["label"])
        elif event["event"] == "decided" and event["action"] == "filter":
            hypothesis = dict(zip(event["tasks"], event["labels"], strict=True)) | hypothesis
        elif event["event"] == "decided" and event["reason"].endswith("FILTER"):
            first = dict.fromkeys(event["tasks"], event["reason"] == "passed FILTER") | first
    assert len(first) > 130
    assert len(panel) > 5
    for task, passed in first.items():
        ahead = np.cumsum([1 if label == hypothesis[task] else -1 for label in walk[task]])
        assert len(ahead) <= 5
        assert ahead[:-1].max(initial=0) <= 0
        assert passed == (ahead[-1] > 0)
    labels = {event["task"]: event["label"] for event in named(events, "task_labelled")}
    for task, votes in panel.items():
        ((label, count),) = Counter(votes).most_common(1)
        assert len(votes) <= 3
        assert count < 2 or labels[task] == label


@pytest.mark.parametrize(
    ("setting", "kind"), [("filter_queries=0", "filter"), ("panel=0", "correct_label")]
)
def test_a_stage_can_be_switched_off(setting, kind):
    summary = summary_of("marketplace", {"tasks.count": 100, "policy": f"interleave({setting})"})
    assert set(summary["votes_by_kind"]) == {"batch", "filter", "correct_label"} - {kind}


def test_set_limits_hold_for_weighted_queries():
    policy = "interleave(filter_queries=2, panel=3)"
    bought, most = Counter(), Counter()
    for event in events_of("mixed-difficulty", {**SMALL, "policy": policy}):
        if event["event"] == "decided":
            for task in event["tasks"]:
                bought[task] = 0
        elif event["event"] == "vote":
            bought[event["task"]] += 1
            most[event["kind"]] = max(most[event["kind"]], bought[event["task"]])
    assert (most["filter"], most["correct_label"]) == (2, 3)


def test_experts_get_the_corrections_that_they_are_worth():
    def share(price):
        changes = {**SMALL, "policy": "interleave", "pools.experts.price": price}
        votes = named(events_of("marketplace", changes), "vote")
        return np.mean([v["pool"] == "experts" for v in votes if v["kind"] == "correct_label"])

    assert share(0.06) > 0.9
    assert share(5) < 0.02


def test_no_task_waits_for_experts_who_never_come():
    pools = (Pool(), Pool(name="experts", price=1.1, role="expert"))
    campaign = Campaign(["a", "b"], Terms(budget=60, pools=pools), policy="interleave")
    campaign.add_tasks([f"t{number}" for number in range(10)])
    rng = np.random.default_rng(0)
    for visit in range(200):
        page = campaign.ask(worker := f"w{visit}", 5, time=600 * visit)
        campaign.tell([(task, worker, "ab"[int(rng.random() < 0.4)]) for task, _ in page])
    assert campaign.spent == 60


@pytest.mark.parametrize("policy", ["delta", "interleave"])
def test_a_round_keeps_nothing_back_for_later_rounds(policy):
    campaign = Campaign(["a", "b"], Terms(budget=1))
    campaign.add_tasks(tasks := [f"t{number}" for number in range(100)])
    rng = np.random.default_rng(0)
    campaign.record([(t, f"w{n}", "ab"[int(rng.random() < 0.3)]) for t in tasks for n in range(3)])
    buyer = RoundBuyer(campaign.engine.table, Terms(budget=60), make_parts(policy, None), 0)
    assert len(buyer.choose(60).votes) == 60
