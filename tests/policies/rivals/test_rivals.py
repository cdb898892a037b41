"""The rules in use today, against exact answers."""

from itertools import count, product

import numpy as np
import pytest
from scipy.stats import beta, entropy

from adaptive.data.errors import InputError
from adaptive.data.terms import Terms
from adaptive.engine.campaign import Campaign
from adaptive.policies import make_policy
from adaptive.policies.rivals.opt_kg import optimistic_gain
from tests.support import events_of, named

RULES = ["quorum", "lead", "dynamic-overlap"]


def job(policy, tasks=1, classes="ab", budget=1e6, **terms):
    policy = make_policy(policy)
    campaign = Campaign(list(classes), Terms(budget=budget, **terms), policy=policy)
    campaign.add_tasks([str(task) for task in range(tasks)])
    return campaign, policy


def run_rounds(campaign, answer):
    """`answer` takes a task and how many votes it has had. Returns the size of each round."""
    turns, sizes = {}, []
    while page := campaign.ask(None, 100_000):
        sizes.append(len(page))
        for task, _ in page:
            turn = next(turns.setdefault(task, count()))
            campaign.tell([(task, f"w{turn}", answer(int(task), turn))])
    return sizes


def test_lead_matches_the_gamblers_ruin():
    rng, (campaign, _) = np.random.default_rng(0), job("lead(by=3)", 4000)
    run_rounds(campaign, lambda *_: "ab"[rng.random() > 0.7])
    error = 1 / (1 + (0.7 / 0.3) ** 3)
    labels = campaign.labels()
    assert labels.label_index.mean() == pytest.approx(error, abs=0.012)
    assert labels.votes.mean() == pytest.approx(3 * (1 - 2 * error) / 0.4, abs=0.2)
    assert campaign.satisfied


@pytest.mark.parametrize(
    ("classes", "agree", "least", "most"),
    [("ab", 3, 1, 5), ("ab", 4, 1, 5), ("abc", 3, 1, 5), ("abc", 4, 1, 4), ("abc", 2, 3, 4)],
)
def test_quorum_stops_where_enumeration_does(classes, agree, least, most):
    def stops_at(votes):
        for n in range(least, most + 1):
            top = max(votes[:n].count(label) for label in classes)
            if top >= agree or top + most - n < agree:
                return n
        raise AssertionError

    scripts = list(product(classes, repeat=most))
    policy = f"quorum(agree={agree}, min_votes={least}, max_votes={most})"
    campaign, _ = job(policy, len(scripts), classes)
    sizes = run_rounds(campaign, lambda task, turn: scripts[task][turn])
    expected = [stops_at(script) for script in scripts]
    assert campaign.labels().votes.tolist() == expected
    assert sizes[0] == min(expected) * len(scripts)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("quorum(agree=3)", [0, 2, 3]),
        ("lead(by=3)", [0, 3, 3]),
        ("dynamic-overlap(confidence=0.7, min_votes=3)", [0, 1, 3]),
    ],
)
def test_recorded_votes_count_and_an_open_page_gets_every_certain_vote(policy, expected):
    campaign, _ = job(policy, 3)
    campaign.record([("0", who, "a") for who in "xyz"] + [("1", "x", "a"), ("1", "y", "b")])
    page = [task for task, _ in campaign.ask(None, 100)]
    assert [page.count(task) for task in "012"] == expected
    assert not campaign.ask(None, 100)
    campaign.expire("2")
    assert [task for task, _ in campaign.ask(None, 100)] == ["2"]


def test_dynamic_overlap_gives_tolokas_posteriors():
    campaign, policy = job("dynamic-overlap(confidence=0.9)", 2, "abc")
    campaign.record([("0", "x", "a"), ("0", "y", "a"), ("1", "x", "a"), ("1", "y", "b")])
    # Three and four of four are skills of .7 and .9.
    campaign.engine.table.question.gold.extend([(0, 0, 0)] * 3 + [(0, 0, 1)] + [(1, 0, 0)] * 4)
    assert 1 / (1 + np.exp(-policy.standings([0, 1]))) == pytest.approx([0.977, 0.761], abs=5e-4)
    assert [task for task, _ in campaign.ask(None, 10)] == ["1"]


