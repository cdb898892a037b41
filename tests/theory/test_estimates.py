"""Estimates against exact intervals, exact coverage and regressions fitted one by one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom, t

from adaptive.theory import regression
from adaptive.theory.estimates import fit, fit_classes, mean_of, more_needed, ratio_of, shares

TASKS = np.arange(400)
NO_MODEL = np.empty((len(TASKS), 0))


def counted(hits, sampled):
    return np.where(sampled > TASKS, hits > TASKS, np.nan)


def sample_of(values, size, rng):
    return np.where(rng.permutation(len(values)) < size, values, np.nan)


def covered(numbers, target):
    return np.mean([number.low <= target <= number.high for number in numbers])


@pytest.mark.parametrize("level", [0.8, 0.95])
@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 100), (2, 100), (7, 20), (20, 20), (99, 400)])
def test_with_no_model_a_share_has_the_clopper_pearson_interval(hits, n, level):
    exact = pytest.approx((hits / n, *binomtest(hits, n).proportion_ci(level)))
    alone = mean_of(counted(hits, n), NO_MODEL, (0, 1), level)
    others = np.where(n > TASKS, counted(hits, n), TASKS % 2)
    group = mean_of(others, NO_MODEL, (0, 1), level, n > TASKS)
    ratio = ratio_of(1.0 * (hits > TASKS), 1.0 * (n > TASKS), NO_MODEL, level)
    for number in (alone, group, ratio):
        assert (number.value, number.low, number.high) == exact
        assert number.sampled == n


@pytest.mark.parametrize("n", [20, 200, 380, 397])
def test_a_census_covers_every_true_count(n):
    found = [mean_of(counted(k, n), NO_MODEL, (0, 1), 0.9, census=True) for k in range(n + 1)]
    low, high = np.array([(number.low, number.high) for number in found]).T * len(TASKS)
    true = TASKS[::7, None]
    chances = np.exp(hypergeom.logpmf(np.arange(n + 1), len(TASKS), true, n))
    assert 0.895 < (chances * ((low < true + 1e-9) & (true - 1e-9 < high))).sum(axis=1).min() < 0.96


def test_a_whole_job_has_its_plain_mean_and_only_votes_leave_doubt():
    rng = np.random.default_rng(0)
    ratings = rng.integers(1, 6, len(TASKS)).astype(float)
    models = ratings[:, None] + rng.normal(1, 1, (len(TASKS), 2))
    votes, expert = (mean_of(ratings, models, (1, 5), 0.9, census=c) for c in (False, True))
    assert (votes.value, expert.low, expert.high) == pytest.approx([ratings.mean()] * 3)
    assert votes.high - votes.low > 0.05


def test_a_large_even_sample_has_students_interval():
    ratings = np.random.default_rng(0).uniform(1, 5, len(TASKS))
    number = mean_of(ratings, NO_MODEL, (1, 5), 0.95)
    margin = t.ppf(0.975, len(TASKS) - 1) * ratings.std(ddof=1) / len(TASKS) ** 0.5
    assert (number.high - number.low) / 2 == pytest.approx(margin, rel=0.03)


def test_a_sampled_task_is_predicted_by_slopes_fitted_without_it(monkeypatch):
    monkeypatch.setattr(regression, "_gains", lambda power, *_: 1 / (power[:, None] + 4))
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(40, 3))
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    outcome = sample_of(columns @ [1, 0, -1] + rng.normal(size=40), 15, rng)
    expected = []
    for task in range(40):
        others = ~np.isnan(outcome) & (np.arange(40) != task)
        x = columns - columns[others].mean(axis=0)
        slopes = np.linalg.solve(
            x[others].T @ x[others] + 4 * np.eye(3), x[others].T @ outcome[others]
        )
        expected.append(np.nanmean(outcome) + x[task] @ slopes)
    assert regression.predictions(outcome[:, None], columns)[:, 0] == pytest.approx(expected)


def test_a_model_is_worth_what_its_correlation_says_whatever_its_scale_and_lean():
    rng = np.random.default_rng(0)
    model, noise = rng.normal(size=(2, 20_000))
    outcome = sample_of(0.8 * model + 0.6 * noise, 3_000, rng)
    number = mean_of(outcome, np.c_[50 - 9 * model], (-6, 6), 0.9)
    assert number.worth == pytest.approx(1 / (1 - 0.8**2), rel=0.08)


def test_a_model_that_is_always_silent_or_constant_changes_nothing():
    idle = np.tile([np.nan, 0.1], (len(TASKS), 1))
    assert mean_of(counted(9, 50), idle, (0, 1), 0.9) == mean_of(
        counted(9, 50), NO_MODEL, (0, 1), 0.9
    )


def test_silence_is_itself_a_predictor():
    unsafe = TASKS % 3 == 0
    outcome = sample_of(unsafe, 100, np.random.default_rng(0))
    number = mean_of(outcome, np.c_[np.where(unsafe, np.nan, 1)], (0, 1), 0.9)
    assert number.value == pytest.approx(unsafe.mean(), abs=0.002)


NOISE = np.random.default_rng(1).normal(size=(len(TASKS), 40))
HARD = {
    "errors too rare to be seen": ((TASKS >= 10) & (TASKS < 200), np.c_[TASKS < 200], 80),
    "a rare class that the model flags twice over": (TASKS < 8, np.c_[TASKS < 16], 100),
    "top ratings with a few at the bottom": (
        np.where(TASKS < 30, 0, 1 - TASKS % 2 / 8),
        NO_MODEL,
        20,
    ),
    "more useless models than votes": (TASKS / 400, NOISE, 30),
    "a model with wild values": (TASKS / 400, NOISE[:, :2] / NOISE[:, 2:4], 30),
}


@pytest.mark.parametrize("case", HARD)
def test_the_interval_holds(case):
    (truth, models, n), rng = HARD[case], np.random.default_rng(0)
    found = [mean_of(sample_of(truth, n, rng), models, (0, 1), 0.9) for _ in range(200)]
    assert covered(found, truth.mean()) >= 0.88


def test_recall_holds_and_gains_from_the_labels():
    rng = np.random.default_rng(0)
    belongs = TASKS < 120
    labelled = np.where(belongs, TASKS % 3 > 0, TASKS % 40 == 0)
    samples = (sample_of(belongs, 100, rng) for _ in range(200))
    found = [ratio_of(whole * labelled, whole, np.c_[labelled], 0.9) for whole in samples]
    assert covered(found, 2 / 3) >= 0.88
    assert np.mean([number.worth for number in found]) > 1.1


def test_a_group_with_no_sampled_task_could_be_anything():
    fitted = fit(counted(30, 100), NOISE, (0, 1))
    for group in (TASKS >= 100, TASKS < 0):
        number = fitted.mean(0.9, group)
        assert (number.low, number.high, number.sampled, number.worth) == (0, 1, 0, None)
    seen, gap = fitted.mean(0.9, TASKS < 100), fitted.difference(0.9, TASKS < 100, TASKS >= 100)
    assert (gap.low, gap.high) == (seen.low - 1, seen.high)


def test_a_negative_weight_counts_from_the_other_end():
    left_wins, side = (
        sample_of(TASKS % 3 / 2, 90, np.random.default_rng(0)),
        1 - 2 * (TASKS % 5 == 0),
    )
    mirrored = mean_of(left_wins, NO_MODEL, (0, 1), 0.9, side)
    assert mirrored.value == pytest.approx(
        np.nanmean(np.where(side > 0, left_wins, 1 - left_wins)), abs=0.01
    )


def test_two_separate_shares_differ_by_the_sum_of_their_squared_margins():
    outcome = np.where(TASKS < 150, (TASKS < 56) | ((TASKS >= 70) & (TASKS < 118)), np.nan)
    gap = fit(outcome, NO_MODEL, (0, 1)).difference(0.95, TASKS < 70, TASKS >= 70)
    a, b = binomtest(56, 70).proportion_ci(), binomtest(48, 80).proportion_ci()
    assert gap.low == pytest.approx(0.2 - np.hypot(0.8 - a.low, b.high - 0.6))
    assert gap.high == pytest.approx(0.2 + np.hypot(a.high - 0.8, 0.6 - b.low))


def test_tasks_in_both_groups_cancel():
    fitted = fit(1.0 * (TASKS % 2), NO_MODEL, (0, 1))
    gap = fitted.difference(0.9, TASKS < 380, TASKS >= 20)
    assert gap.variance == pytest.approx(40 * 0.25 / 380**2)


def test_clusters_widen_a_mean_and_narrow_a_paired_difference():
    rng, prompt, first = np.random.default_rng(0), TASKS // 8, TASKS % 2 == 0
    found = []
    for _ in range(200):
        ratings = rng.uniform(1, 4, 50)[prompt] + 0.2 * first + rng.uniform(-0.3, 0.3, len(TASKS))
        fits = [fit(ratings, NO_MODEL, (0, 5), clusters=c) for c in (prompt, None)]
        found.append([(each.mean(0.9), each.difference(0.9, first, ~first)) for each in fits])
    (means, gaps), (naive_means, naive_gaps) = np.array(found).transpose(1, 2, 0)
    assert covered(naive_means, 2.6) < 0.6 < 0.88 <= covered(means, 2.6)
    assert covered(gaps, 0.2) >= 0.88
    assert gaps[0].high - gaps[0].low < 0.6 * (naive_gaps[0].high - naive_gaps[0].low)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(0, 12), st.integers(1, 5), st.booleans(), st.booleans())
def test_shares_add_up_and_lie_within_their_intervals(seed, n, classes, census, clustered):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=12)
    models = np.eye(classes)[np.where(rng.random(12) < 0.8, labels, 0)]
    models[rng.random(12) < 0.2] = np.nan
    clusters = rng.integers(3, size=12) if clustered else None
    fits = fit_classes(
        sample_of(labels, n, rng), models, classes + 1, census=census, clusters=clusters
    )
    group = rng.random(12) < 0.5
    found = shares(fits, 0.9, group)
    assert sum(number.value for number in found) == pytest.approx(1)
    assert all(0 <= number.low <= number.value <= number.high <= 1 for number in found)
    gap = fits[0].difference(0.9, group, rng.random(12) < 0.5)
    assert -1 <= gap.low <= gap.value <= gap.high <= 1


@pytest.mark.parametrize("census", [False, True])
@pytest.mark.parametrize("n", [0, 2, 40])
def test_the_tasks_said_to_be_needed_bring_the_precision(n, census):
    def after(size):
        return mean_of(counted(size // 2, size), NO_MODEL, (0, 1), 0.95, census=census)

    later = after(n + more_needed(after(n), 0.07, len(TASKS) if census else None))
    assert (later.high - later.low) / 2 == pytest.approx(0.07, rel=0.1)
    assert more_needed(later, 0.08) == 0
