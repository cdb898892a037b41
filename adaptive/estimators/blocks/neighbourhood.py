"""Neighbourhood smoothing (Zhang, Levina and Zhu 2017)."""

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.settings import Positive, settings
from adaptive.estimators.blocks.block import BlockEstimator

_CELLS = 1 << 18  # differences held at once


@settings
class Neighbourhood(BlockEstimator):
    """Replaces each of n rows by the mean of the nearest `bandwidth` × √(ln n / n) of the others,
    does the same for columns, and averages the two.

    Rows need no aligning: tasks with opposite answers are far apart, and so are not neighbours.
    """

    bandwidth: Positive = 1.0

    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        estimate: Floats = (self._smooth_rows(matrix) + self._smooth_rows(matrix.T).T) / 2
        estimate[~matrix.any(axis=1)] = 0  # a task without votes must not borrow an answer
        return estimate

    def _smooth_rows(self, matrix: Floats) -> Floats:
        n = len(matrix)
        if n < 3:  # two rows are compared through a third
            return matrix
        distances = row_distances(matrix)
        np.fill_diagonal(distances, np.inf)
        share = min(self.bandwidth * np.sqrt(np.log(n) / n), 1)
        last = int(share * (n - 2))
        radius = np.partition(distances, last, axis=1)[:, last, None]
        near = distances <= radius + 1e-9
        smooth: Floats = near @ matrix / near.sum(axis=1, keepdims=True)
        return smooth


def row_distances(matrix: Floats) -> Floats:
    """For rows i and j, the largest |⟨row i − row j, row k⟩| over the other rows k."""
    n = len(matrix)
    products = (matrix @ matrix.T).astype(float)
    np.fill_diagonal(products, np.nan)  # fmax skips it, which leaves out k = i and k = j
    step = max(1, _CELLS // n**2)
    parts = [
        np.fmax.reduce(np.abs(products[start : start + step, None] - products), axis=2)
        for start in range(0, n, step)
    ]
    return np.vstack(parts)
