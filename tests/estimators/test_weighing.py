from dataclasses import replace

import numpy as np
import pytest

from adaptive import Estimator, Votes, aggregate
from adaptive.data.answers import spread_evenly
from adaptive.data.votes import count_pairs
from adaptive.estimators import features, make_estimator
from adaptive.estimators.beliefs import checked_fit
from adaptive.estimators.models import Models
from benchmarks import wide, wide_jobs
from benchmarks.wide_jobs import right_with
from tests.support import ROOT, needs_crowds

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


def test_a_judge_does_not_overrule_raters_who_agree():
    folder = ROOT / "tests" / "estimators" / "traps" / "judge_overrules"
    result = aggregate(folder / "votes.csv", model=folder / "judge.csv", truth=folder / "truth.csv")
    assert result.summary["accuracy"] == 1


@pytest.mark.parametrize("chance", [0.4, 0.7, 0.99])
def test_without_overlap_a_persons_vote_stands_and_no_accuracy_is_stated(chance):
    votes = job(1, models={"m": model(chance, 2)})
    probabilities, worth = fit(votes)
    assert (probabilities.argmax(axis=1) == votes.label).all()
    assert worth["m"].accuracy is None


def test_without_votes_a_model_gives_the_labels_and_is_no_surer_than_a_vote():
    probabilities, worth = fit(job(0, models={"m": (answers := model(0.6, 2))}))
    assert (probabilities.argmax(axis=1) == answers.argmax(axis=1)).all()
    assert probabilities.max() < 0.7
    assert worth["m"].accuracy is None


def test_two_copies_of_a_model_count_as_one():
    models = {"a": model(0.8, 2), "b": model(0.7, 3)}
    once, worth = fit(job(2, models=models))
    twice, shared = fit(job(2, models={**models, "copy": models["b"]}))
    assert np.abs(twice - once).mean() < 0.01
    assert shared["copy"].weight == pytest.approx(worth["b"].weight / 2, rel=0.1)


@pytest.mark.parametrize("chance", [0, 1 / CLASSES])
def test_a_hostile_or_useless_model_costs_almost_nothing(chance):
    bad, good = {"bad": model(chance, 4)}, {"a": model(0.85, 2), "b": model(0.8, 3)}
    assert accuracy(job(2, models=bad)) > accuracy(job(2)) - 0.02
    assert accuracy(job(3, models=bad)) > accuracy(job(3)) - 0.01
    assert fit(job(2, models=bad))[1]["bad"].weight < 0.1  # a vote has 1.8
    assert accuracy(job(0, models=good | bad)) > accuracy(job(0, models=good)) - 0.02


@pytest.mark.parametrize(("chance", "each"), [(0.85, 2), (0.7, 2), (0.85, 7)])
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
    right = fit(job(2, models={"m": answers}))[0].argmax(axis=1) == TRUTH
    assert right[:300].mean() > 0.9
    assert right[300:].mean() == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(("n_classes", "tasks"), [(2, 500), (4, 500), (10, 1500)])
def test_known_labels_stop_a_poor_crowd_from_outvoting_a_good_model(n_classes, tasks):
    made = wide_jobs.shared_errors(0, n_classes, tasks=tasks)
    assert wide.adaptive(made, 2) > wide.adaptive(made, 0) - 1


@pytest.mark.parametrize("count", [10, 60])
def test_corrections_do_not_hand_the_job_to_a_poor_model(count):
    votes = job(3, models={"m": model(0.6, 2)})
    before = fit(votes)[0].argmax(axis=1)
    known, wrong = votes.known.copy(), np.flatnonzero(before != TRUTH)[:count]
    known[wrong] = TRUTH[wrong]
    after = fit(replace(votes, known=known))[0].argmax(axis=1)
    assert (after == TRUTH)[known < 0].mean() > (before == TRUTH)[known < 0].mean() - 0.01


@needs_crowds
@pytest.mark.parametrize("votes", [1, 2, 5])
@pytest.mark.parametrize(
    ("group", "name"), [("invented", "crowds/rte"), ("judged", "judged/framing")]
)
def test_no_model_spoils_a_real_crowd(group, name, votes):
    for people, ours in wide.scores([wide.fixed], group, name, 0, votes).values():
        assert ours > people - 2


def test_features_help_in_any_units_and_noise_does_no_harm():
    rng = np.random.default_rng(5)
    telling = (np.eye(CLASSES)[TRUTH] * 2.5 + rng.normal(size=(TASKS, CLASSES))) * [1, 1e4, 1e-3]
    assert accuracy(job(2, features=telling)) > 0.92
    for each in (1, 2):
        noise = rng.normal(size=(TASKS, 40))
        assert accuracy(job(each, features=noise)) > accuracy(job(each)) - 0.01


def test_a_tasks_features_are_read_from_the_other_tasks_alone():
    neighbours = features.Neighbours(np.random.default_rng(6).normal(size=(TASKS, 40)))
    votes = job(1)
    support = votes.support.copy()
    support[7] = np.roll(support[7], 1)
    change = neighbours.scores(replace(votes, support=support)) - neighbours.scores(votes)
    # Only through the classes' shares, of which it is one task in 900.
    assert np.abs(change[7]).max() < 0.01 < np.abs(change).max()


def test_the_weights_are_those_under_which_the_votes_were_drawn():
    rng, answers = np.random.default_rng(7), {"a": model(0.8, 2), "b": model(0.6, 3)}
    odds = np.exp(1.5 * (answers["a"] > 0.5) + 0.5 * (answers["b"] > 0.5))
    classes = rng.multinomial(1, odds / odds.sum(axis=1, keepdims=True, dtype=float))
    models = Models(job(2, models=answers), np.full(TASKS, 2), None, None)
    for _ in range(10):
        models.learn(classes.T.astype(float), np.full(CLASSES, 1 / CLASSES))
    assert models.weights == pytest.approx(
        np.array([1.5, 0.5]) * 2 / (2 + 0.6), abs=0.12
    )  # discounted


def test_an_estimator_that_knows_nothing_of_models_gets_their_label_as_a_prelabel():
    class Old(Estimator):
        def fit(self, votes, previous):
            seen.append(votes)
            return make_estimator("majority").fit(votes, previous)

    seen, answers = [], model(0.9, 2)
    said = dict(enumerate(answers.argmax(axis=1).tolist()))
    aggregate([0, 1, 2], ["w"] * 3, [0, 1, 2], model={"m": said}, estimator=Old())
    assert seen[0].models["m"] == pytest.approx(answers)
    assert (seen[0].prelabel == answers.argmax(axis=1)).all()
