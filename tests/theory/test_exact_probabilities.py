from itertools import product

import numpy as np
import pytest

from adaptive.theory.filter_walk import filter_queries, filter_walk
from adaptive.theory.majority import (
    early_stopped_votes,
    lead_error,
    lead_votes,
    majority_error,
    panel_size,
)


@pytest.mark.parametrize(("votes", "error"), [(5, 0.09882), (15, 0.04783), (41, 0.01939)])
def test_majority_error_on_the_mixed_crowd(votes, error):
    mixed = sum(s * majority_error(votes, q) for s, q in [(0.5, 0.9), (0.3, 0.75), (0.2, 0.6)])
    assert mixed == pytest.approx(error, abs=5e-6)


def test_an_even_panel_is_no_better_than_the_odd_one_below():
    assert majority_error(6, 0.8) == pytest.approx(majority_error(5, 0.8))


def test_panel_size_is_the_least_odd_that_suffices():
    assert [panel_size(0.8, error) for error in (0.2001, 0.058, 0.0579, 0.0196)] == [1, 5, 7, 9]


def test_early_stopping_against_enumeration():
    mean = 0
    for votes in product([0, 1], repeat=7):
        taken = next(n for n in range(1, 8) if 4 in (sum(votes[:n]), n - sum(votes[:n])))
        mean += taken * 0.7 ** sum(votes) * 0.3 ** (7 - sum(votes))
    assert early_stopped_votes(7, 0.7) == pytest.approx(mean)


def test_lead_against_the_absorbing_chain():
    inner = 0.7 * np.eye(5, k=1) + 0.3 * np.eye(5, k=-1)
    visits = np.linalg.inv(np.eye(5) - inner)[2]
    assert lead_votes(3, 0.7) == pytest.approx(visits.sum())
    assert lead_error(3, 0.7) == pytest.approx(visits[0] * 0.3)


@pytest.mark.parametrize(
    ("q", "n", "kept_right", "kept_wrong", "queries"),
    [
        (0.7, 5, 0.091, 0.611, 1.91),
        (0.8, 3, 0.072, 0.768, 1.40),
        (0.8, 5, 0.031, 0.758, 1.54),
        (0.9, 7, 0.001, 0.889, 1.25),
    ],
)
def test_filter_walk(q, n, kept_right, kept_wrong, queries):
    assert filter_walk(n, q).kept == pytest.approx(kept_right, abs=5e-4)
    assert filter_walk(n, 1 - q).kept == pytest.approx(kept_wrong, abs=5e-4)
    assert filter_walk(n, q).mean_queries == pytest.approx(queries, abs=5e-3)


def test_filter_queries_is_the_least_odd_that_suffices():
    assert [filter_queries(0.8, share) for share in (0.25, 0.073, 0.071, 0.032)] == [1, 3, 5, 5]
