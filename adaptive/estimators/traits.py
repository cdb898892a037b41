"""How workers differ, and how far that carries over from one question to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints

_FEW_WORKERS = 4.0  # imagined at the presumed variances, which the job then measures
_POOL = 0.3  # the variance of a pool's part
_STEP = 0.7  # of Newton's, as the workers of a task all move at once


class Evidence(NamedTuple):
    """For each worker, the slope and the curvature of the log likelihood in one trait."""

    slope: Floats
    curvature: Floats


class Trait:
    """A number for each question and worker: their pool's, plus their own, plus the question's.

    How much workers differ in each part is measured, so questions share what the votes bear out.
    """

    def __init__(self, presumed: tuple[float, float], pool: Ints, n_questions: int) -> None:
        self._presumed, self._pool = np.array(presumed), pool
        self._variances: Floats = self._presumed
        self.values = np.zeros((n_questions, len(pool)))
        self.doubt = np.zeros_like(self.values)
        self.elsewhere = np.zeros_like(self.values)  # as the other questions alone would have it

    def learn(self, evidence: Sequence[Evidence], say: Floats) -> None:
        """One damped Newton step. `say` weighs the workers whose mean is kept at 0."""
        slope, curvature = np.moveaxis(np.array(evidence, float), 1, 0)
        shared, own = self._variances
        pull, kept = slope + curvature * self.values, 1 / (1 + own * curvature)
        worker_pull, worker_curvature = (pull * kept).sum(axis=0), (curvature * kept).sum(axis=0)
        free = 1 / (1 + shared * worker_curvature)
        of_pool = np.bincount(self._pool, worker_pull * free) / (
            np.bincount(self._pool, worker_curvature * free) + 1 / _POOL
        )
        of_worker = shared * free * (worker_pull - worker_curvature * of_pool[self._pool])
        common = of_pool[self._pool] + of_worker
        of_question = own * kept * (pull - curvature * common)
        self.values += _STEP * (common + of_question - self.values)
        self.values -= ((self.values * say).sum(axis=1) / (say.sum(axis=1) + 1e-9))[:, None]
        self.doubt = own * kept + kept**2 * shared * free
        rest = worker_curvature - curvature * kept
        self.elsewhere = (worker_pull - pull * kept - rest * of_pool[self._pool]) * shared
        self.elsewhere /= 1 + shared * rest
        # MacKay's update: the squares, over how many of them the votes determine.
        squares = np.array([of_worker @ of_worker, np.square(of_question).sum()])
        shown = (1 - kept) * (1 - curvature * kept * shared * free)
        counts = np.array([(1 - free).sum(), shown.sum()])
        self._variances = (squares + _FEW_WORKERS * self._presumed) / (counts + _FEW_WORKERS)
