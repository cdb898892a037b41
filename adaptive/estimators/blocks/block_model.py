"""A stochastic block model, fitted by least squares."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.data.settings import settings
from adaptive.estimators.blocks.block import BlockEstimator
from adaptive.estimators.blocks.cell_means import cell_means

_TypeCount = Annotated[int, Field(strict=True, ge=1, le=MAX_BLOCK_SIDE)]
_ROUNDS = 10


@settings
class BlockModel(BlockEstimator):
    """Gives each task a type and a sign, each worker a type, and each pair of types one mean.

    Fitting signs lets tasks of one type share their evidence whatever their answers. The fit
    starts from majority signs and spectral clusters, and alternates between tasks and workers.
    Of the fits with up to `task_types` types, the one that describes the block most briefly wins.
    """

    task_types: _TypeCount = 3
    worker_types: _TypeCount = 3

    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        estimate = np.zeros(matrix.shape)
        voted = matrix.any(axis=1)  # a task without votes must not borrow an answer
        if voted.any():
            estimate[voted] = self._fit_block(matrix[voted])
        return estimate

    def _fit_block(self, matrix: Floats) -> Floats:
        signs = np.where(matrix.sum(axis=1, keepdims=True) < 0, -1.0, 1.0)
        left, values, right = np.linalg.svd(signs * matrix, full_matrices=False)
        fits = []
        # A spare task type would collect the rows whose majority is wrong, and keep them wrong.
        for count in range(1, min(self.task_types, len(matrix)) + 1):
            rank = min(count, self.worker_types)
            rows = _clusters((left * values)[:, :rank], count)
            columns = _clusters((right.T * values)[:, :rank], self.worker_types)
            fits.append(_refine(matrix, signs, rows, columns))
        return min(fits, key=lambda fit: fit[0])[1]


def _refine(matrix: Floats, signs: Floats, rows: Ints, columns: Ints) -> tuple[float, Floats]:
    """The fit's cost, in nats to describe the residuals, the types and the means; and the fit."""
    cdist = scipy.spatial.distance.cdist
    for _ in range(_ROUNDS):
        before = signs, rows, columns
        profiles = cell_means(signs * matrix, rows, columns)[:, columns]
        nearest = cdist(matrix, np.vstack([profiles, -profiles])).argmin(axis=1)
        signs = np.where(nearest < len(profiles), 1.0, -1.0)[:, None]
        rows = _renumber(nearest % len(profiles))
        aligned = signs * matrix
        profiles = cell_means(aligned, rows, columns)[rows].T
        columns = _renumber(cdist(aligned.T, profiles).argmin(axis=1))
        if all(map(np.array_equal, before, (signs, rows, columns))):
            break
    means = cell_means(signs * matrix, rows, columns)
    fitted = signs * means[np.ix_(rows, columns)]
    residuals = matrix.size * np.log(np.mean((matrix - fitted) ** 2) + 1e-12)
    types = np.dot(matrix.shape, np.log(means.shape))
    return float(types + (residuals + means.size * np.log(matrix.size)) / 2), fitted


def _clusters(points: Floats, count: int) -> Ints:
    """Ward's method, because it needs no random start."""
    if count == 1 or len(points) <= count:
        return np.arange(len(points)) % count
    tree = scipy.cluster.hierarchy.ward(scipy.spatial.distance.pdist(points))
    return _renumber(scipy.cluster.hierarchy.fcluster(tree, count, "maxclust"))


def _renumber(types: Ints) -> Ints:
    """Numbered from 0, with no empty type."""
    numbers: Ints = (np.bincount(types) > 0).cumsum() - 1
    return numbers[types]
