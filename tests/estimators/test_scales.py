"""Ordered scales, against raters whose hidden scores, leans and noise we know."""

import numpy as np
import pytest

from adaptive import aggregate
from adaptive.data.answers import Answers
from adaptive.data.question import QuestionSpec
from adaptive.data.table import Table
from adaptive.data.terms import Pool
from adaptive.engine.appraisal import appraise
from adaptive.engine.labels import final_labels
from adaptive.estimators import ESTIMATORS, make_estimator
from adaptive.estimators.beliefs import Beliefs, closeness

WORKERS = 20
CROWD = (Pool(),)
LEANS = np.linspace(-0.6, 0.6, WORKERS)


def scale(size=5, name=""):
    values = range(1, size + 1)
    return QuestionSpec(tuple(map(str, values)), name, tuple(map(float, values)))


def table_of(rubric, n_tasks, task, worker, label, pools=CROWD):
    table = Table(rubric, pools)
    table.add_tasks([f"t{n}" for n in range(n_tasks)])
    for n in range(WORKERS):
        table.worker(f"w{n}")
    if len(task):
        table.add(Answers.of(np.asarray(task), np.asarray(worker), np.asarray(label)))
    return table


def rated(n_tasks=600, each=3, questions=1, alike=0.0, centre=3.0, seed=0, change=None):
    """A table, and what its raters would say of each task on average."""
    rng = np.random.default_rng(seed)
    parts = rng.normal(size=(n_tasks, 1 + questions))
    hidden = centre + alike**0.5 * parts[:, :1] + (1 - alike) ** 0.5 * parts[:, 1:]

    def say(task, worker):
        noise = rng.normal(0, 0.7, (len(task), questions))
        return (hidden[task] + LEANS[worker, None] + noise).round().clip(1, 5).astype(int) - 1

    task = np.repeat(np.arange(n_tasks), each)
    worker = rng.random((n_tasks, WORKERS)).argsort(axis=1)[:, :each].ravel()
    label = say(task, worker)
    if change:
        change(label, worker, rng)
    everyone = np.tile(np.arange(WORKERS), 10)
    many = say(np.repeat(np.arange(n_tasks), len(everyone)), np.tile(everyone, n_tasks))
    rubric = [scale(name=f"q{n}" * (questions > 1)) for n in range(questions)]
    table = table_of(rubric, n_tasks, task, worker, label if questions > 1 else label[:, 0])
    return table, many.reshape(n_tasks, -1, questions).mean(axis=1).ravel() + 1


def labelled(table, estimator="auto"):
    return final_labels(Beliefs(make_estimator(estimator), table))


def appraised(table, estimator="auto"):
    beliefs = Beliefs(make_estimator(estimator), table)
    return appraise(beliefs, final_labels(beliefs))


def error(labels, truth):
    return np.mean((labels.score - truth) ** 2)


def add_model(table, name, ratings):
    rows = np.transpose([np.interp(ratings, range(1, 6), row) for row in np.eye(5)])
    table.add(table.of_model(np.arange(len(rows)), table.model(name), [rows]))


