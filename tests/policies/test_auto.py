from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from adaptive.supplies.marketplace.world import Crowd, Tasks
from adaptive.theory.majority import lead_error, lead_votes
from adaptive.theory.value_of_votes import binary_accuracy, gain_per_vote, information
from tests.support import CROWDS, events_of, named, needs_crowds, scenario, summary_of, write_votes

REGULARS = {"size": 30, "skill": {"worker": {"values": [0.9, 0.5]}}}


@pytest.mark.parametrize("lead", [0, 1, 4])
def test_the_gain_is_that_of_raising_the_lead_by_one(lead):
    removed = lead_error(lead, 0.7) - lead_error(lead + 1, 0.7)
    bought = lead_votes(lead + 1, 0.7) - lead_votes(lead, 0.7)
    gain = gain_per_vote(np.array([lead * np.log(7 / 3)]), np.array([0.7]))
    assert gain == pytest.approx(removed / bought)
    assert binary_accuracy(information(np.array([0.7]), 2)) == pytest.approx(0.7)


def test_auto_is_the_default_and_removes_two_fifths_of_the_errors_of_fixed():
    runs = [
        summary_of("mixed-difficulty", {"budget.votes_per_task": 7, "seed": seed})
        for seed in range(4)
    ]
    assert {(run["policy"], run["estimator"]) for run in runs} == {("auto", "auto")}
    assert max(run["votes"] for run in runs) <= 7 * 2000
    majority_of_7 = binom.cdf(3, 7, [0.9, 0.75, 0.6]) @ [0.5, 0.3, 0.2]
    # It removes about half. The rest is room for chance: three standard errors.
    assert np.mean([run["loss"] for run in runs]) < 0.6 * majority_of_7


def test_a_target_confidence_stops_the_spending_and_is_met():
    changes = {"policy": "auto(confidence=0.95)", "budget.votes_per_task": 30, "tasks.count": 1000}
    summary = summary_of("prelabelled", changes)
    assert summary["stop_reason"] == "finished"
    assert summary["spent"] < summary["budget"] / 5
    assert summary["accuracy"] > 0.95


def test_tasks_that_never_resolve_are_given_up():
    skill = {"worker": 1.0, "task": {"values": [0.95, 0.5], "shares": [0.8, 0.2]}}
    world = {"tasks": {"count": 200}, "pools": {"crowd": {"skill": skill}}}
    summary = summary_of(world, {"policy": "auto(confidence=0.99)", "budget.votes_per_task": 200})
    assert summary["stop_reason"] == "finished"
    assert summary["votes"] < 200 * 25


def test_bad_workers_stop_being_paid():
    def bad_shares(seed):
        world = {"seed": seed, "tasks": {"count": 600}, "pools": {"crowd": REGULARS}}
        setup = scenario(world)
        crowd = Crowd(setup.pools[0], Tasks(setup.tasks, seed), seed)
        bad = {f"crowd-{n}" for n in range(30) if crowd.worker(n).traits[0] == 0.5}
        voters = [vote["worker"] in bad for vote in named(events_of(world), "vote")]
        return np.mean(voters[:600]), np.mean(voters[-600:])

    first, last = np.mean([bad_shares(seed) for seed in range(10)], axis=0)
    assert first > 0.3
    assert last < first / 3


def test_experts_are_hired_only_when_worth_their_price():
    def expert_share(price):
        pools = {
            "crowd": {"skill": {"worker": 0.65}},
            "experts": {"price": price, "skill": {"worker": 0.99}},
        }
        summary = summary_of({"tasks": {"count": 300}, "pools": pools})
        return summary["spent_by_pool"].get("experts", 0) / summary["spent"]

    assert expert_share(3) > 0.5
    assert expert_share(200) == 0


def test_a_pool_that_never_comes_does_not_hold_up_the_job():
    pools = {"crowd": {"skill": {"worker": 0.65}}, "experts": {"price": 1.1, "visits_per_hour": 0}}
    summary = summary_of({"tasks": {"count": 100}, "pools": pools})
    assert summary["spent"] == summary["budget"]


def test_choosing_workers_finds_the_good_ones_and_is_named(tmp_path):
    rng = np.random.default_rng(0)
    accuracy = [0.95] * 3 + [0.55] * 9
    rows = [
        (t, w, (t + (rng.random() > q)) % 2) for t in range(400) for w, q in enumerate(accuracy)
    ]
    path = write_votes(tmp_path / "v.csv", rows)
    shares = {}
    for choose in (False, True):
        events = events_of(path, {"budget.votes_per_task": 3, "replay.choose_workers": choose})
        assert events[-1]["choose_workers"] is choose
        shares[choose] = np.mean([int(v["worker"]) < 3 for v in named(events, "vote")])
    assert shares[False] == pytest.approx(0.25, abs=0.05)
    assert shares[True] > 0.5


@pytest.mark.parametrize("policy", ["fixed", "delta", "interleave", "lead", "auto"])
def test_gold_costs_money_and_bans_those_who_fail(policy):
    pool = {**REGULARS, "prices": {"gold": 0.5}}
    world = {"tasks": {"count": 200}, "pools": {"crowd": pool}, "gold": {"ban_below": 0.7}}
    events = events_of(world, {"policy": policy})
    summary, banned = events[-1], {e["worker"]: e["time"] for e in named(events, "worker_banned")}
    assert summary["spent_by_kind"]["gold"] == summary["votes_by_kind"]["gold"] / 2
    assert sum(e.get("cost", 0) for e in events) == summary["spent"] <= summary["budget"]
    assert len(banned) == summary["workers_banned"] > 5
    assert all(e["time"] <= banned.get(e["worker"], np.inf) for e in named(events, "page_assigned"))
    assert max(Counter((v["task"], v["worker"]) for v in named(events, "vote")).values()) == 1


@needs_crowds
def test_gold_in_a_replay_is_recorded_votes_on_unscored_tasks():
    changes = {"replay.truth": str(CROWDS / "bluebird/truth.csv"), "gold.questions": 8}
    events = events_of(CROWDS / "bluebird/label.csv", {**changes, "policy": "dynamic-overlap"})
    recorded = set((CROWDS / "bluebird/label.csv").read_text().split())
    gold = [vote for vote in named(events, "vote") if vote["kind"] == "gold"]
    assert len(gold) > 100
    assert all(f"{v['task'][5:]},{v['worker']},{v['label']}" in recorded for v in gold)
    assert events[-1]["scored_tasks"] == 100
