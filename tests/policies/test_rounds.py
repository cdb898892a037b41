"""Large pages for anybody, on which a task may get several votes before any is seen."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from adaptive import Campaign
from adaptive.data.terms import Terms
from adaptive.policies.repeats import share_round
from adaptive.supplies.rounds import ask_anyone
from adaptive.theory.value_of_votes import error_after

TASKS = [f"t{number}" for number in range(200)]


def job(policy, votes_each, budget=20_000, **terms):
    """A campaign, and the recorded votes of workers who are right three times in four."""
    rng = np.random.default_rng(0)
    votes = [
        (task, f"w{worker}", "ab"[(number + (rng.random() < 0.25)) % 2])
        for number, task in enumerate(TASKS)
        for worker in rng.choice(40, votes_each, replace=False)
    ]
    campaign = Campaign(["a", "b"], Terms(budget=budget, **terms), policy=policy)
    campaign.add_tasks(TASKS)
    campaign.record(votes)
    return campaign, votes


def ordered(campaign, *sizes):
    pages = [ask_anyone(campaign.engine, size).tasks for size in sizes]
    return Counter(task for page in pages for task in campaign.engine.table.ids(page))


@pytest.mark.parametrize("sizes", [[5000], [150, 150, 5000]])
@pytest.mark.parametrize(
    ("policy", "terms", "cap"),
    [
        ("auto(give_up_after=5)", {}, 5),
        ("auto(confidence=0.7,give_up_after=8)", {}, 8),
        ("auto(confidence=0.7)", {}, 40),
        ("auto", {"max_votes_per_task": 6}, 6),
        ("entropy", {"max_votes_per_task": 6}, 6),
        ("opt-kg", {"max_votes_per_task": 6}, 6),
        ("fixed(overlap=5)", {}, 5),
        ("lead(by=9,max_votes=5)", {}, 5),
        ("quorum(agree=5,min_votes=5,max_votes=5)", {}, 5),
        ("dynamic-overlap(confidence=0.999,min_votes=5,max_votes=5)", {}, 5),
        ("delta(threshold=9,max_votes=4)", {}, 4),
        ("interleave(lead=9,max_batch_votes=4)", {}, 4),
    ],
)
def test_a_cap_counts_the_votes_bought_and_those_in_flight(policy, terms, cap, sizes):
    campaign, _ = job(policy, 3, **terms)
    most = 3 + max(ordered(campaign, *sizes).values())
    assert most == cap if len(sizes) == 1 else most <= cap


def test_every_task_gets_a_first_vote_before_any_gets_a_second():
    assert ordered(job("auto", 0)[0], len(TASKS)) == Counter(TASKS)


def test_ties_get_several_votes_before_agreed_tasks_get_one():
    campaign, votes = job("auto", 2)
    for_a = Counter(task for task, _, label in votes if label == "a")
    tied = [task for task in TASKS if for_a[task] == 1]
    bought = ordered(campaign, 2 * len(tied))
    assert sum(bought[task] for task in tied) > 0.9 * bought.total()


def test_the_error_after_blind_votes_is_that_of_every_way_that_they_can_fall():
    accuracy, levels, right = np.array([0.9, 0.6]), np.array([0.7, 0.3]), np.array([0.8, 0.55])
    expected = 0.0
    for agrees in product([True, False], repeat=4):
        if_right = np.prod([accuracy if vote else 1 - accuracy for vote in agrees], axis=0)
        if_wrong = np.prod([1 - accuracy if vote else accuracy for vote in agrees], axis=0)
        expected += min(levels * right @ if_right, levels * (1 - right) @ if_wrong)
    log_odds = np.log(right / (1 - right))
    assert error_after(4, log_odds[None], accuracy, levels[None]) == pytest.approx([expected])


@pytest.mark.parametrize("count", [1, 30, 150, 10_000])
def test_a_round_is_the_best_of_all_the_votes_allowed(count):
    rng = np.random.default_rng(count)
    scores, kept, allowed = rng.random(50), rng.random(50), rng.integers(0, 10, 50)
    every = [(scores[n] * kept[n] ** k, n) for n in range(50) for k in range(allowed[n])]
    places = share_round(count, scores, allowed, lambda some, unseen: kept[some] ** unseen)
    assert places.tolist() == [place for _, place in sorted(every, reverse=True)[:count]]


def test_a_huge_round_is_dealt_evenly_within_the_caps():
    scores, allowed = np.array([3.0, 2, 1]), np.array([20, 10_000, 10_000])
    places = share_round(1021, scores, allowed, lambda some, _: np.full(len(some), 0.5))
    assert np.bincount(places).tolist() == [20, 501, 500]
