"""Every sequence of answers is played through the real parts, and weighed by its probability."""

from itertools import product

import pytest

from adaptive.data.terms import Terms
from adaptive.engine.campaign import Campaign
from adaptive.policies.pac.queries import CorrectLabel, Filter
from adaptive.policies.policy import Policy
from adaptive.theory.filter_walk import filter_walk
from adaptive.theory.majority import early_stopped_votes, majority_error


class OneQuery(Policy):
    def __init__(self, part, limit, stop_early):
        self.part, self.limit, self.stop_early = part, limit, stop_early

    def start(self):
        self.queries = self.part(self.view, 0, stop_early=self.stop_early)

    def observe(self, news):
        self.queries.observe(news)
        self.queries.begin(news.arrived, self.limit, [1] * len(news.arrived))

    def fill(self, page):
        self.queries.offers.serve(page)


def outcomes(part, limit, stop_early, agreement):
    for answers in product("01", repeat=limit):
        policy = OneQuery(part, limit, stop_early)
        campaign = Campaign(["0", "1"], Terms(budget=99), policy=policy)
        campaign.add_tasks(["t"])
        voters = iter(enumerate(answers))
        while page := campaign.ask(None, 99):
            campaign.tell([("t", str(n), a) for _, (n, a) in zip(page, voters, strict=False)])
        query = policy.queries.take_ended()
        assert query.task.tolist() == [0]
        agreeing = answers.count("1")
        yield agreement**agreeing * (1 - agreement) ** (limit - agreeing), query


@pytest.mark.parametrize("agreement", [0.8, 0.3])
@pytest.mark.parametrize("limit", [1, 3, 7])
def test_filter_is_the_exact_walk(limit, agreement):
    walk = filter_walk(limit, agreement)
    plain, early = (list(outcomes(Filter, limit, stop, agreement)) for stop in (False, True))
    for results in (plain, early):
        assert sum(p for p, query in results if not query.passed[0]) == pytest.approx(walk.kept)
    assert sum(p * query.votes[0] for p, query in plain) == pytest.approx(walk.mean_queries)
    assert sum(p * query.votes[0] for p, query in early) <= walk.mean_queries + 1e-12


@pytest.mark.parametrize("stop_early", [False, True])
def test_correct_label_is_the_majority_of_its_panel(stop_early):
    results = list(outcomes(CorrectLabel, 7, stop_early, 0.7))
    assert sum(p for p, query in results if query.leader[0] == 0) == pytest.approx(
        majority_error(7, 0.7)
    )
    votes = early_stopped_votes(7, 0.7) if stop_early else 7
    assert sum(p * query.votes[0] for p, query in results) == pytest.approx(votes)
