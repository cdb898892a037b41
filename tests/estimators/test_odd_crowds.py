"""`auto` on crowds with lazy, prolific or colluding workers, skewed classes and few votes."""

import numpy as np
import pytest

from adaptive import aggregate
from adaptive.data.answers import Answers
from adaptive.data.table import Table
from adaptive.estimators.auto import Auto
from adaptive.estimators.overlap import doubts, echoes, ties
from benchmarks.costs_and_skills import real_set
from benchmarks.odd_crowds import CROWDS, EVEN, LAZY, Crowd, score
from tests.support import needs_crowds

SEEDS = 3


@pytest.mark.parametrize("name", CROWDS)
def test_no_odd_crowd_is_more_than_a_point_below_majority(name):
    accuracy, confidence = score(CROWDS[name], "auto", SEEDS)
    assert accuracy >= score(CROWDS[name], "majority", SEEDS)[0] - 0.01
    if name.startswith("Rare"):
        assert confidence == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("workers", [1, 30])
def test_a_lazy_partner_costs_a_good_worker_nothing(workers):
    assert score(Crowd(EVEN, [LAZY, (0.85, workers)]), "auto", SEEDS)[0] > 0.84


def binary_votes(rows, tasks, workers):
    table = Table(["0", "1"])
    table.add_tasks([*map(str, range(tasks))])
    sources = np.array([table.worker(str(worker)) for worker in range(workers)])
    task, worker, label = np.array(rows, int).T
    table.add(Answers.of(task, sources[worker], label))
    return table.votes()


def test_a_class_that_nobody_votes_for_is_unlikely():
    rows = [(task, worker, 0) for task in range(100) for worker in range(task % 3 + 1)]
    estimate = Auto().fit(binary_votes(rows, 100, 3), None)
    assert estimate.probabilities(estimate.log_weights)[:, 0].min() > 0.95


def test_two_workers_who_agree_by_being_right_are_no_ring():
    truth, worker, label = Crowd(EVEN, [(1, 1), (1, 1), *[(0.7, 1)] * 3]).draw(0)
    columns = np.indices(label.shape)[0].ravel(), worker.ravel(), label.ravel()
    assert not len(echoes(*columns, np.array([0.5, 0.5, 0.2, 0.2, 0.2]), 2))
    assert aggregate(*columns).labels == truth.tolist()


def test_a_worker_is_doubted_when_their_partners_meet_nobody_else():
    worker = np.c_[np.zeros(100, int), np.arange(100) % 10 + 1].ravel()
    hub, *partners = doubts(worker, np.arange(0, 200, 2), np.full(100, 2), np.bincount(worker))
    assert hub > 1000
    assert max(partners) < 10


@pytest.mark.parametrize(("doubt", "blind"), [(0, 0), (100, 0.25**2), (1e9, 0.5**2)])
def test_a_tie_is_blind_as_far_as_one_of_its_voters_is_unchecked(doubt, blind):
    counts = np.repeat([2, 3], [50, 40])
    worker = np.r_[np.tile([0, 1], 50), np.tile([1, 2, 3], 40)]
    found = ties(worker, counts.cumsum() - counts, counts, np.array([doubt, 0, 0, 0]), 100)
    assert found == pytest.approx((0.5**2, blind))


@needs_crowds
def test_workers_who_lean_do_not_hide_a_rare_class():
    rows, truth = real_set("product")
    result = aggregate(*rows.T, truth=truth, miss_cost={"1": 5})
    share = np.mean([label == "1" for label in truth.values()])
    assert result.probabilities[:, result.classes.index("1")].mean() > 0.8 * share
    assert result.summary["by_class"]["1"]["recall"] > 0.68  # Dawid-Skene has 0.71


def test_busy_guessers_do_not_prove_each_other_contrary():
    load = np.r_[[0.15] * 3, [0.55 / 30] * 30]
    lowest = []
    for rng in map(np.random.default_rng, range(40)):
        truth = rng.integers(2, size=200)
        worker = np.concatenate([rng.choice(33, 3, replace=False, p=load) for _ in truth])
        task = np.arange(600) // 3
        label = np.where(worker < 3, rng.random(600) < 0.8, truth[task] ^ (rng.random(600) < 0.25))
        votes = binary_votes(list(zip(task, worker, label, strict=True)), 200, 33)
        lowest.append(Auto().fit(votes, None).skill[:3].min())
    assert min(lowest) > 0.4  # each is right half of the time
