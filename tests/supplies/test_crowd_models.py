import copy
import json
import math
import pickle
from statistics import NormalDist

import numpy as np
import pytest

from adaptive.data.errors import InputError, PluginError
from adaptive.supplies.draws import uniforms
from adaptive.supplies.marketplace.crowds import CROWD_MODELS, crowd_table, make_crowd
from adaptive.supplies.marketplace.crowds.model import TRAIT_DRAWS
from adaptive.supplies.marketplace.settings import PoolSettings, TaskSettings
from adaptive.supplies.marketplace.world import Crowd, Tasks
from benchmarks.estimators import MODELS
from tests.support import events_of, named, summary_of

MIX = {"spammers": 0.1, "one_answer": 0.15, "adversaries": 0.2}


def chances(table, n_classes=2, tasks=12, workers=40):
    """Tasks × workers × classes, when task i has answer i mod `n_classes`."""
    model, rng = make_crowd(table, n_classes, "skill"), np.random.default_rng(0)
    truth = np.arange(tasks) % n_classes
    traits = model.task_traits(uniforms(rng, tasks, TRAIT_DRAWS))
    crowd = model.worker_traits(uniforms(rng, workers, TRAIT_DRAWS))
    return np.stack([model.probabilities(truth, traits, w, n_classes) for w in crowd], axis=1)


def accuracies(table, n_classes=2, **sizes):
    rows = chances(table, n_classes, **sizes)
    return rows[np.arange(len(rows)), :, np.arange(len(rows)) % n_classes]


def crowd_of(table, n_classes=2, size=None):
    tasks = Tasks(TaskSettings(count=30, classes=tuple("abcde"[:n_classes])), 0)
    return Crowd(PoolSettings(name="crowd", skill=table, size=size), tasks, 0), tasks.truth


def gaps_by_counting(crowd, truth, count):
    rows = np.arange(len(truth))
    shares = np.mean([crowd.probabilities(crowd.worker(n), rows) for n in range(count)], axis=0)
    return [row[a] - np.delete(row, a).max() for row, a in zip(shares, truth, strict=True)]


@pytest.mark.parametrize("mix", [{}, MIX])
@pytest.mark.parametrize("name", MODELS)
def test_defaults_give_distributions_and_survive_json(name, mix):
    table = {"model": name, **mix}
    for n_classes in (2,) if name == "gaussian" else (2, 5):
        rows = chances(table, n_classes)
        assert rows.min() >= 0
        assert rows.sum(axis=2) == pytest.approx(1)
        written = json.loads(json.dumps(crowd_table(make_crowd(table, n_classes, "skill"))))
        assert crowd_table(make_crowd(written, n_classes, "skill")) == written
        assert np.array_equal(chances(written, n_classes), rows)


@pytest.mark.parametrize("name", MODELS)
def test_true_gaps_match_a_count_over_the_workers(name):
    n_classes = 2 if name == "gaussian" else 3
    crowd, truth = crowd_of({"model": name, **MIX}, n_classes, size=40)
    assert crowd.true_gaps == pytest.approx(gaps_by_counting(crowd, truth, 40))
    crowd, truth = crowd_of({"model": name}, n_classes)
    assert crowd.true_gaps == pytest.approx(gaps_by_counting(crowd, truth, 1500), abs=0.04)
    assert crowd.true_gaps.min() > 0


def test_an_unlimited_pool_weighs_mix_ins_by_their_exact_shares():
    crowd, truth = crowd_of({"model": "one-coin", "worker": 0.9, **MIX, "one_answer_class": 1})
    assert crowd.true_gaps == pytest.approx(0.55 * 0.8 - 0.2 + np.where(truth, 0.15, -0.15))


def test_typical_workers_keep_the_spread_that_a_mean_worker_hides():
    model = make_crowd({"model": "types", "spammers": 0.25}, 2, "skill")
    truth, task = np.zeros(1, int), model.task_traits(np.full((1, TRAIT_DRAWS), 0.5))
    right = np.array([model.probabilities(truth, task, w, 2) for w in model.typical_workers(128)])
    assert np.mean((2 * right - 1) ** 2) == pytest.approx(0.75 * 0.9**2 / 3, abs=0.01)


