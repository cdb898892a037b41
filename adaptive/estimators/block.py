"""What the matrix estimators share: one matrix for each class, and knowing when not to denoise."""

from abc import abstractmethod

import numpy as np

from adaptive.core.arrays import Floats
from adaptive.core.estimator import Block, BlockEstimate
from adaptive.core.settings import Flag, settings
from adaptive.core.votes import count_pairs
from adaptive.estimators.majority import Majority

_RAGGED = 0.75  # of the planned density


@settings
class BlockEstimator(Majority):
    """Lee and Shah's ESTIMATOR. A task's label is the class with the largest sum over Ĝ.

    With `fallback`, a block that denoising would harm keeps its raw votes.
    """

    fallback: Flag = True

    @abstractmethod
    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        """Ĝ, the estimate of the matrix's expectation. Unobserved entries are 0."""

    def estimate_block(self, block: Block) -> BlockEstimate:
        n_classes = block.n_classes
        raw = count_pairs(block.row, block.label, (block.shape[0], n_classes))
        if min(*block.shape, n_classes) < 2:
            return BlockEstimate(raw, "one task, one worker or one class")
        density = len(block.label) / (block.shape[0] * block.shape[1])
        if self.fallback and density < _RAGGED * block.p_obs:
            return BlockEstimate(raw, "too many workers shared the block")
        matrices = class_matrices(block)
        if self.fallback and (reason := reason_not_to_denoise(np.vstack(matrices))):
            return BlockEstimate(raw, reason)
        estimates = [self.denoise(matrix, block.p_obs) for matrix in matrices]
        if self.fallback and not any(estimate.any() for estimate in estimates):
            return BlockEstimate(raw, "the estimate was all zero")
        sums = np.clip(estimates, -block.p_obs, block.p_obs).sum(axis=2).T
        if n_classes == 2:
            sums = np.hstack([-sums, sums])
        support = (sums * (n_classes - 1) + raw.sum(axis=1, keepdims=True)) / n_classes
        return BlockEstimate(support)


def class_matrices(block: Block) -> list[Floats]:
    """For each class, 1 for a vote for it and −1/(K−1) for one against, so a guess averages 0.

    Two classes need only the second one's matrix.
    """
    matrices: list[Floats] = []
    for label in range(block.n_classes == 2, block.n_classes):
        matrix = np.zeros(block.shape)
        against = -1 / (block.n_classes - 1)
        matrix[block.row, block.column] = np.where(block.label == label, 1, against)
        matrices.append(matrix)
    return matrices


def reason_not_to_denoise(matrix: Floats) -> str | None:
    """Denoising weighs workers unequally, so it pays only if they measurably differ.

    If they are alike, the true direction is the even one, and the top eigenvalue exceeds its
    energy only by what the spiked covariance model predicts from noise.
    """
    rows, columns = matrix.shape
    energies = np.linalg.eigvalsh(matrix.T @ matrix)
    noise = max(energies[:-1].sum() / ((rows - 1) * (columns - 1)), 1e-9)
    if energies[-1] <= noise * (np.sqrt(rows) + np.sqrt(columns)) ** 2:
        return "no signal"
    even = np.square(matrix.sum(axis=1)).sum() / columns
    spike = max(even / (rows * noise) - 1, np.sqrt(columns / rows))
    by_chance = (columns - 1) * (1 + 1 / spike)
    if (energies[-1] - even) / noise <= by_chance + 3 * np.sqrt(2 * by_chance):
        return "the workers look alike"
    return None
