"""A campaign with several questions, tags and scales."""

import json

import numpy as np
import pandas as pd
import pytest

from adaptive import Campaign, Gold, InputError, Pool, Terms, read_log
from tests.support import named

RUBRIC = {"topic": ["news", "sport"], "fluency": list("12345"), "faults": ["false", "rude"]}
QUESTIONS = ["topic", "fluency", "false", "rude"]
POOLS = (Pool(), Pool(name="dr", role="expert", price=4), Pool(name="llm", role="model", price=0.1))
WHOLE = {"topic": "news", "fluency": "4", "faults": ["rude"]}


def start(log=None, policy="fixed(overlap=3)", tasks="abc", **terms):
    terms = Terms(**{"budget": 60, "pools": POOLS} | terms)
    campaign = Campaign(RUBRIC, terms, ordered=["fluency"], tags=["faults"], policy=policy, log=log)
    campaign.add_tasks(list(tasks))
    return campaign


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def by_name(labels):
    return {(task, question): label for task, question, label, *_ in labels}


def work(campaign, workers):
    for worker in workers:
        rng = np.random.default_rng(worker)
        for task, _ in campaign.ask(limit=3, pool="llm"):
            campaign.tell([(task, "llm", {"fluency": rng.uniform(1, 5), "faults": []})])
        for task, _ in campaign.ask(f"w{worker}", 3, time=worker):
            answer = {
                "topic": rng.choice(["news", "news", "sport", None]),
                "fluency": int(rng.integers(2, 5)),
                "faults": ["rude"] * int(rng.integers(2)),
            }
            campaign.tell([(task, f"w{worker}", answer)], seconds=[6])


def test_a_purchase_has_one_price_and_answers_every_question(tmp_path):
    with start(log := tmp_path / "events.jsonl", tasks="a") as campaign:
        for worker, answer in {"ann": WHOLE, "bo": WHOLE, "cy": {"fluency": 4}}.items():
            campaign.ask(worker)
            campaign.tell([("a", worker, answer)], seconds=[8])
        assert campaign.spent == 3
        assert [vote.label for vote in campaign.votes()] == [WHOLE, WHOLE, {"fluency": "4"}]
        frame = campaign.finish().to_frame()
    assert frame["question"].tolist() == QUESTIONS
    assert frame["label"].tolist() == ["news", "4", "no", "yes"]
    assert frame["votes"].tolist() == [2, 3, 2, 2]
    assert frame["score"].notna().tolist() == [False, True, False, False]
    events = lines(log)
    assert [(vote["cost"], vote["label"]) for vote in named(events, "vote")][1:] == [
        (1, ["news", "4", "no", "yes"]),
        (1, [None, "4", None, None]),
    ]
    (final,), summary = named(events, "task_labelled"), events[-1]
    assert (final["votes"], final["answers"]) == (3, [2, 3, 2, 2])
    assert (summary["tasks"], summary["votes"], summary["cost_per_task"]) == (1, 3, 3)
    assert [own["votes"] for own in summary["by_question"].values()] == [2, 3, 2, 2]
    frames = read_log(log)
    votes = frames["vote"]
    assert votes["question"].tolist() == [*QUESTIONS, *QUESTIONS, "fluency"]
    assert (votes["cost"].sum(), votes["seconds"].sum()) == (3, 24)
    assert frames["task_labelled"]["label"].tolist() == frame["label"].tolist()


