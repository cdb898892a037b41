"""The block estimators on a matrix that the user already has."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.data.settings import checked
from adaptive.estimators import as_estimator
from adaptive.estimators.block import Block, BlockEstimate
from adaptive.estimators.estimator import Estimator

_Share = Annotated[float, Field(strict=True, gt=0, le=1)]


def estimate_matrix(
    matrix: ArrayLike, estimator: Estimator | str = "usvt", *, p_obs: float | None = None
) -> BlockEstimate:
    """Estimate the expected answers and each task's difficulty from a matrix of answers.

    The matrix is tasks × workers, with +1 or −1 for an answer and 0 for none. The result has the
    paper's Ĝ as `g_hat[1]` (class 0 is −1), and `f_hat`, `delta_hat`, `sigma2_hat` and `labels`.
    `p_obs` is the chance that an entry is filled, by default the share that are.

    >>> estimate_matrix([[1, 1, 1, 0], [-1, 0, -1, -1], [1, 1, 0, -1]]).labels.tolist()
    [1, 0, 1]
    """
    answers = np.asarray(matrix)
    if answers.ndim != 2 or not answers.size or not np.isin(answers, (-1, 0, 1)).all():
        raise InputError(
            "Give a matrix of tasks × workers with entries +1, −1, or 0 for no answer."
        )
    if max(answers.shape) > MAX_BLOCK_SIDE:
        raise InputError(f"A block may have at most {MAX_BLOCK_SIDE:,} rows and columns.")
    p_obs = checked(_Share | None, p_obs, "p_obs", "above 0 and at most 1")
    row, column = np.nonzero(answers)
    label = (answers[row, column] > 0).astype(int)
    shape = (answers.shape[0], answers.shape[1])
    block = Block(row, column, label, shape, 2, p_obs or len(row) / answers.size or 1.0)
    estimator = as_estimator(estimator)
    return estimator.estimate_block(block) or BlockEstimate(block, block.matrices(), "no denoising")
