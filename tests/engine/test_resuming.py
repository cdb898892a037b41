"""A resumed job goes on as if it had never stopped, however its calls were grouped."""

import json

import numpy as np
import pytest

from adaptive import Campaign, Gold, InputError, Policy, Pool, Terms
from tests.support import named

POOLS = (Pool(), Pool(name="llm", price=0.1, role="model"))
GOLD = dict.fromkeys(["g0", "g1", "g2"], "yes")


def job(log, policy="fixed(overlap=3)"):
    terms = Terms(budget=50, pools=POOLS, gold=Gold(first=1, ban_below=0.5))
    campaign = Campaign(["no", "yes"], terms, policy=policy, log=log)
    campaign.add_tasks(["a", "b", "c"])
    return campaign


def lines(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def resumed(campaign, log):
    campaign.close()
    return Campaign.resume(log)


@pytest.mark.parametrize("together", [False, True])
def test_a_ban_stays_though_a_right_answer_follows_at_once(together, tmp_path):
    campaign = job(log := tmp_path / "events.jsonl")
    campaign.add_gold(GOLD)
    replies = [("g0", "ann", "no"), ("g1", "ann", "yes")]
    for batch in [replies] if together else [replies[:1], replies[1:]]:
        campaign.tell(batch, unasked=True)
    assert [ban["reason"] for ban in named(lines(log), "worker_banned")] == [
        "0 of 1 gold answers right"
    ]
    with resumed(campaign, log) as campaign:
        assert campaign.ask("ann", 3) == []
        assert campaign.ask("bo", 3)


def no_gold(campaign):
    campaign.add_gold({})


def a_models_answer_under_a_second_name(campaign):
    votes = [("a", "v1", "no"), ("a", "v2", "no"), ("b", "v3", "no")]
    campaign.tell(votes, pool="llm", unasked=True)


def a_models_answer_that_was_given_before(campaign):
    campaign.add_inputs(model={"llm": dict.fromkeys("abc", "no")})
    campaign.tell([("a", "llm", "no")], unasked=True)


def a_models_recorded_vote(campaign):
    campaign.record([("a", "llm", "no")], pool="llm")


def a_refused_batch(campaign):
    first, *_ = campaign.ask("ann", 3)
    with pytest.raises(InputError, match="not assigned"):
        campaign.tell([(first.task, "ann", "no"), ("a", "zed", "no")])


@pytest.mark.parametrize(
    "call",
    [
        no_gold,
        a_models_answer_under_a_second_name,
        a_models_answer_that_was_given_before,
        a_models_recorded_vote,
        a_refused_batch,
    ],
)
def test_a_call_changes_no_more_than_its_lines_say(call, tmp_path):
    logs = tmp_path / "whole.jsonl", tmp_path / "resumed.jsonl"
    for log in logs:
        campaign = job(log)
        call(campaign)
        campaign.ask("bo", 2)
        if log is logs[1]:
            campaign = resumed(campaign, log)
        campaign.add_gold(GOLD)
        for worker in ("bo", "cy"):
            campaign.ask(worker, 2)
        campaign.finish()
    assert lines(logs[1]) == lines(logs[0])


def test_a_recorded_vote_is_a_vote_even_from_a_model(tmp_path):
    campaign = job(log := tmp_path / "events.jsonl", "fixed(pool=llm)")
    campaign.add_gold(GOLD)
    assert campaign.ask(None, 1, pool="llm") == [("a", "model")]
    campaign.record([("a", "llm", "no"), ("b", "llm", "no"), ("g0", "llm", "yes")])
    assert campaign.in_flight == 0
    campaign.amend("b", "llm", "yes")
    assert sorted(task for task, _ in campaign.ask(None, 3, pool="llm")) == ["a", "b", "c"]
    with resumed(campaign, log) as campaign:
        assert campaign.votes() == [("a", "llm", "no"), ("b", "llm", "yes"), ("g0", "llm", "yes")]
        assert (campaign.in_flight, campaign.spent) == (3, 0)
        assert not campaign.labels().models


def test_too_many_tasks_leave_the_job_usable(tmp_path, monkeypatch):
    monkeypatch.setattr("adaptive.engine.engine.MAX_TASKS", 4)
    with job(tmp_path / "events.jsonl") as campaign:
        with pytest.raises(InputError, match="at most 4 tasks"):
            campaign.add_tasks(["d", "e"])
        campaign.add_tasks(["d"])
        assert campaign.labels().tasks == ["a", "b", "c", "d"]


def test_after_a_top_up_a_policy_hears_only_of_its_own_votes():
    heard = []

    class Listener(Policy):
        def observe(self, news):
            assert news.answered is news.answered  # so a loop may read it again and again
            heard.append((news.answered, news.changed))

        def fill(self, page):
            page.add(0)

    campaign = job(None, Listener())
    campaign.ask("ann")
    campaign.ask("bo")
    campaign.top_up(1)
    campaign.ask("cy")
    campaign.tell([("a", worker, "yes") for worker in ("ann", "bo", "cy")])
    campaign.ask("di")
    assert heard[-1] == ([(0, 2, 1)], [0, 0])


def test_a_very_long_call_is_logged_whole(tmp_path):
    tasks = [f'],[",\n  {number}é\0' for number in range(9000)]
    guesses = dict.fromkeys(tasks[8100:8200:3], "yes")
    features = np.arange(9000.0)[:, None]
    campaign = job(log := tmp_path / "events.jsonl")
    campaign.add_tasks(tasks, prelabels=guesses, features=features)
    ((held, _),) = campaign.ask("ann")
    votes = [(task, f"w{number % 7}", "no") for number, task in enumerate(tasks)]
    votes.insert(8500, (held, "ann", "yes"))
    campaign.tell(votes, unasked=True)
    events = lines(log)
    assert [(e["task"], e.get("prelabel"), e["features"]) for e in events[6:9006]] == [
        (task, guesses.get(task), [number]) for number, task in enumerate(tasks)
    ]
    assert [
        (e["task"], e["worker"], e["label"], "unasked" in e) for e in named(events, "vote")
    ] == [(*vote, vote[1] != "ann") for vote in votes]
    campaign.close()
