from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from adaptive import Estimator, Votes
from adaptive.data.answers import spread_evenly
from adaptive.data.votes import count_pairs
from adaptive.estimators import make_estimator
from adaptive.estimators.assisted import features, trust
from adaptive.estimators.beliefs import checked_fit
from benchmarks.bad_sources import made_up, replayed, right_with

TASKS, CLASSES = 900, 3
TRUTH = np.random.default_rng(0).integers(CLASSES, size=TASKS)


def model(accuracy, seed):
    return spread_evenly(right_with(accuracy, TRUTH, CLASSES, np.random.default_rng(seed)), CLASSES)


def job(each, known=0, **more):
    rng = np.random.default_rng(1)
    task = np.arange(TASKS).repeat(each)
    label = right_with(0.75, TRUTH[task], CLASSES, rng)
    return Votes(
        task=task,
        worker=rng.random((TASKS, 30)).argsort(axis=1)[:, :each].ravel(),
        label=label,
        support=count_pairs(task, label, (TASKS, CLASSES)),
        prelabel=np.full(TASKS, -1),
        known=np.where(np.arange(TASKS) < known, TRUTH, -1),
        pool=np.zeros(30, np.int8),
        **more,
    )


def fit(votes, estimator="auto"):
    estimate = checked_fit(make_estimator(estimator), votes, None)
    return estimate.probabilities(estimate.log_weights), estimate.worth


def accuracy(votes):
    return (fit(votes)[0].argmax(axis=1) == TRUTH).mean()


@pytest.mark.parametrize("each", [0, 2])
def test_two_copies_of_a_model_count_as_one(each):
    models = {"a": model(0.8, 2), "b": model(0.7, 3)}
    once, worth = fit(job(each, models=models))
    twice, shared = fit(job(each, models={**models, "copy": models["b"]}))
    assert twice == pytest.approx(once, abs=1e-4)
    assert shared["copy"].weight == pytest.approx(worth["b"].weight / 2, abs=1e-3)


@pytest.mark.parametrize("chance", [0, 1 / CLASSES])
def test_a_hostile_or_useless_model_costs_almost_nothing(chance):
    bad, good = {"bad": model(chance, 4)}, {"a": model(0.85, 2), "b": model(0.8, 3)}
    assert accuracy(job(2, models=bad)) > accuracy(job(2)) - 0.02
    assert accuracy(job(3, models=bad)) > accuracy(job(3)) - 0.01
    assert fit(job(2, models=bad))[1]["bad"].weight < 0.05
    assert accuracy(job(0, models=good | bad)) > accuracy(job(0, models=good)) - 0.02


@pytest.mark.parametrize(("chance", "each"), [(0.85, 1), (0.7, 2), (0.85, 7)])
def test_a_model_and_votes_are_within_five_points_of_the_rule_that_knows_them(chance, each):
    votes = job(each, models={"m": (answers := model(chance, 2))})
    best = np.log(6) * votes.support + np.log(2 * chance / (1 - chance)) * (answers > 0.5)
    assert accuracy(votes) > (best.argmax(axis=1) == TRUTH).mean() - 0.05
    assert accuracy(votes) >= (answers.argmax(axis=1) == TRUTH).mean()


def test_each_models_accuracy_is_estimated():
    true = {"a": 0.9, "b": 0.6}
    models = {name: model(chance, seed) for seed, (name, chance) in enumerate(true.items(), 2)}
    worth = fit(job(3, known=200, models=models))[1]
    assert {name: worth[name].accuracy for name in true} == pytest.approx(true, abs=0.05)
    assert worth["a"].weight > 1.5 * worth["b"].weight


def test_a_model_may_cover_only_some_tasks():
    answers = model(0.95, 2)
    answers[300:] = np.nan
    right = fit(job(1, models={"m": answers}))[0].argmax(axis=1) == TRUTH
    assert right[:300].mean() > 0.9
    assert right[300:].mean() == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_known_labels_stop_a_poor_crowd_from_outvoting_a_good_model(n_classes):
    recording = made_up(0, n_classes, tasks=500)
    assert replayed(recording, 0, 2)["accuracy"] > replayed(recording, 0, 0)["accuracy"] - 0.01


def test_features_help_in_any_units_and_noise_does_no_harm():
    rng = np.random.default_rng(5)
    telling = (np.eye(CLASSES)[TRUTH] * 2.5 + rng.normal(size=(TASKS, CLASSES))) * [1, 1e4, 1e-3]
    assert accuracy(job(1, features=telling)) > 0.88
    assert accuracy(job(1, features=rng.normal(size=(TASKS, 40)))) > accuracy(job(1)) - 0.01


def test_a_tasks_features_are_read_from_the_other_tasks_alone():
    neighbours = features.Neighbours(np.random.default_rng(6).normal(size=(TASKS, 40)))
    votes = job(1)
    support = votes.support.copy()
    support[7] = np.roll(support[7], 1)
    change = neighbours.scores(replace(votes, support=support)) - neighbours.scores(votes)
    # Only through the classes' shares, of which it is one task in 900.
    assert np.abs(change[7]).max() < 0.01 < np.abs(change).max()


def test_the_fits_gradient_is_that_of_its_loss(monkeypatch):
    def check(loss, point, **_):
        numeric = approx_fprime(point, lambda at: loss(at)[0], 1e-6)
        assert loss(np.array(point))[1] == pytest.approx(numeric, abs=1e-2)
        raise InterruptedError

    monkeypatch.setattr("scipy.optimize.minimize", check)
    rng = np.random.default_rng(7)
    seen, known = rng.dirichlet(np.ones(3), 40), rng.integers(-1, 3, 40)
    with pytest.raises(InterruptedError):
        trust.fit_trust(
            rng.normal(size=(40, 3, 3)), np.arange(3.0), seen, np.arange(25), known, np.ones(2)
        )


def test_an_estimator_that_knows_nothing_of_models_gets_their_label_as_a_prelabel():
    class Old(Estimator):
        def fit(self, votes, previous):
            seen.append(votes)
            return make_estimator("majority").fit(votes, previous)

    seen, answers = [], model(0.9, 2)
    checked_fit(Old(), job(0, models={"m": answers}), None)
    assert seen[0].models["m"] is answers
    assert (seen[0].prelabel == answers.argmax(axis=1)).all()
