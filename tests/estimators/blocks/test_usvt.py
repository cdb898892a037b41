import numpy as np
import pytest

from adaptive.estimators.block import Block
from adaptive.estimators.blocks.usvt import Usvt


def block_of(labels, n_classes):
    row, column = np.indices(labels.shape)
    return Block(row.ravel(), column.ravel(), labels.ravel(), labels.shape, n_classes, 1.0)


def errors(estimator, accuracy, n_classes, blocks=40):
    rng = np.random.default_rng(0)
    wrong = np.zeros(2)
    for _ in range(blocks):
        truth = rng.integers(n_classes, size=(32, 1))
        other = (truth + rng.integers(1, n_classes, size=(32, 32))) % n_classes
        labels = np.where(rng.random((32, 32)) < accuracy, truth, other)
        counts = np.stack([(labels == label).sum(axis=1) for label in range(n_classes)], axis=1)
        support = estimator.estimate_block(block_of(labels, n_classes)).support
        wrong += [(scores.argmax(axis=1) != truth[:, 0]).mean() for scores in (support, counts)]
    return wrong / blocks


@pytest.mark.parametrize("n_classes", [2, 4])
def test_denoising_finds_the_experts_among_guessers(n_classes):
    accuracy = np.where(np.arange(32) < 7, 1, 1 / n_classes)
    denoised, raw = errors(Usvt(), accuracy, n_classes)
    assert denoised < raw / 3


def test_the_fallback_spares_identical_workers():
    denoised, raw = errors(Usvt(), 0.65, 2)
    assert denoised == pytest.approx(raw, abs=0.005)
    assert errors(Usvt(fallback=False), 0.65, 2)[0] > raw + 0.01


def test_the_textbook_rule_zeroes_a_small_block_and_the_rank_floor_does_not():
    matrix = np.random.default_rng(1).choice([-1.0, 1.0], (8, 8))
    assert not Usvt(min_rank=0).denoise(matrix, 1).any()
    assert np.linalg.matrix_rank(Usvt().denoise(matrix, 1)) == 1


def test_a_noiseless_block_is_kept_exactly():
    matrix = np.outer([1, -1] * 8, [1] * 12 + [-1] * 4).astype(float)
    assert Usvt().denoise(matrix, 1) == pytest.approx(matrix)
