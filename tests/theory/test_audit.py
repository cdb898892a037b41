"""The audit's promise, against exact probabilities."""

from fractions import Fraction
from itertools import combinations, product
from math import comb

import numpy as np
import pytest
from scipy.stats import binom

from adaptive.theory.audit import (
    RIGHT,
    UNANSWERABLE,
    UNSEEN,
    WRONG,
    Design,
    allowance,
    design,
    expected_checks,
    most_errors,
    progress,
)
from benchmarks.audit import labels, trials


def left_wrong(plan, draws, outcomes):
    asked, _ = progress(plan, draws, outcomes)
    refused = np.sum(asked & (outcomes == UNANSWERABLE)) > plan.allowed
    return 0 if refused else np.sum((outcomes == UNANSWERABLE) | ((outcomes == WRONG) & ~asked))


def chance_of_breaking(plan, outcomes):
    """Summed over every main sample and every first sample that the draws can give."""
    size, total, outcomes = len(outcomes), 0.0, np.array(outcomes, np.int8)
    for coins in product([True, False], repeat=size):
        coins = np.array(coins)
        inside, outside = np.flatnonzero(coins), np.flatnonzero(~coins)
        chance = plan.rate ** len(inside) * (1 - plan.rate) ** len(outside)
        spare = plan.first_size - len(inside)
        firsts = [
            *(combinations(outside, spare) if spare > 0 else combinations(inside, plan.first_size))
        ]
        for first in firsts:
            draws = np.where(coins, plan.rate / 2, 1.0)
            draws[list(first)] *= 0.9999
            total += chance / len(firsts) * (left_wrong(plan, draws, outcomes) > plan.allowed)
    return total


@pytest.mark.parametrize(
    ("tasks", "accuracy", "allowed"), [(10, 0.9, 1), (100, 0.93, 7), (19, 0.95, 0), (7, 1.0, 0)]
)
def test_the_allowance_has_no_rounding_slip(tasks, accuracy, allowed):
    assert allowance(tasks, accuracy) == allowed


def test_the_bound_is_the_most_errors_that_the_sample_does_not_reject():
    for sample, found in [(1, 0), (10, 0), (10, 3), (10, 10), (29, 4), (30, 4)]:
        plausible = [
            errors
            for errors in range(31)
            if sum(comb(errors, k) * comb(30 - errors, sample - k) for k in range(found + 1))
            > Fraction(1, 20) * comb(30, sample)
        ]
        assert most_errors(30, sample, found, 0.05) == max(plausible)


def test_the_worst_labels_break_the_promise_with_just_the_binomial_chance():
    plan = Design(2, 0, 0.0, 0.6, 2, 0.18)
    assert chance_of_breaking(plan, [WRONG] * 8) == pytest.approx(binom.cdf(1, 4, 0.6))


@pytest.mark.parametrize("first_size", [0, 3])
def test_no_placing_of_errors_breaks_the_promise_too_often(first_size):
    plan = Design(1, first_size, 0.11 * bool(first_size), 0.7, 2, 0.2161)
    chances = [
        chance_of_breaking(plan, outcomes)
        for outcomes in product([RIGHT, WRONG, UNANSWERABLE], repeat=5)
        if outcomes.count(UNANSWERABLE) <= 2
    ]
    assert 0.05 < max(chances) <= plan.first_risk + plan.main_risk


@pytest.mark.parametrize("tasks", [1, 2, 20, 50, 999, 50_000])
@pytest.mark.parametrize(
    ("accuracy", "level"), [(0.95, 0.95), (0.5, 0.999), (0.01, 0.5), (1.0, 0.9)]
)
def test_a_design_spends_no_more_than_the_risk(tasks, accuracy, level):
    plan = design(np.linspace(0.5, 1, tasks), accuracy, level)
    main = binom.cdf(plan.stop_at - 1, plan.allowed + plan.stop_at, plan.rate)
    assert main <= plan.main_risk
    assert plan.first_risk + plan.main_risk == pytest.approx(1 - level)
    if not plan.allowed:
        assert progress(plan, np.full(tasks, 0.5), np.full(tasks, RIGHT, np.int8)).asked.all()


def test_answers_that_were_not_asked_for_change_nothing():
    rng = np.random.default_rng(0)
    plan = design(np.linspace(1, 0.6, 2000), 0.9)
    draws, truth = rng.random(2000), rng.choice([RIGHT, WRONG], 2000, p=[0.8, 0.2]).astype(np.int8)
    seen = np.full(2000, UNSEEN, np.int8)
    for _ in range(3):
        asked, rounds = progress(plan, draws, seen)
        seen[asked] = truth[asked]
    assert rounds == 3
    assert (progress(plan, draws, np.where(asked, truth, RIGHT)).asked == asked).all()
    assert (progress(plan, draws, truth).asked == asked).all()


@pytest.mark.parametrize("confidence", [0.01, 0.8, 0.99, 1.0])
def test_good_labels_need_a_small_sample_whatever_they_claim(confidence):
    outcomes = np.where(np.arange(50_000) % 100, RIGHT, WRONG).astype(np.int8)
    plan = design(np.full(50_000, confidence), 0.95)
    assert progress(plan, np.random.default_rng(0).random(50_000), outcomes).asked.sum() < 500


@pytest.mark.parametrize("doubt", [0.01, 0.06, 0.2])
def test_the_forecast_is_right_for_honest_confidences(doubt):
    rng = np.random.default_rng(0)
    doubts = np.sort(rng.beta(0.5, 0.5 / doubt - 0.5, 3000))
    plan = design(1 - doubts, 0.95)
    checks = [
        progress(
            plan, rng.random(3000), np.where(rng.random(3000) < doubts, WRONG, RIGHT)
        ).asked.sum()
        for _ in range(200)
    ]
    assert expected_checks(1 - doubts, 0.95) == pytest.approx(np.mean(checks), rel=0.08)


def test_the_benchmarks_trials_break_the_promise_with_the_exact_chance():
    rng = np.random.default_rng(0)
    confidence, wrong = labels("right", 50, 10, rng)
    plan = design(confidence, 0.95)
    _, left, _ = trials(confidence, wrong, 20_000, rng)
    exact = binom.cdf(plan.stop_at - 1, plan.allowed + plan.stop_at, plan.rate)
    assert np.mean(left > plan.allowed) == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("errors", [26, 32, 100])
def test_a_small_jobs_two_samples_share_the_risk(errors):
    rng = np.random.default_rng(0)
    confidence, wrong = labels("reversed", 500, errors, rng)
    plan = design(confidence, 0.95)
    _, left, _ = trials(confidence, wrong, 5000, rng)
    assert plan.first_size == 100
    assert np.sum(left > plan.allowed) <= binom.ppf(0.99, 5000, 0.05)
