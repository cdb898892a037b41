import pytest

from adaptive.data.errors import InputError
from adaptive.data.terms import Pool, Terms
from adaptive.engine.campaign import Campaign


def campaign_of(tasks, budget, policy="fixed", **terms):
    campaign = Campaign(["no", "yes"], Terms(budget=budget, **terms), policy=policy)
    campaign.add_tasks(tasks)
    return campaign


def test_votes_in_flight_count_against_the_budget():
    campaign = campaign_of(["a"], 0.33, "fixed(overlap=9)", pools=(Pool(price=0.1),), fee=0.1)
    assert [len(campaign.ask(f"w{n}")) for n in range(5)] == [1, 1, 1, 0, 0]
    assert campaign.spent == 0
    campaign.expire("a", "w0")
    assert len(campaign.ask("w3")) == 1
    campaign.tell([("a", worker, "yes") for worker in ("w1", "w2", "w3")])
    assert campaign.spent == 0.33


def test_a_vote_told_twice_is_paid_once():
    campaign = campaign_of(["a"], 5)
    campaign.ask("w")
    campaign.tell([("a", "w", "yes"), ("a", "w", "no")])
    assert campaign.spent == 1
    assert [(task, label, votes) for task, label, _, votes in campaign.labels()] == [
        ("a", "yes", 1)
    ]


def test_a_vote_that_nobody_asked_for_is_refused_but_can_be_recorded():
    campaign = campaign_of(["a"], 5)
    with pytest.raises(InputError, match="record"):
        campaign.tell([("a", "w", "yes")])
    campaign.record([("a", "w", "yes")])
    assert campaign.spent == 0
    assert campaign.ask("w") == []


def test_an_open_assignment_goes_to_whoever_answers():
    campaign = campaign_of(["a"], 2)
    assert [task for task, _ in campaign.ask(None, 5)] == ["a", "a"]
    campaign.tell([("a", "x", "no"), ("a", "y", "no")])
    assert (campaign.spent, campaign.in_flight) == (2, 0)


def test_a_tie_goes_to_the_prelabel_and_then_to_the_commonest_class():
    campaign = Campaign(["a", "b", "c"], Terms(budget=0), policy="fixed")
    campaign.add_tasks(["t1", "t2", "t3"], prelabels={"t1": "b"})
    campaign.record([(t, w, w) for t in ("t1", "t2") for w in "bc"] + [("t3", "c", "c")])
    assert [label for _, label, _, _ in campaign.labels()] == ["b", "c", "c"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.tell([("b", "w", "yes")]), "Unknown task 'b'"),
        (lambda c: c.tell([("a", "w", "yse")]), "Did you mean 'yes'"),
        (lambda c: c.ask("w", pool="crwod"), "Did you mean 'crowd'"),
        (lambda c: c.ask("w", 0), "limit"),
        (lambda c: c.add_tasks([7]), "as text"),
        (lambda c: c.ask("w", time=float("nan")), "time"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(campaign_of(["a"], 5))


def test_a_task_at_its_cap_is_offered_again_when_an_assignment_expires():
    campaign = campaign_of(["a"], 9, "fixed(overlap=5)", max_votes_per_task=2)
    assert [len(campaign.ask(f"w{n}")) for n in range(3)] == [1, 1, 0]
    campaign.expire("a", "w0")
    assert [len(campaign.ask(f"w{n}")) for n in (2, 3)] == [1, 0]