def test_mix_ins_take_their_shares_and_leave_the_honest_as_they_were():
    plain, mixed = (chances(table, 4, 60, 3000) for table in ({}, MIX))
    honest = (plain == mixed).all(axis=(0, 2))
    spammer = (mixed == 0.25).all(axis=(0, 2))
    one_answer = (mixed[..., 0] == 1).all(axis=0)
    adversary = ~(honest | spammer | one_answer)
    shares = [part.mean() for part in (honest, spammer, one_answer, adversary)]
    assert shares == pytest.approx([0.55, 0.1, 0.15, 0.2], abs=0.025)
    assert plain[0, adversary, 0].mean() == pytest.approx(0.85, abs=0.015)
    agreed = mixed[:, adversary].mean(axis=1)
    assert (agreed.max(axis=1) == 1).all()
    assert set((agreed.argmax(axis=1) - np.arange(60)) % 4) == {1, 2, 3}


def test_confusion_matrices_scatter_as_a_dirichlet():
    matrix = np.array([[0.7, 0.3, 0.0], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]])
    table = {"model": "confusion", "matrix": matrix.tolist(), "concentration": 9}
    rows = chances(table, 3, 3, 3000)
    assert rows.mean(axis=1) == pytest.approx(matrix, abs=0.01)
    assert rows.var(axis=1) == pytest.approx(matrix * (1 - matrix) / 10, rel=0.15)


def test_types_has_specialists():
    expert = accuracies({"model": "types"}, tasks=60) == 0.95
    kinds = np.unique(expert, axis=0)
    assert len(kinds) == 3
    assert (kinds.sum(axis=0) == 1).all()


def test_monotone_rises_both_ways_once_sorted():
    f = accuracies({"model": "monotone"})
    ordered = f[np.ix_(f.sum(axis=1).argsort(), f.sum(axis=0).argsort())]
    assert all((np.diff(ordered, axis=axis) > 0).all() for axis in (0, 1))
    assert (np.diff(f, axis=0) < 0).any()


def test_gaussian_bias_favours_the_second_class():
    f = accuracies({"model": "gaussian", "ability": 1, "bias": 0.6, "variance": 4})
    assert f[:2, 0] == pytest.approx([NormalDist().cdf(0.2), NormalDist().cdf(0.8)])


def test_logistic_follows_its_formula_and_guesses_at_zero():
    table = {"model": "logistic", "ability": 2, "ease": 0.75}
    assert accuracies(table) == pytest.approx(1 / (1 + math.exp(-1.5)))
    assert accuracies({**table, "ability": 0}, 5) == pytest.approx(0.2)


@pytest.mark.parametrize("rank", [1, 2, 7])
def test_low_rank_has_its_rank(rank):
    assert np.linalg.matrix_rank(accuracies({"model": "low-rank", "rank": rank})) == rank


def test_a_lambda_runs_in_a_scenario_and_is_logged_by_name():
    skill = {"model": "function", "f": lambda t, w: 1 if t < 2 else 0}
    source = {"tasks": {"count": 20}, "pools": {"crowd": {"skill": skill}}, "policy": "fixed"}
    assert summary_of(source)["accuracy"] == 1
    events = events_of(source)
    assert "<lambda>" in json.dumps(events[0])
    assert {event["true_delta"] for event in named(events, "task_arrived")} == {1}