CALLS = {
    "record": lambda c: c.record([("a", "old", {"faults": []}), ("b", "old", {"rude": "yes"})]),
    "amend": lambda c: c.amend(*c.votes()[0][:2], {"topic": "sport"}),
    "delete": lambda c: c.amend(*c.votes()[1][:2], None),
    "gold": lambda c: c.add_gold({"g": WHOLE, "h": {"topic": "news"}}),
    "prelabels": lambda c: c.add_tasks(["y", "z"], prelabels={"z": {"fluency": "2"}}),
    "class": lambda c: c.add_class("art", question="topic"),
    "expert": lambda c: c.tell([("a", "doc", {"fluency": 1})], unasked=True, pool="dr"),
    "model": lambda c: c.tell(
        [
            ("e", "llm", {"fluency": 3.25, "faults": {"rude": 0.9}}),
            ("b", "new", WHOLE),
            ("f", "llm", {"topic": {"news": 0.3, "sport": 0.7}}),
        ],
        unasked=True,
    ),
    "inputs": lambda c: c.add_inputs(
        model={"net": pd.DataFrame({"task": ["a"], "question": "fluency", "label": 2.5})},
        known=pd.DataFrame({"task": ["b"], "question": "topic", "label": "sport"}),
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_job_goes_on_after_a_crash_as_it_would_have(call, tmp_path):
    logs, ends = (tmp_path / "whole.jsonl", tmp_path / "resumed.jsonl"), []
    for log in logs:
        campaign = start(log, "auto", "abcdef", budget=24)
        work(campaign, [0])
        campaign.tell([("a", "ann", WHOLE), ("b", "ann", {"rude": "no"})], unasked=True)
        CALLS[call](campaign)
        work(campaign, [1, 2])
        if log == logs[1]:
            campaign.close()
            campaign = Campaign.resume(log)
        work(campaign, range(3, 7))
        ends.append((campaign.votes(), campaign.spent, list(campaign.finish())))
    assert ends[0] == ends[1]
    assert len(ends[0][0]) > 6
    assert logs[0].read_bytes() == logs[1].read_bytes()
    assert list(Campaign.resume(logs[0]).labels()) == ends[0][2]
    costs = [frame["cost"].sum() for frame in read_log(logs[0]).values() if "cost" in frame]
    assert sum(costs) == pytest.approx(ends[0][1])


def test_an_amendment_replaces_the_whole_answer():
    campaign = start(tasks="a")
    campaign.tell([("a", "doc", {"topic": "news"})], unasked=True, pool="dr")
    campaign.record([("a", worker, WHOLE) for worker in ("ann", "bo", "cy")])
    campaign.amend("a", "doc", {"faults": ["false"]})
    assert campaign.votes()[0] == ("a", "doc", {"faults": ["false"]})
    labels = campaign.labels()
    assert labels.votes.tolist() == [3, 3, 4, 4]
    assert labels.labels[2:] == ["yes", "no"]  # an expert's word, though first skipped
    campaign.amend("a", "doc", None)
    assert (len(campaign.votes()), campaign.labels().labels[2:]) == (3, ["no", "yes"])


def test_a_models_answer_is_logged_by_question(tmp_path):
    with start(log := tmp_path / "events.jsonl") as campaign:
        campaign.tell([("a", "llm", {"fluency": 3.25, "faults": {"rude": 0.75}})], unasked=True)
    (answer,) = named(lines(log), "model_answer")
    topic, fluency, false, rude = answer["probabilities"]
    assert (topic, fluency, rude) == (None, [0, 0, 0.75, 0.25, 0], [0.25, 0.75])
    assert false[0] > 0.5


def test_inputs_that_are_given_again_are_not_logged_again(tmp_path):
    with start(log := tmp_path / "events.jsonl") as campaign:
        CALLS["inputs"](campaign)
        content = log.read_bytes()
        CALLS["inputs"](campaign)
        assert log.read_bytes() == content
        assert by_name(campaign.labels())["b", "topic"] == "sport"


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ({}, ["news", "no", "no"]),
        ({"rude": 50}, ["news", "no", "yes"]),
        ({"yes": 50}, ["news", "yes", "yes"]),
        ({"yes": 50, "false": {"yes": 1}, "topic": {"sport": 50}}, ["sport", "no", "yes"]),
    ],
)
def test_a_miss_can_cost_more_in_one_question(costs, expected):
    campaign = start(tasks="a", miss_cost=costs)
    campaign.record([("a", worker, {"topic": "news", "faults": []}) for worker in ("ann", "bo")])
    campaign.record([("a", "cy", {"topic": "sport", "faults": ["false", "rude"]})])
    labels = by_name(campaign.labels())
    assert [labels["a", question] for question in ("topic", "false", "rude")] == expected


