"""Policies where there are models and experts as well as a crowd."""

import numpy as np
import pytest

from adaptive import InputError
from adaptive.data.terms import Pool, Terms
from adaptive.engine.campaign import Campaign
from adaptive.policies import POLICIES
from tests.support import events_of, named, summary_of

SMALL = {"tasks.count": 300}
LABELLING = [name for name in POLICIES if not name.startswith("pac-")]
MISLED_CROWD = {"worker": 0.7, "task": {"values": [1.0, 0.1], "shares": [0.6, 0.4]}}


def run(policy, **changes):
    events = events_of("assisted", {**SMALL, "policy": policy, **changes})
    answers = {e["task"]: e["probabilities"] for e in named(events, "model_answer")}
    return events, answers, events[-1]["spent_by_pool"]


@pytest.mark.parametrize("arrival", ["at-once", "poisson"])
@pytest.mark.parametrize("policy", LABELLING)
def test_every_policy_spends_its_budget_and_accounts_for_it(policy, arrival):
    events, _, _ = run(policy, **{"tasks.count": 100, "tasks.arrival": arrival})
    summary = events[-1]
    assert 0.9 * summary["budget"] <= summary["spent"] <= summary["budget"]
    assert sum(event.get("cost", 0) for event in events) == pytest.approx(summary["spent"])


@pytest.mark.parametrize("policy", ["lead", "entropy", "opt-kg", "static", "interleave"])
def test_a_policy_that_needs_votes_refuses_a_model(policy):
    with pytest.raises(InputError, match="'dear-model' is a model"):
        run(f"{policy}(pool=dear-model)")


def test_fixed_gives_a_models_own_labels():
    events, answers, spent = run("fixed(pool=cheap-model)")
    classes = events[0]["classes"]
    labels = {e["task"]: e["label"] for e in named(events, "task_labelled")}
    assert labels == {task: classes[np.argmax(row)] for task, row in answers.items()}
    assert (spent, events[-1]["stop_reason"]) == ({"cheap-model": 0.15}, "finished")


def test_threshold_sends_exactly_the_doubtful_tasks_to_experts():
    events, answers, spent = run("threshold(confidence=0.7)", **{"budget.money": 1000})
    sent = [vote["task"] for vote in named(events, "vote")]
    assert sorted(sent) == sorted(task for task, row in answers.items() if max(row) < 0.7)
    assert spent == pytest.approx({"dear-model": 3, "experts": 0.6 * len(sent)})


def test_threshold_without_a_level_spends_on_the_least_confident():
    events, answers, _ = run("threshold", **{"budget.money": 15})
    doubted = sorted(answers, key=lambda task: max(answers[task]))[:20]
    assert {vote["task"] for vote in named(events, "vote")} == set(doubted)


def test_threshold_takes_the_dearest_model_that_the_budget_covers():
    assert set(run("threshold", **{"budget.money": 2.9})[2]) == {"cheap-model", "experts"}
    assert set(run("threshold(model=cheap-model)")[2]) == {"cheap-model", "experts"}
    with pytest.raises(InputError, match="no model 'dear'"):
        run("threshold(model=dear)")


@pytest.mark.parametrize("policy", ["threshold", "interleave", "fixed(pool=m)"])
def test_a_models_answer_that_expired_is_asked_for_again(policy):
    terms = Terms(budget=10, pools=(Pool(), Pool(name="m", price=0.1, role="model")))
    campaign = Campaign(["a", "b"], terms, policy=policy)
    campaign.add_tasks(["t"])
    assert [task for task, _ in campaign.ask("m", 5, pool="m")] == ["t"]
    campaign.expire("t", "m")
    assert [task for task, _ in campaign.ask("m", 5, pool="m")] == ["t"]


def test_interleave_filters_the_models_label_and_gives_one_expert_what_is_kept():
    events, answers, spent = run("interleave(weighted=false)", **{"budget.votes_per_task": 0.8})
    votes = named(events, "vote")
    assert {(v["kind"], v["pool"]) for v in votes} == {
        ("filter", "crowd"),
        ("correct_label", "experts"),
    }
    tested = {vote["task"] for vote in votes}
    assert tested == set(sorted(answers, key=lambda task: max(answers[task]))[: len(tested)])
    corrected = [vote["task"] for vote in votes if vote["pool"] == "experts"]
    assert len(set(corrected)) == len(corrected)
    assert spent["dear-model"] == 3


@pytest.mark.parametrize("changes", [{}, {"pools.crowd.skill": MISLED_CROWD}])
def test_interleave_on_a_small_budget_beats_the_model_alone(changes):
    changes = {**changes, "tasks.count": 600, "budget.votes_per_task": 0.8}
    seeds = [{**changes, "seed": seed} for seed in range(5)]  # one alone varies by the margin
    alone, ours = (
        np.mean([summary_of("assisted", {**each, "policy": policy})["accuracy"] for each in seeds])
        for policy in ("model-only", "interleave")
    )
    assert ours > alone + 0.01


@pytest.mark.parametrize(
    ("policy", "asked"),
    [
        ("threshold", ["doubted", "sure"]),
        ("interleave(weighted=false)", ["doubted", "sure"]),
        ("interleave", ["doubted"]),  # the other is above the threshold so far
    ],
)
def test_a_given_model_orders_the_work_and_known_tasks_are_skipped(policy, asked):
    campaign = Campaign(["a", "b"], Terms(budget=100), policy=policy)
    campaign.add_tasks(tasks := ["sure", "known", "doubted"])
    model = {"task": tasks, "p_a": [0.9, 0.5, 0.4], "p_b": [0.1, 0.5, 0.6]}
    campaign.add_inputs(model=model, known={"known": "b"})
    assert [task for task, _ in campaign.ask("w", 10)] == asked
    assert campaign.labels().labels == ["a", "b", "b"]
