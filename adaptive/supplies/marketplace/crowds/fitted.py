"""The crowd that `calibrate` fits: kinds of worker, and tasks that are hard for all of them."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.crowds.model import CrowdModel, Table, table_shape
from adaptive.supplies.marketplace.spread import check_shares, pick

MOST_CORRELATION = 0.99
Correlation = Annotated[float, Field(strict=True, ge=0, le=MOST_CORRELATION)]

_TINY = 1e-9


def chance_right(recall: Floats, correlation: Floats | float, hardness: Floats) -> Floats:
    """A Gaussian copula: over standard normal `hardness`, the mean is still `recall`."""
    threshold = ndtri(np.clip(recall, _TINY, 1 - _TINY))
    return np.asarray(ndtr((threshold - correlation**0.5 * hardness) / (1 - correlation) ** 0.5))


def mistakes(matrices: Floats) -> Floats:
    """Where each row's wrong answers go."""
    wrong = (matrices + _TINY) * (1 - np.eye(matrices.shape[-1]))
    return np.asarray(wrong / wrong.sum(axis=-1, keepdims=True))


@settings
class Fitted(CrowdModel):
    """Each kind of worker has a share of the pool and a confusion matrix, `[truth][answer]`.

    `task_correlation`, for each class, says how much mistakes gather on the same tasks. Each task
    also has one tempting wrong answer, which takes the share `decoy` of its mistakes.
    """

    evenly_hired = True

    matrices: Annotated[tuple[Table, ...], Field(min_length=1, max_length=100)]
    shares: tuple[Probability, ...] | None = None
    task_correlation: tuple[Correlation, ...] | None = None
    decoy: Probability = 0.0

    def check(self, n_classes: int) -> None:
        check_shares(self.shares, len(self.matrices), "matrices")
        for number, matrix in enumerate(self.matrices, 1):
            name = f"matrix {number} in matrices"
            if table_shape(matrix, name) != (n_classes, n_classes):
                raise ValueError(f"{name} needs {n_classes} rows and columns.")
            for row in matrix:
                check_shares(row, n_classes, f"answers in a row of {name}")
        if self.task_correlation is not None and len(self.task_correlation) != n_classes:
            raise ValueError(f"task_correlation needs a value for each of {n_classes} classes.")

    @cached_property
    def _tables(self) -> tuple[Floats, Floats, Floats, Floats]:
        matrices = np.array(self.matrices)
        matrices /= matrices.sum(axis=2, keepdims=True)
        decoys = mistakes(np.average(matrices, axis=0, weights=self.shares)).cumsum(axis=1)
        correlation = np.array(self.task_correlation or [0.0] * len(decoys))
        return matrices.diagonal(axis1=1, axis2=2), mistakes(matrices), decoys, correlation

    def task_traits(self, u: Floats) -> Floats:
        return np.column_stack([ndtri(u[:, 0]), u[:, 1]])

    def worker_traits(self, u: Floats) -> Floats:
        return pick(u[:, :1], self.shares, len(self.matrices)).astype(float)

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        recall, wrong, decoys, correlation = self._tables
        kind, rows = worker[..., 0].astype(int), np.arange(len(truth))
        right = chance_right(recall[kind, truth], correlation[truth], tasks[:, 0])
        answers: Floats = wrong[kind, truth]
        if self.decoy:
            answers *= 1 - self.decoy
            answers[rows, (decoys[truth] >= tasks[:, 1:]).argmax(axis=1)] += self.decoy
        answers *= (1 - right)[:, None]
        answers[rows, truth] += right
        return answers
