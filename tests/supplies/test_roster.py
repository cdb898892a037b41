from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from adaptive.supplies.roster import Roster


def loads_that_fit(votes, capacity, had):
    """Of every assignment, by brute force."""
    for people in product(range(len(capacity)), repeat=len(votes)):
        pairs = set(zip(votes, people, strict=True))
        load = [people.count(person) for person in range(len(capacity))]
        if len(pairs) == len(votes) and not pairs & had and all(map(int.__le__, load, capacity)):
            yield sorted(load, reverse=True)


def check(roster, taken, had, tasks):
    pairs = [(task, person) for task in range(tasks) for person in roster.people_of(task)]
    assert Counter(task for task, _ in pairs) == Counter(taken)
    assert had.isdisjoint(pairs)
    assert [sum(p == who for _, p in pairs) for who in range(len(roster.load))] == roster.load


def test_a_vote_is_refused_only_if_nothing_fits_and_the_loads_are_the_most_even():
    for seed in range(250):
        rng, taken = Random(seed), []
        capacity = [rng.randrange(4) for _ in range(3)]
        had = {pair for pair in product(range(4), range(3)) if rng.random() < 0.4}
        roster = Roster(capacity, had, seed)
        for task in rng.choices(range(4), k=7):
            fits, room = any(loads_that_fit([*taken, task], capacity, had)), roster.rooms(4)[task]
            assert roster.add(task) == fits
            assert room >= fits
            taken += [task] * fits
        check(roster, taken, had, 4)
        assert sorted(roster.load, reverse=True) == min(loads_that_fit(taken, capacity, had))


@pytest.mark.parametrize("seed", range(20))
def test_larger_rosters_match_the_cheapest_assignment(seed):
    """With one vote a task, and a cost of n for anybody's nth, it is a plain assignment."""
    rng, people, tasks = np.random.default_rng(seed), 8, 80
    capacity = rng.integers(0, 25, people).tolist()
    barred = rng.random((tasks, people)) < rng.uniform(0.5, 1, people)
    had = set(map(tuple, np.argwhere(barred).tolist()))
    roster = Roster(capacity, had, seed)
    taken = [task for task in range(tasks) if roster.add(task)]
    check(roster, taken, had, tasks)
    owner = np.repeat(range(people), capacity)
    nth = np.concatenate([np.arange(1, most + 1) for most in capacity])
    cost = np.where(barred[:, owner], 1e6, nth)
    best = cost[linear_sum_assignment(cost)]
    assert len(taken) == (best < 1e6).sum()
    assert sum(load * (load + 1) // 2 for load in roster.load) == best[best < 1e6].sum()


def test_everybody_shares_tasks_with_everybody():
    roster = Roster([100] * 4)
    assert all(roster.add(task) for task in range(100) for _ in range(2))
    assert len({tuple(roster.people_of(task)) for task in range(100)}) == 6