@pytest.mark.parametrize("each", [2, 3, 8])
@pytest.mark.parametrize(("centre", "questions"), [(3.0, 1), (4.5, 1), (3.0, 4)])
def test_nine_intervals_in_ten_hold_the_score(each, centre, questions):
    table, truth = rated(2000 // questions, each, questions, 0.6, centre)
    labels = labelled(table)
    assert 0.86 < np.mean((labels.low <= truth) & (truth <= labels.high)) < 0.95
    right = labels.label_index == truth.round() - 1
    assert labels.confidence.mean() == pytest.approx(right.mean(), abs=0.06)


def test_leans_are_found_and_taken_off():
    table, truth = rated()
    assert error(labelled(table), truth) < 0.85 * error(labelled(table, "majority"), truth)
    assert appraised(table)["lean"] == pytest.approx(LEANS, abs=0.25)


@pytest.mark.parametrize(("alike", "most"), [(0.9, 0.65), (0.0, 1.02)])
def test_one_question_tells_of_another_only_if_they_go_together(alike, most):
    table, truth = rated(each=2, questions=4, alike=alike)
    alone = [make_estimator("auto").fit(table.votes(n), None) for n in range(4)]
    apart = np.column_stack([own.score(own.log_weights)[0] for own in alone]).ravel()
    assert error(labelled(table), truth) < most * np.mean((apart - truth) ** 2)


def test_a_model_on_the_wrong_level_helps_and_a_useless_one_does_no_harm():
    errors = {}
    for name in ("none", "harsh", "useless"):
        table, truth = rated(each=2)
        noise = np.random.default_rng(1).normal(size=len(truth))
        if name != "none":
            add_model(table, name, truth / 2 + 0.5 + noise / 8 if name == "harsh" else 3 + noise)
        labels = labelled(table)
        errors[name] = error(labels, truth)
        if name == "harsh":
            assert labels.models[0]["lean"] == pytest.approx(-1, abs=0.1)
            assert labels.models[0]["correlation"] > 0.65
    assert errors["harsh"] < 0.4 * errors["none"]
    assert errors["useless"] < 1.02 * errors["none"]


@pytest.mark.parametrize("estimator", ["auto", "majority"])
def test_without_votes_the_score_is_the_models_rating(estimator):
    table = table_of([scale()], 3, [], [], [])
    add_model(table, "model", [1.5, 3.25, 5])
    assert labelled(table, estimator).score == pytest.approx([1.5, 3.25, 5], abs=1e-3)


def test_features_forecast_the_score():
    table, truth = rated(each=2)
    before = error(labelled(table), truth)
    noise = np.random.default_rng(1).normal(size=(len(truth), 2))
    table.add_features(np.arange(len(truth)), truth[:, None] + noise / 3)
    assert error(labelled(table), truth) < 0.5 * before


def test_known_labels_are_final_and_set_the_level():
    table, truth = rated(centre=2.5)
    known = np.arange(0, len(truth), 6)
    given = (truth[known] + 0.7).round().clip(1, 5).astype(int)
    table.add(Answers.of(known, table.buyer(), given - 1))
    labels = labelled(table)
    for column in (labels.score, labels.low, labels.high, labels.label_index + 1):
        assert column[known].tolist() == given.tolist()
    assert np.delete(labels.score - truth, known).mean() == pytest.approx(0.7, abs=0.15)


def test_votes_between_fits_count_as_a_fit_would_count_them():
    table, _ = rated()
    beliefs = Beliefs(make_estimator("auto"), table)
    beliefs.refit()
    (task,) = table.add_tasks(["late"])
    table.add(Answers.of(np.array([task, task]), np.array([0, 1]), np.array([3, 3])))
    added = beliefs.current(may_refit=False)
    mean, variance = added.score(added.log_weights[[task]])
    fitted = beliefs.refit()
    assert mean[0] > 4.1  # both workers are harsh
    assert np.allclose((mean, variance), fitted.score(fitted.log_weights[[task]]), atol=0.03)


@pytest.mark.parametrize("estimator", ["auto", "majority"])
def test_a_label_goes_by_distance(estimator):
    votes = np.array([(3, 1, 3), (1, 3, 5), *[(n, n, n) for n in (1, 2, 3, 4, 5) * 4]]).ravel()
    task, worker = np.divmod(np.arange(len(votes)), 3)
    labels = labelled(table_of([scale()], task[-1] + 1, task, worker, votes - 1), estimator)
    assert labels.labels[:7] == ["2", "3", "1", "2", "3", "4", "5"]
    assert labels.delta[:3] == pytest.approx([2 / 3, 1 / 3, 1])
    assert labels.score[:2] == pytest.approx([7 / 3, 3], abs=0.2 if estimator == "auto" else 1e-5)


def test_a_lone_vote_stands_until_noise_has_been_measured():
    table, _ = rated(each=1, centre=4.3)
    labels, given = labelled(table), table.votes().label + 1
    assert labels.labels == [*map(str, given)]
    assert ((labels.low - 0.5 <= given) & (given <= labels.high + 0.5)).all()


def test_with_two_classes_closeness_is_the_lead():
    support = np.array([[3.0, 1], [2, 2], [0, 5], [0, 0]])
    assert closeness(support, np.array([2.0, 7])).tolist() == [0.5, 0, 1, 0]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_estimator_gives_scores(estimator):
    table, truth = rated(n_tasks=200, each=5)
    labels = labelled(table, estimator)
    assert error(labels, truth) < 0.45 * truth.var()
    assert ((labels.low <= labels.score) & (labels.score <= labels.high)).all()
    said = table.question.votes.values[:, 2].reshape(-1, 5) + 1
    among = labels.score.clip(said.min(axis=1), said.max(axis=1)).clip(labels.low, labels.high)
    assert np.abs(labels.label_index + 1 - among).max() <= 0.5 + 1e-6


@pytest.mark.parametrize("estimator", ["auto", "majority"])
@pytest.mark.parametrize("size", [1, 2, 201])
@pytest.mark.parametrize("n_tasks", [0, 1, 50])
def test_scales_of_any_length_with_votes_that_all_agree(estimator, size, n_tasks):
    task = np.repeat(np.arange(n_tasks), 2)
    table = table_of([scale(size)], n_tasks, task, np.arange(len(task)) % 4, 0 * task + size - 1)
    labels = labelled(table, estimator)
    assert labels.labels == [str(size)] * n_tasks
    assert labels.score == pytest.approx(size, rel=0.02)
    assert np.isfinite([labels.confidence, labels.low, labels.high, labels.delta]).all()


@pytest.mark.parametrize("questions", [1, 3])
def test_a_harsh_rater_is_no_spammer(questions):
    def change(label, worker, rng):
        label[worker == 0] = np.maximum(label[worker == 0] - 1, 0)
        label[worker == 1] = rng.integers(0, 5, label[worker == 1].shape)
        label[worker == 2] = 3

    table, truth = rated(questions=questions, change=change)
    workers = appraised(table)
    assert np.flatnonzero(workers["likely_spammer"]).tolist() == [1, 2]
    assert workers["lean"][0] < -1
    assert sorted(np.argsort(workers["skill"])[:2]) == [1, 2]
    assert error(labelled(table), truth) < 0.65 * error(labelled(table, "majority"), truth)


@pytest.mark.parametrize(("shared", "most"), [(True, 0.85), (False, 1.03)])
def test_skill_is_shared_between_unordered_questions_as_far_as_it_carries_over(shared, most):
    rubric, errors = [QuestionSpec(("a", "b", "c"), f"q{n}") for n in range(10)], np.zeros(2)
    for rng in map(np.random.default_rng, range(8)):
        truth, task = rng.integers(0, 3, (60, 10)), np.repeat(np.arange(60), 3)
        worker = rng.random((60, WORKERS)).argsort(axis=1)[:, :3].ravel()
        knows = rng.choice([0.15, 0.9], (WORKERS, 1 if shared else 10))[worker]
        label = np.where(rng.random((180, 10)) < knows, truth[task], rng.integers(0, 3, (180, 10)))
        table = table_of(rubric, 60, task, worker, label)
        alone = [make_estimator("auto").fit(table.votes(n), None) for n in range(10)]
        apart = np.transpose([own.probabilities(own.log_weights).argmax(axis=1) for own in alone])
        errors += np.sum(labelled(table).label_index != truth.ravel()), np.sum(apart != truth)
    assert errors[0] < most * errors[1]


def test_gold_shows_a_lean_that_no_other_vote_could():
    table, _ = rated(each=1)
    table.question.add_history(np.array([(0, right, right - 2) for right in (2, 3, 4) * 10]))
    table.question.add_history(np.array([(n, 2, 2) for n in range(1, WORKERS)] * 30))
    workers = appraised(table)
    assert workers["lean"][0] < -1 < -0.4 < workers["lean"][1:].min()


def test_an_experts_rating_is_final():
    pools = (Pool(), Pool(name="experts", role="expert"))
    table = table_of([scale()], 2, [0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 3, 3], pools)
    table.add(Answers.of(np.array([0]), table.worker("expert", 1), np.array([4])))
    labels = labelled(table)
    assert (labels.labels[0], labels.score[0], labels.sources) == ("5", 5, ["expert", "crowd"])


def test_asking_again_only_in_the_middle_of_the_scale_does_not_mislead_the_fit():
    table, truth = rated(2000, each=2, centre=4.3)
    task, worker, label = table.purchases.T
    kept = np.repeat(np.isin(label[::2], (1, 2)), 2) | (np.arange(len(task)) % 2 == 0)
    labels = labelled(table_of([scale()], 2000, task[kept], worker[kept], label[kept]))
    assert 0.84 < np.mean((labels.low <= truth) & (truth <= labels.high)) < 0.96


def test_unanimous_labels_stand_on_an_uneven_scale_with_wild_votes():
    rng, scale = np.random.default_rng(0), np.array([-2, -1, 0, 5, 10])
    truth = rng.integers(5, size=(400, 1))
    said = scale[np.where(rng.random((400, 3)) < 0.7, truth, rng.integers(5, size=(400, 3)))]
    task, worker = np.indices(said.shape)
    result = aggregate(task.ravel(), worker.ravel(), said.ravel(), ordered=True)
    agreed = np.ptp(said, axis=1) == 0
    assert (np.array(result.labels)[agreed] == said[agreed, 0]).all()
