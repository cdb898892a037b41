"""Dawid and Skene's model with a confusion matrix for each worker."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.supplies.marketplace.crowds.model import (
    CrowdModel,
    Table,
    alike,
    table_shape,
    wrong_evenly,
)
from adaptive.supplies.marketplace.spread import check_shares

_MEAN_WORKER = -1.0  # in place of a seed


@settings
class Confusion(CrowdModel):
    """`matrix[truth][answer]` is the crowd's mean. Each row of a worker's own matrix is drawn
    from a Dirichlet distribution around it, more tightly as `concentration` grows."""

    matrix: Table | None = None
    # Below this floor, a whole row of gamma draws can underflow to zero.
    concentration: Annotated[float, Field(strict=True, ge=0.1, le=1e9)] = 5.0

    def check(self, n_classes: int) -> None:
        if self.matrix is None:
            return
        if table_shape(self.matrix, "matrix") != (n_classes, n_classes):
            raise ValueError(f"matrix needs a row and a column for each of {n_classes} classes.")
        for number, row in enumerate(self.matrix, 1):
            check_shares(row, n_classes, f"answers in row {number} of matrix")

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :0]

    def worker_traits(self, u: Floats) -> Floats:
        # A seed stands for the matrix, which would be too large to keep with many classes.
        seeds: Floats = np.floor(u[:, :1] * 2.0**53)
        return seeds

    def reference_workers(self) -> Floats:
        return np.array([[_MEAN_WORKER]])

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        mean, answers = _mean_matrix(self.matrix, n_classes), np.empty((len(truth), n_classes))
        for seed, rows in alike(worker[..., 0], len(truth)):
            matrix = mean
            if seed != _MEAN_WORKER:
                matrix = np.random.default_rng(int(seed)).gamma(mean * self.concentration)
            answers[rows] = (matrix / matrix.sum(axis=1, keepdims=True))[truth[rows]]
        return answers


@lru_cache(maxsize=16)
def _mean_matrix(given: Table | None, n_classes: int) -> Floats:
    if given is not None:
        return np.array(given)
    accuracy, classes = np.linspace(0.75, 0.65, n_classes), np.arange(n_classes)
    # Half of the mistakes go to the next class, and the rest fall evenly.
    matrix = wrong_evenly(accuracy, classes, n_classes) / 2
    matrix[classes, (classes + 1) % n_classes] += (1 - accuracy) / 2
    matrix[classes, classes] = accuracy
    return matrix