@pytest.mark.parametrize(
    ("answer", "banned"),
    [
        (WHOLE, False),
        (WHOLE | {"fluency": "5"}, False),
        (WHOLE | {"fluency": "2"}, True),
        (WHOLE | {"faults": []}, True),
        ({"topic": "news"}, True),
    ],
)
def test_gold_forgives_a_near_miss_but_not_ticking_nothing(answer, banned):
    campaign = start(gold=Gold(first=2, ban_below=0.7))
    campaign.add_gold({"g": WHOLE, "h": WHOLE})
    campaign.tell([(task, "ann", answer) for task, _ in campaign.ask("ann", 2)])
    assert [vote.label for vote in campaign.votes()] == [answer] * 2
    assert (not campaign.ask("ann")) is banned


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("news", "must map one or more questions"),
        ({}, "must map one or more questions"),
        ({"topics": "news"}, "Unknown question 'topics'.*topic"),
        ({"fluency": 6}, "Unknown label 6 for 'fluency'"),
        ({"fluency": 3.5}, "Unknown label 3.5 for 'fluency'"),
        ({"faults": "rude"}, "in a list"),
        ({"faults": ["rood"]}, "Unknown tag 'rood'"),
        ({"faults": [], "rude": "yes"}, "answered twice"),
    ],
)
def test_a_wrong_answer_is_refused_whole(answer, message):
    campaign = start()
    with pytest.raises(InputError, match=message):
        campaign.tell([("a", "ann", WHOLE), ("b", "ann", answer)], unasked=True)
    assert (campaign.votes(), campaign.spent) == ([], 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.tell([("a", "llm", {"fluency": 5.5})], unasked=True), "from 1 to 5"),
        (lambda c: c.add_class("art"), "question="),
        (lambda c: c.add_class("6", question="fluency"), "fixed classes"),
        (lambda c: start(miss_cost={"topics": {"news": 2}}), "no question"),
        (lambda c: start(miss_cost={"topic": {"yes": 2}}), "no class"),
        (lambda c: Campaign(RUBRIC, Terms(budget=1), ordered=["fluent"]), "fluency"),
        (lambda c: Campaign(RUBRIC, Terms(budget=1), ordered=["faults"], tags=["faults"]), "both"),
        (lambda c: Campaign(["1", "1.0"], Terms(budget=1), ordered=True), "all differ"),
        (lambda c: Campaign(["a", "b"], Terms(budget=1), tags=["a"]), "must map"),
    ],
)
def test_other_slips_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(start())


def test_tags_that_clash_are_named_with_their_group():
    rubric = {"title": ["rude", "long"], "body": ["rude", "title"]}
    campaign = Campaign(rubric, Terms(budget=1), tags=list(rubric))
    campaign.add_tasks(["a"])
    campaign.record([("a", "ann", answer := {"title": ["long"], "body": ["rude", "title"]})])
    assert campaign.labels().questions == ["title: rude", "long", "body: rude", "body: title"]
    assert campaign.votes() == [("a", "ann", answer)]


@pytest.mark.parametrize(
    ("classes", "answers", "label"),
    [
        (["10", "0", "5"], ["0", "10", "5"], "5"),
        (["low", "mid", "high"], ["low", "high", "mid"], "mid"),
        ({"q": ["1", "2", "3"]}, [{"q": "1"}, {"q": "3"}, {"q": "2"}], "2"),
    ],
)
def test_one_scale(classes, answers, label, tmp_path):
    log = tmp_path / "events.jsonl"
    with Campaign(classes, Terms(budget=1), ordered=True, log=log) as campaign:
        campaign.add_tasks(["a"])
        campaign.record([("a", f"w{n}", answer) for n, answer in enumerate(answers)])
    with Campaign.resume(log) as campaign:
        assert [vote.label for vote in campaign.votes()] == answers
        ((_, found, _, votes, score, low, high),) = campaign.finish()
    assert (found, votes) == (label, 3)
    assert low < score < high
    assert named(lines(log), "task_labelled")[0]["score"] == score
