"""Averaging a matrix over groups of rows and columns."""

import numpy as np

from adaptive.data.arrays import Floats, Ints


def cell_means(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    """Row groups × column groups. Groups are numbered from 0, and none is empty."""
    sizes = np.outer(np.bincount(rows), np.bincount(columns))
    sums = np.bincount((rows[:, None] * sizes.shape[1] + columns).ravel(), matrix.ravel())
    means: Floats = sums.reshape(sizes.shape) / sizes
    return means
