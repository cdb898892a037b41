"""Dawid-Skene, one-coin and KOS, against plain loops and published accuracies."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from adaptive.data.votes import Votes, count_pairs
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import checked_fit
from tests.support import CROWDS, needs_crowds

every_estimator = pytest.mark.parametrize("name", ["dawid-skene", "one-coin", "kos"])


def votes_of(rows, n_tasks, n_workers, n_classes):
    task, worker, label = np.array(rows, np.int32).reshape(-1, 3).T
    return Votes(
        task=task,
        worker=worker,
        label=label,
        support=count_pairs(task, label, (n_tasks, n_classes)),
        prelabel=np.full(n_tasks, -1),
        known=np.full(n_tasks, -1),
        pool=np.zeros(n_workers, np.int8),
    )


def crowd(n_tasks, skills, n_classes):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_tasks)
    task, worker = np.indices((n_tasks, len(skills))).reshape(2, -1)
    slip = (rng.random(len(task)) > np.take(skills, worker)) * rng.integers(1, n_classes, len(task))
    rows = np.column_stack([task, worker, (truth[task] + slip) % n_classes])
    return votes_of(rows, n_tasks, len(skills), n_classes), truth


def fit(name, votes, previous=None):
    estimate = checked_fit(make_estimator(name), votes, previous)
    return estimate, estimate.probabilities(estimate.log_weights)


def test_dawid_skene_matches_plain_loops():
    votes, _ = crowd(30, [0.9, 0.7, 0.5, 0.4], 3)
    rows = list(zip(votes.task, votes.worker, votes.label, strict=True))
    posterior = 4**votes.support / (4**votes.support).sum(axis=1, keepdims=True)
    for _ in range(7):
        matrices = np.tile(np.eye(3) / 2 + 1 / 6, (4, 1, 1))
        for task, worker, label in rows:
            matrices[worker, :, label] += posterior[task]
        matrices /= matrices.sum(axis=2, keepdims=True)
        posterior = np.tile(posterior.sum(axis=0) + 1, (30, 1))
        for task, worker, label in rows:
            posterior[task] *= matrices[worker, :, label]
        posterior /= posterior.sum(axis=1, keepdims=True)
    estimate, found = fit("dawid-skene(iterations=7, tolerance=0)", votes)
    assert found == pytest.approx(posterior)
    # A known worker's vote counts by their matrix, and a stranger's by the prior.
    evidence = estimate.evidence(np.array([1, 4]), np.array([0, 0]), np.array([2, 0]))
    assert np.exp(evidence) == pytest.approx(np.array([matrices[1, :, 2], [2 / 3, 1 / 6, 1 / 6]]))


def test_kos_with_little_smoothing_is_the_published_iteration():
    votes, _ = crowd(60, [0.9, 0.8, 0.6, 0.5, 0.7], 2)
    answers = 2.0 * votes.label.reshape(60, 5) - 1
    y = np.ones((60, 5))
    for _ in range(10):
        x = (answers * y) @ (1 - np.eye(5))
        y = (1 - np.eye(60)) @ (answers * x)
    expected = (answers * y).sum(axis=1)
    found = np.diff(fit("kos(smoothing=1e-9)", votes)[0].log_weights)[:, 0]
    assert found / np.abs(found).max() == pytest.approx(expected / np.abs(expected).max())


@every_estimator
@pytest.mark.parametrize("n_classes", [2, 4])
def test_skills_are_found_and_beat_the_majority(name, n_classes):
    skills = [0.95, 0.9, 0.85, 0.5, 0.5, 0.5, 0.5]
    votes, truth = crowd(1500, skills, n_classes)
    estimate, posterior = fit(name, votes)
    assert estimate.skill == pytest.approx(skills, abs=0.06)
    majority = (votes.support.argmax(axis=1) == truth).mean()
    assert (posterior.argmax(axis=1) == truth).mean() > majority


def test_dawid_skene_inherits_nothing_from_a_fit_that_lost_a_class():
    votes, _ = crowd(200, [0.9, 0.8, 0.6, 0.5], 3)
    lost, posterior = fit("dawid-skene", votes)
    lost.log_weights[:, 2] = -50
    assert fit("dawid-skene", votes, lost)[1] == pytest.approx(posterior)


def test_a_warm_start_resumes_where_the_last_fit_ended():
    name, (votes, _) = "one-coin", crowd(200, [0.9, 0.8, 0.6, 0.5], 2)
    estimate, posterior = fit(name, votes)
    assert fit(f"{name}(iterations=1)", votes, estimate)[1] == pytest.approx(posterior, abs=1e-3)
    assert fit(f"{name}(iterations=1)", votes)[1] != pytest.approx(posterior, abs=1e-2)


@every_estimator
def test_known_labels_gold_and_prelabels_settle_a_standoff(name):
    rows = [(task, worker, (task + worker) % 2) for task in range(20) for worker in (0, 1)]
    votes, second = votes_of(rows, 20, 2, 2), (np.arange(20) + 1) % 2
    half = np.where(np.arange(20) < 10, second, -1)
    gold = np.array([(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)] * 3)
    for change in ({"known": half}, {"prelabel": half}, {"gold": gold}):
        estimate, posterior = fit(name, replace(votes, **change))
        assert posterior.argmax(axis=1).tolist() == second.tolist(), change
        assert estimate.skill[1] > estimate.skill[0]
    assert fit(name, replace(votes, known=half))[1][:10].max(axis=1).tolist() == [1] * 10


@every_estimator
@pytest.mark.parametrize("n_classes", [1, 2, 5])
@pytest.mark.parametrize(("n_tasks", "n_votes"), [(0, 0), (3, 0), (3, 1), (10, 10)])
def test_tiny_jobs(name, n_classes, n_tasks, n_votes):
    rows = [(task, 0, task % n_classes) for task in range(n_votes)]
    votes = replace(votes_of(rows, n_tasks, min(n_votes, 1), n_classes), pool_price=(1.0, 5.0))
    estimate, posterior = fit(name, votes, fit(name, votes)[0])
    assert posterior[:n_votes].argmax(axis=1).tolist() == votes.label.tolist()
    assert n_classes == 1 or (posterior < 0.99).all()
    crowd_vote, expert_vote = estimate.evidence(np.array([7, 8]), np.arange(2), np.zeros(2, int))
    assert n_classes == 1 or np.ptp(expert_vote) > np.ptp(crowd_vote) > 0
    assert estimate.prior(np.array([-1, 0])).shape == (2, n_classes)


def test_dawid_skene_stores_no_full_matrices():
    votes = votes_of([(n // 4, n, n // 4 % 200) for n in range(2000)], 500, 2000, 200)
    tracemalloc.start()
    fit("dawid-skene(iterations=2)", votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 200 * 200 * 8 / 10


@needs_crowds
def test_dawid_skene_reaches_its_published_accuracies():
    names = ["bluebird", "dog", "rte", "trec", "web", "weather", "movies", "zencrowd", "product"]
    published = [0.889, 0.843, 0.928, 0.702, 0.829, 0.840, 0.944, 0.836, 0.940]
    found = []
    for name in names:
        rows, truth = (
            np.loadtxt(CROWDS / name / file, int, delimiter=",", skiprows=1)
            for file in ("label.csv", "truth.csv")
        )
        rows = rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]]
        labels = fit("dawid-skene", votes_of(rows, *(rows.max(axis=0) + 1)))[1].argmax(axis=1)
        found.append((labels[truth[:, 0]] == truth[:, 1]).mean())
    # The published fits are unsmoothed, and start and stop differently.
    assert found == pytest.approx(published, abs=0.025)
    assert np.mean(found) == pytest.approx(0.861, abs=0.003)
