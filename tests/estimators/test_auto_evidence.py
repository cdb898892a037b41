"""What `auto` counts as evidence about a worker."""

import numpy as np
import pytest

from adaptive import aggregate
from adaptive.data.answers import Answers
from adaptive.data.table import Table
from adaptive.estimators import auto, crowd
from adaptive.estimators.beliefs import Beliefs
from benchmarks.wide_jobs import right_with


def job(n_classes, tasks, each=3):
    """The truth, and a table in which half of 40 workers are 90% right, and the rest 55%."""
    rng = np.random.default_rng(0)
    truth, table = rng.integers(n_classes, size=tasks), Table([*map(str, range(n_classes))])
    table.add_tasks([*map(str, range(tasks))])
    for worker in range(40):
        table.worker(str(worker))
    task = np.arange(tasks).repeat(each)
    worker = rng.random((tasks, 40)).argsort(axis=1)[:, :each].ravel()
    label = right_with(np.where(worker < 20, 0.9, 0.55), truth[task], n_classes, rng)
    return truth, table, Answers.of(task, worker, label)


@pytest.mark.parametrize("n_classes", [3, 1000])
def test_labels_and_skills_are_near_those_of_the_rule_that_knows_the_workers(n_classes):
    truth, table, answers = job(n_classes, 1500)
    table.add(answers)
    estimate = auto.Auto().fit(table.votes(), None)
    best, accuracy = np.zeros((1500, n_classes)), np.where(answers.source < 20, 0.9, 0.55)
    np.add.at(best, (answers.task, answers.label), np.log((n_classes - 1) / (1 / accuracy - 1)))
    labels = estimate.probabilities(estimate.log_weights).argmax(axis=1)
    assert np.mean(labels == truth) > np.mean(best.argmax(axis=1) == truth) - 0.01
    assert estimate.skill.reshape(2, 20).mean(axis=1) == pytest.approx([0.9, 0.55], abs=0.08)


@pytest.mark.parametrize("n_classes", [2, 5, 40])
def test_a_workers_chances_of_all_labels_add_up_to_about_one(n_classes):
    _, table, answers = job(n_classes, 300)
    table.add(answers)
    estimate, same = auto.Auto().fit(table.votes(), None), np.zeros(n_classes, int)
    for worker in (0, 39, 1000):
        chances = np.exp(estimate.evidence(same + worker, same, np.arange(n_classes)))
        assert chances.sum(axis=0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("form", [crowd.Matrices, crowd.Coins])
def test_a_vote_does_not_vouch_for_itself(form):
    """A worker with one vote is judged as a stranger would be, whether or not others agree."""
    _, table, answers = job(3, 200)
    table.add(answers)
    table.add_tasks(["alone"])
    table.add(Answers.of([200], table.worker("once"), [1]))
    people = form(table.votes())
    posterior = np.zeros_like(people.log_likelihood())
    posterior[0, 1] = 1
    people.learn(posterior)
    stranger = people.evidence(np.array([99]), np.array([0]), np.array([1]))[0]
    assert people.log_likelihood()[:, :, 200] == pytest.approx(stranger, abs=0.01)


@pytest.mark.parametrize("n_classes", [3, 40])
def test_a_large_jobs_warm_fits_end_where_a_fresh_one_does(n_classes, monkeypatch):
    monkeypatch.setattr(auto, "_SMALL_JOB", 3000)
    _, table, answers = job(n_classes, 2000, 4)
    beliefs = Beliefs(auto.Auto(), table)
    for part in np.array_split(np.random.default_rng(1).permutation(len(answers)), 8):
        table.add(answers[part])
        warm = beliefs.refit()
    assert warm.skill == pytest.approx(auto.Auto().fit(table.votes(), None).skill, abs=0.04)


def test_known_labels_expose_two_workers_who_copy_each_other():
    rng = np.random.default_rng(0)
    truth, guesses = rng.integers(2, size=(2, 400))
    answers = np.c_[guesses, guesses, truth]
    task, worker = np.indices(answers.shape).reshape(2, -1)
    result = aggregate(task, worker, answers.ravel(), known=dict(enumerate(truth[:300])))
    assert result.labels[300:] == truth[300:].tolist()
    assert result.workers["skill"][2] > 0.85
    assert list(result.workers["likely_spammer"]) == [True, True, False]
