"""`auto` on crowds with lazy, prolific or colluding workers, skewed classes and few votes."""

import numpy as np
import pytest

from adaptive import aggregate
from adaptive.experiments.run import simulate
from benchmarks.common import recorded
from benchmarks.costs_and_skills import real_set
from benchmarks.odd_crowds import CROWDS, EVEN, LAZY, Crowd, score
from tests.support import ROOT, needs_crowds, scenario

TRAPS = ROOT / "tests" / "estimators" / "traps"
SEEDS = 3
# Votes cannot show which side is right here.
ONE_PARTNER = ["Prolific 55%, many 80%", "Prolific 55%, passing 80%", "Prolific 40%, three classes"]


@pytest.mark.parametrize("name", [name for name in CROWDS if name not in ONE_PARTNER])
def test_no_odd_crowd_is_more_than_a_point_below_majority(name):
    accuracy, confidence = score(CROWDS[name], "auto", SEEDS)
    assert accuracy >= score(CROWDS[name], "majority", SEEDS)[0] - 0.01
    if name.startswith("Rare"):
        assert confidence == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("workers", [1, 30])
def test_a_lazy_partner_costs_a_good_worker_nothing(workers):
    assert score(Crowd(EVEN, [LAZY, (0.85, workers)]), "auto", SEEDS)[0] > 0.84


@pytest.mark.parametrize("name", ONE_PARTNER)
def test_known_labels_settle_what_votes_cannot(name):
    truth, worker, label = CROWDS[name].draw(0)
    columns = np.indices(label.shape)[0].ravel(), worker.ravel(), label.ravel()
    result = aggregate(*columns, known=dict(enumerate(truth[:750].tolist())))
    assert np.mean((result.labels == truth)[750:]) >= score(CROWDS[name], "majority", 1)[0] - 0.01


def test_a_class_that_nobody_votes_for_is_unlikely():
    rows = [(task, worker, 0) for task in range(100) for worker in range(task % 3 + 1)]
    assert aggregate(*np.transpose(rows), classes=[0, 1]).probabilities[:, 0].min() > 0.95


@pytest.mark.parametrize("accuracy", [0.5, 0.7, 0.8])
def test_workers_who_copy_each_other_count_once(accuracy):
    seats = [(accuracy, 1), *[(0.8, 1)] * 3]
    copied, honest = (score(Crowd(EVEN, seats, copies), "auto", SEEDS) for copies in (2, 0))
    assert copied == pytest.approx(honest, abs=0.01)


def test_two_workers_who_agree_by_being_right_are_believed():
    truth, worker, label = Crowd(EVEN, [(1, 1), (1, 1), *[(0.7, 1)] * 3]).draw(0)
    columns = np.indices(label.shape)[0].ravel(), worker.ravel(), label.ravel()
    assert aggregate(*columns).labels == truth.tolist()


def test_rules_that_give_one_class_or_abstain_are_heard():
    folder = TRAPS / "one_sided_rules"
    result = aggregate(folder / "votes.csv", truth=folder / "truth.csv")
    assert result.summary["accuracy"] >= 0.92  # majority's


def test_rules_beside_two_people_do_as_well_as_majority():
    gains = []
    for rng in map(np.random.default_rng, range(10)):
        truth, rows = rng.integers(2, size=300), []
        for rule in range(6):
            fires = np.where(truth == rule % 2, rng.uniform(0.2, 0.6), rng.uniform(0.02, 0.08))
            rows += [(task, rule, rule % 2) for task in np.flatnonzero(rng.random(300) < fires)]
        for person in (6, 7):
            rows += [(t, person, truth[t] ^ (rng.random() < 0.25)) for t in range(300)]
        ours, majority = (aggregate(*np.transpose(rows), estimator=e) for e in ("auto", "majority"))
        gains.append(np.mean(ours.labels == truth) - np.mean(majority.labels == truth))
    assert np.mean(gains) > 0
    assert min(gains) > -0.02


@needs_crowds
@pytest.mark.parametrize("seed", range(3))
def test_dawid_skene_keeps_every_class_through_a_run(seed):
    source, changes = recorded("dog")
    changes |= {"policy": "dynamic-overlap(estimator=dawid-skene)", "budget.votes_per_task": 3}
    labels = simulate(scenario(source, changes | {"seed": seed})).labels
    assert np.bincount(labels.label_index, minlength=4).min() > 100  # each has over 170


@needs_crowds
def test_workers_who_lean_do_not_hide_a_rare_class():
    rows, truth = real_set("product")
    result = aggregate(*rows.T, truth=truth, miss_cost={"1": 5})
    share = np.mean([label == "1" for label in truth.values()])
    assert result.probabilities[:, result.classes.index("1")].mean() > 0.8 * share
    assert result.summary["by_class"]["1"]["recall"] > 0.68  # Dawid-Skene has 0.71


def test_busy_guessers_do_not_prove_each_other_contrary():
    load = np.r_[[0.15] * 3, [0.55 / 30] * 30]
    lowest, measured = [], []
    for rng in map(np.random.default_rng, range(40)):
        truth = rng.integers(2, size=200)
        worker = np.concatenate([rng.choice(33, 3, replace=False, p=load) for _ in truth])
        task = np.arange(600) // 3
        label = np.where(worker < 3, rng.random(600) < 0.8, truth[task] ^ (rng.random(600) < 0.25))
        workers = aggregate(task, worker, label.astype(int)).workers
        skill = dict(zip(workers["worker"], workers["skill"], strict=True))
        lowest.append(min(skill[guesser] for guesser in range(3)))
        for mine in (worker == guesser for guesser in range(3)):
            measured.append(
                np.mean([(label == n)[mine & (truth[task] == n)].mean() for n in (0, 1)])
            )
    # Each is right half of the time, give or take the luck that the truth would show too.
    assert min(lowest) > min(measured) > 0.35
