import math

import numpy as np
import pytest

from adaptive import InputError
from adaptive.theory.stopping import best_frontier


def test_the_reference_values_for_mixed_difficulty():
    frontier = best_frontier([0.9, 0.75, 0.6], [0.5, 0.3, 0.2])
    assert frontier.error_at(5.97) == pytest.approx(0.0482, abs=1e-4)
    assert frontier.error_at(12.22) == pytest.approx(0.0150, abs=1e-4)
    assert frontier.votes_for(0.0150) == pytest.approx(12.22, abs=0.03)
    assert (frontier.votes_for(0.6), frontier.votes_for(0)) == (0, math.inf)


def every_rule(weights, up, depth):
    """Votes and error of every decision tree. `weights` is classes × accuracies."""
    stop = [(0.0, weights.sum(axis=1).min())]
    if not depth:
        return stop
    ones, zeros = (every_rule(weights * chance, up, depth - 1) for chance in (up, 1 - up))
    return stop + [(weights.sum() + a[0] + b[0], a[1] + b[1]) for a in ones for b in zeros]


@pytest.mark.parametrize(("share", "hint"), [(0.5, None), (0.3, None), (0.4, 0.8)])
def test_it_matches_the_best_of_all_decision_trees(share, hint):
    right, mix = np.array([0.92, 0.65]), np.array([0.6, 0.4])
    frontier = best_frontier(right, mix, class_share=share, prelabel_accuracy=hint, max_votes=4)
    prior = np.array([share, 1 - share])
    starts = [prior * [hint, 1 - hint], prior * [1 - hint, hint]] if hint else [prior]
    rules = [
        np.array(every_rule(np.outer(s, mix), np.array([1 - right, right]), 4)) for s in starts
    ]
    for price in np.geomspace(1e-4, 0.4, 40):
        best = sum((rule @ [price, 1]).min() for rule in rules)
        assert (frontier.error + price * frontier.votes).min() == pytest.approx(best)


def test_perfect_and_useless_workers():
    assert best_frontier([1.0]).error_at(0.5) == pytest.approx(0.25)
    assert best_frontier([0.5], class_share=0.2).error_at(9) == pytest.approx(0.2)


@pytest.mark.parametrize("crowd", [([],), ([1.2],), ([0.9, 0.6], [1.0])])
def test_a_bad_crowd_is_refused(crowd):
    with pytest.raises(InputError, match="Give one"):
        best_frontier(*crowd)
