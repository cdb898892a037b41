"""The block estimators on a matrix that the user already has."""

import numpy as np
from numpy.typing import ArrayLike

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.estimators import as_estimator
from adaptive.estimators.block import Block, BlockEstimate
from adaptive.estimators.estimator import Estimator


def estimate_matrix(
    matrix: ArrayLike, estimator: Estimator | str = "usvt", *, p_obs: float | None = None
) -> BlockEstimate:
    """Ĝ, F̂, δ̂ and σ̂² for tasks × workers answers of +1 or −1, with 0 for none.

    Class 0 is −1 and class 1 is +1, so the paper's Ĝ is `g_hat[1]`. Without `p_obs`, it is the
    share of entries that are filled.
    """
    answers = np.asarray(matrix)
    if answers.ndim != 2 or not answers.size or not np.isin(answers, (-1, 0, 1)).all():
        raise InputError(
            "Give a matrix of tasks × workers with entries +1, −1, or 0 for no answer."
        )
    if max(answers.shape) > MAX_BLOCK_SIDE:
        raise InputError(f"A block may have at most {MAX_BLOCK_SIDE:,} rows and columns.")
    if p_obs is not None and not 0 < p_obs <= 1:
        raise InputError(f"p_obs must be above 0 and at most 1, not {p_obs!r}.")
    row, column = np.nonzero(answers)
    label = (answers[row, column] > 0).astype(int)
    shape = (answers.shape[0], answers.shape[1])
    block = Block(row, column, label, shape, 2, p_obs or len(row) / answers.size or 1.0)
    estimator = as_estimator(estimator)
    return estimator.estimate_block(block) or BlockEstimate(block, block.matrices(), "no denoising")