@pytest.mark.parametrize("policy", RULES)
def test_without_a_level_the_budget_is_spent_and_beats_fixed_overlap(policy):
    rng, (campaign, _) = np.random.default_rng(1), job(policy, 1000, budget=5000)
    run_rounds(campaign, lambda task, _: "ab"[(task + (rng.random() > 0.75)) % 2])
    assert campaign.spent == 5000
    # The majority of five errs .1035.
    assert (campaign.labels().label_index != np.arange(1000) % 2).mean() < 0.095


@pytest.mark.parametrize("policy", RULES)
def test_money_is_kept_for_tasks_to_come(policy):
    rng = np.random.default_rng(2)
    campaign, _ = job(policy, 0, budget=300, expected_tasks=100)
    for start in range(0, 100, 20):
        campaign.add_tasks([str(task) for task in range(start, start + 20)])
        for worker in range(200):
            name = f"{start}-{worker}"
            page = campaign.ask(name, 5)
            campaign.tell([(task, name, "ab"[rng.random() > 0.7]) for task, _ in page])
        assert campaign.spent <= 3 * (start + 20)
    assert campaign.spent == 300
    assert campaign.labels().votes.min() >= 1


def test_an_exhausted_task_does_not_hold_up_the_others():
    campaign, _ = job("lead", 2, budget=6)
    campaign.exhaust(({"0", "1"} - {campaign.ask("x", 1)[0].task}).pop())
    campaign.tell([("0", "x", "a")])
    run_rounds(campaign, lambda *_: "a")
    assert campaign.labels().votes.tolist() == [6, 0]


def test_levels_and_reasons_are_logged():
    events = events_of("mixed-difficulty", {"tasks.count": 50, "policy": "lead"})
    assert [event["values"]["by"] for event in named(events, "policy_adjusted")][:2] == [2, 3]
    reasons = {(event["action"], event["reason"]) for event in named(events, "decided")}
    assert {("buy", "more votes needed for by=2"), ("stop", "reached by=2")} <= reasons


@pytest.mark.parametrize("text", ["quorum(agree=4, max_votes=3)", "lead(min_votes=3, max_votes=2)"])
def test_impossible_limits_are_refused(text):
    with pytest.raises(InputError, match="max_votes must be at least"):
        make_policy(text)


@pytest.mark.parametrize("counts", [(0, 0), (0, 1), (2, 2), (1, 5), (0, 12), (40, 43)])
def test_opt_kg_matches_beta_integrals(counts):
    def right(a, b):
        return max(beta.cdf(0.5, a, b), beta.sf(0.5, a, b))

    a, b = counts[0] + 1, counts[1] + 1
    expected = max(right(a + 1, b), right(a, b + 1)) - right(a, b)
    assert optimistic_gain(counts) == pytest.approx(expected, rel=1e-5)


def test_opt_kg_with_three_classes():
    # A Gamma(2) beats two Gamma(1)s with chance 1 − 2/4 + 1/9.
    assert optimistic_gain((0, 0, 0)) == pytest.approx(11 / 18 - 1 / 3, rel=1e-5)


@pytest.mark.parametrize("name", ["entropy", "opt-kg"])
def test_the_split_task_gets_the_next_vote(name):
    campaign, policy = job(name, 5)
    scripts = ["aaaa", "bbbb", "abab", "aaaa", "bbbb"]
    campaign.record(
        (str(task), f"w{n}", label)
        for task, script in enumerate(scripts)
        for n, label in enumerate(script)
    )
    assert campaign.ask("new")[0].task == "2"
    if name == "entropy":
        expected = entropy(policy.view.probabilities(), axis=1)
        assert policy.scores(np.arange(5))[0] == pytest.approx(expected)