def test_a_function_is_the_same_by_name_as_a_callable_and_on_arrays():
    table = crowd_table(make_crowd({"model": "function", "f": math.pow}, 2, "skill"))
    assert json.loads(json.dumps(table))["f"] == "math:pow"
    expected = chances({"model": "function", "f": "numpy:power", "vectorized": True})
    for again in (copy.deepcopy(table), pickle.loads(pickle.dumps(table))):
        assert chances(again) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda t, w: 1.25, "returned 1.25 .* between 0 and 1"),
        (lambda t, w: np.sqrt(-t), "returned nan"),
        (lambda t, w: 1 / 0, "raised ZeroDivisionError"),
        (lambda t, w: None, "one number"),
        (lambda t, w: [t, w], "one number"),
        (lambda t: t, "raised TypeError"),
        ("math:pi", "must be a function"),
        ("math:absent", "Cannot import"),
    ],
)
def test_a_broken_function_is_refused_when_it_is_read(f, message):
    with pytest.raises(PluginError, match=message):
        make_crowd({"model": "function", "f": f}, 2, "")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"model": "gaussian"}, "two classes"),
        ({"model": "gaussian", "variance": -1}, "negative"),
        ({"model": "logistic", "ability": math.nan}, "ability"),
        ({"model": "logistic", "ease": 1e300}, "ease"),
        ({"model": "confusion", "matrix": [[1, 0], [0, 1]]}, "3 classes"),
        ({"model": "confusion", "matrix": [[0, 0, 0]] * 3}, "add up to 0"),
        ({"model": "confusion", "concentration": 0}, "concentration"),
        ({"model": "types", "accuracy": [[0.5], []]}, "one length"),
        ({"model": "types", "worker_shares": [1]}, "1 shares for 3"),
        ({"model": "monotone", "accuracy": [[0.9, 0.6]]}, "must not fall"),
        ({"model": "low-rank", "rank": 0}, "rank"),
        ({"model": "function", "f": 3}, "module:name"),
        ({"spammers": 0.6, "adversaries": 0.6}, "above 1"),
        ({"spammers": math.nan}, "spammers"),
        ({"spamers": 0.1}, "Did you mean 'spammers'"),
        ({"one_answer": 0.1, "one_answer_class": 3}, "below 3"),
    ],
)
def test_bad_settings_are_named(table, message):
    with pytest.raises(InputError, match=message):
        make_crowd(table, 3, "skill")


@pytest.mark.parametrize(
    "table",
    [
        {"model": "gaussian", "ability": 0, "bias": 0, "variance": 0},
        {"model": "gaussian", "ability": 1e9, "variance": {"mean": 0, "sd": 1e9}},
        {"model": "logistic", "ability": {"mean": 0, "sd": 1e9}, "ease": 1e9},
        {"model": "confusion", "concentration": 0.1},
        {"model": "confusion", "concentration": 1e9, "matrix": [[1, 0], [1, 0]]},
        {"model": "low-rank", "concentration": 0.05, "rank": 1, "worker": 1},
        {"model": "low-rank", "concentration": 1e6, "rank": 64, "worker": 1},
        {"model": "monotone", "accuracy": [[0]]},
        {"model": "types", "worker_shares": [0, 0, 1]},
        {"adversaries": 1},
    ],
)
def test_extreme_settings_still_give_distributions(table):
    rows = chances(table, workers=300)
    assert rows.min() >= 0
    assert np.allclose(rows.sum(axis=2), 1)
    assert np.abs(crowd_of(table)[0].true_gaps).max() <= 1 + 1e-9


@pytest.mark.parametrize("mix", [{}, MIX])
@pytest.mark.parametrize("name", sorted(set(CROWD_MODELS) - {"fitted"}))
def test_many_workers_at_once_answer_as_each_would_alone(name, mix):
    crowd, truth = crowd_of({"model": name, **mix})
    workers, tasks = [crowd.worker(number) for number in range(12)], np.arange(len(truth))
    alone = [crowd.labels([worker], 0 * tasks, tasks) for worker in workers]
    together = crowd.labels(workers, np.arange(12).repeat(len(tasks)), np.tile(tasks, 12))
    assert np.array_equal(together, np.concatenate(alone))
    traits = crowd.model.task_traits(uniforms(np.random.default_rng(0), 12, TRAIT_DRAWS))
    rows = np.array([worker.traits for worker in workers])
    each = [crowd.model.probabilities(truth[:12], traits, row, 2)[n] for n, row in enumerate(rows)]
    assert np.allclose(crowd.model.probabilities(truth[:12], traits, rows, 2), each)
