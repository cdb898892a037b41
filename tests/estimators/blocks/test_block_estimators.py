from itertools import permutations

import numpy as np
import pytest

from adaptive.estimators import make_estimator
from adaptive.estimators.blocks.neighbourhood import row_distances
from adaptive.estimators.blocks.sort_and_smooth import lower_variation
from adaptive.supplies.draws import uniforms
from adaptive.supplies.marketplace.crowds import make_crowd
from adaptive.supplies.marketplace.crowds.model import TRAIT_DRAWS
from benchmarks.estimators import ESTIMATORS, draw_block, errors, majority_errors
from tests.support import summary_of

MADE_FOR = {
    "usvt": "low-rank",
    "neighbourhood": "function",
    "sort-and-smooth": "monotone",
    "block-model": "types",
}


def blocks_of(table, shape, count, p_obs=1.0, n_classes=2):
    model, rng = make_crowd(table, n_classes, "skill"), np.random.default_rng(0)
    return [draw_block(model, shape, p_obs, rng, n_classes) for _ in range(count)]


def squared_error(estimator, model, side, p_obs, rng):
    """Of Ĝ against the G that the votes were drawn from."""
    truth = rng.integers(2, size=side)
    tasks = model.task_traits(uniforms(rng, side, TRAIT_DRAWS))
    workers = model.worker_traits(uniforms(rng, side, TRAIT_DRAWS))
    second = np.column_stack([model.probabilities(truth, tasks, w, 2)[:, 1] for w in workers])
    votes = np.where(rng.random(second.shape) < second, 1.0, -1.0)
    votes *= rng.random(second.shape) < p_obs
    return np.mean((estimator.denoise(votes, p_obs) - p_obs * (2 * second - 1)) ** 2)


@pytest.mark.parametrize("p_obs", [1.0, 0.6])
@pytest.mark.parametrize(("name", "crowd"), MADE_FOR.items())
def test_error_falls_as_blocks_grow_on_the_crowd_it_is_made_for(name, crowd, p_obs):
    estimator, rng = make_estimator(f"{name}(fallback=false)"), np.random.default_rng(0)
    model, sides = make_crowd({"model": crowd}, 2, "skill"), (8, 32, 128)
    matrix = [
        np.mean([squared_error(estimator, model, side, p_obs, rng) for _ in range(256 // side)])
        for side in sides
    ]
    labels = [
        errors(estimator, blocks_of({"model": crowd}, (side, side), count, p_obs)).mean()
        for side, count in zip(sides, (32, 24, 3), strict=True)
    ]
    for small, medium, large in (matrix, labels):
        assert small > medium > large
        assert large < small / 3


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_beats_majority_when_experts_hide_among_spammers(name, n_classes):
    blocks = blocks_of({"worker": 1.0, "spammers": 0.7}, (60, 20), 15, n_classes=n_classes)
    share = 0.9 if name == "neighbourhood" else 0.75  # 20 votes place a neighbour only roughly
    assert errors(make_estimator(name), blocks).mean() < share * majority_errors(blocks).mean()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_noiseless_block_with_mixed_signs_is_kept(name):
    matrix = np.outer([1.0, -1.0] * 16, np.ones(12))
    assert make_estimator(name).denoise(matrix, 1) == pytest.approx(matrix)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (2, 2), (3, 40), (50, 3), (9, 9)])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_any_shape_and_density_and_no_answer_without_votes(name, shape):
    estimator, rng = make_estimator(name), np.random.default_rng(0)
    assert not estimator.denoise(np.zeros(shape), 0.5).any()
    for p_obs in (0.05, 0.5, 1):
        matrix = rng.choice([-1.0, 1.0], shape) * (rng.random(shape) < p_obs)
        before = matrix.copy()
        estimate = estimator.denoise(matrix, p_obs)
        assert np.array_equal(matrix, before)
        assert estimate.shape == shape
        assert np.isfinite(estimate).all()
        assert np.allclose(estimate[~matrix.any(axis=1)], 0)


def test_row_distances_follow_their_definition():
    matrix = np.random.default_rng(0).choice([-1.0, 0.0, 1.0], (6, 9))
    expected = np.zeros((6, 6))
    for i, j, k in permutations(range(6), 3):
        expected[i, j] = max(expected[i, j], abs((matrix[i] - matrix[j]) @ matrix[k]))
    assert row_distances(matrix) == pytest.approx(expected)


def test_total_variation_shrinks_a_step_by_the_exact_amount():
    step = np.array([[0.0, 0.0, 1.0, 1.0]] * 2)
    exact = np.array([[0.1, 0.1, 0.9, 0.9]] * 2)  # each side moves by the weight over its width
    assert lower_variation(step, 0.2) == pytest.approx(exact, abs=1e-3)
    assert lower_variation(step.T, 0.2) == pytest.approx(exact.T, abs=1e-3)


def test_without_realigning_sort_and_smooth_repeats_the_majority():
    blocks = blocks_of({"worker": 1.0, "spammers": 0.7}, (32, 31), 10)
    plain = make_estimator("sort-and-smooth(realign=0, fallback=false)")
    assert errors(plain, blocks) == pytest.approx(majority_errors(blocks))


def test_the_block_model_recovers_planted_types_and_signs():
    means = np.array([[0.9, 0.1, 0.3], [0.2, 0.8, -0.1]])
    signs = np.random.default_rng(0).choice([-1, 1], (20, 1))
    matrix = signs * means[np.ix_(np.arange(20) % 2, np.arange(15) % 3)]
    assert make_estimator("block-model(task_types=2)").denoise(matrix, 1) == pytest.approx(matrix)


@pytest.mark.parametrize("policy", ["static", "delta", "interleave"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_denoises_blocks_under_each_batch_policy(name, policy, monkeypatch):
    cls, shapes = type(make_estimator(name)), []
    denoise = cls.denoise

    def counted(self, matrix, p_obs):
        shapes.append(matrix.shape)
        return denoise(self, matrix, p_obs)

    monkeypatch.setattr(cls, "denoise", counted)
    changes = {"policy": policy, "estimator": name, "tasks.count": 64, "budget.votes_per_task": 40}
    summary = summary_of("spammer-hammer", {**changes, "pools.crowd.skill.task": 1.0})
    assert shapes
    assert summary["votes"] <= 64 * 40
    assert summary["accuracy"] > 0.93
