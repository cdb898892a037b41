"""What the matrix estimators share: one matrix for each class, and knowing when not to denoise."""

from abc import abstractmethod

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.settings import Flag, settings
from adaptive.estimators.block import Block, BlockEstimate
from adaptive.estimators.classic.majority import Majority

_RAGGED = 0.75  # of the planned density
_MOST_FROM_ONE_BLOCK = 10.0


@settings
class BlockEstimator(Majority):
    """Lee and Shah's ESTIMATOR. A task's label is the class with the largest sum over Ĝ.

    With `fallback`, a block that denoising would harm keeps its raw votes.
    """

    denoises_blocks = True

    fallback: Flag = True

    @abstractmethod
    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        """Ĝ, the estimate of the matrix's expectation. Unobserved entries are 0."""

    def estimate_block(self, block: Block, previous: BlockEstimate | None = None) -> BlockEstimate:
        total, blocks = previous.difference if previous else (0.0, 0)

        def result(g_hat: Floats | None, fallback: str | None = None) -> BlockEstimate:
            return BlockEstimate(block, g_hat, fallback, (total, blocks))

        if min(*block.shape, block.n_classes) < 2:
            return result(None, "one task, one worker or one class")
        cells = block.p_obs * block.shape[0] * block.shape[1]
        if self.fallback and len(block.label) < _RAGGED * cells:
            return result(None, "too many workers shared the block")
        raw = block.matrices()
        matrices = raw[1:] if block.n_classes == 2 else raw  # two classes mirror each other
        if self.fallback:
            # The crowd decides, not one block: a raw row sum is far noisier than a denoised
            # one, so a few raw blocks would drown out the rest of a task's evidence.
            total, blocks = total + worker_difference(np.vstack(list(matrices))), blocks + 1
            if total / blocks <= 1 + 2 / np.sqrt(blocks):
                return result(None, "no sign that the workers differ")
        g_hat = np.array([self.denoise(matrix, block.p_obs) for matrix in matrices])
        if self.fallback and not g_hat.any():
            return result(None, "the estimate was all zero")
        g_hat = g_hat.clip(-block.p_obs, block.p_obs)  # which Hoeffding's step needs
        return result(np.vstack([-g_hat, g_hat]) if block.n_classes == 2 else g_hat)


def worker_difference(matrix: Floats) -> float:
    """How much the workers differ, in standard deviations from what chance would show.

    Denoising weighs workers unequally, so it pays only if they do. If they are alike, the true
    direction is the even one, and its energy predicts the top eigenvalue through the spiked
    covariance model.
    """
    rows, columns = matrix.shape
    energies = np.linalg.eigvalsh(matrix.T @ matrix)
    noise = max(energies[:-1].sum() / ((rows - 1) * (columns - 1)), 1e-9)
    even = np.square(matrix.sum(axis=1)).sum() / columns / noise
    spike = max(even / rows - 1, np.sqrt(columns / rows))
    by_chance = (columns - 1) * (1 + 1 / spike)
    excess = energies[-1] / noise - rows * (1 + spike) - by_chance
    return float(min(excess / np.sqrt(2 * by_chance), _MOST_FROM_ONE_BLOCK))
