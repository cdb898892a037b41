"""Skill as agreement with the likely labels, and other steps that the classic estimators share."""

from typing import TypedDict

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.votes import Votes
from adaptive.estimators.estimator import TYPICAL_ADVANTAGE
from adaptive.estimators.starting import with_prelabels

SKILL_PRIOR = 4.0  # votes


class Skills(TypedDict):
    """Keyword arguments of an `Estimate`."""

    skill: Floats
    pool_skill: Floats
    prelabel_skill: float


class Agreement:
    """Counts gold answers in, and the pre-labels as the last worker."""

    def __init__(self, votes: Votes, smoothing: float = SKILL_PRIOR) -> None:
        task, self.worker, label, self._pools = with_prelabels(votes)
        self.cell = task.astype(np.int64) * votes.n_classes + label  # in tasks × classes, flat
        self._smoothing = smoothing
        self._presumed = votes.presumed_accuracy(TYPICAL_ADVANTAGE)
        worker, truth, answer = votes.gold.T
        size = len(self._pools)
        self._gold_right = np.bincount(worker[truth == answer], minlength=size)
        self._seen = np.bincount(np.append(self.worker, worker), minlength=size)

    def _right(self, posterior: Floats) -> Floats:
        agreed = np.bincount(self.worker, posterior.ravel()[self.cell], len(self._pools))
        return np.asarray(agreed + self._gold_right, float)

    def of_workers(self, posterior: Floats) -> Floats:
        prior = self._smoothing * self._presumed[self._pools]
        skill: Floats = (self._right(posterior) + prior) / (self._seen + self._smoothing)
        return skill

    def skills(self, posterior: Floats) -> Skills:
        skill, size = self.of_workers(posterior), len(self._presumed)
        right = np.bincount(self._pools, self._right(posterior), size)
        seen = np.bincount(self._pools, self._seen, size)
        pools = (right + self._smoothing * self._presumed) / (seen + self._smoothing)
        return Skills(skill=skill[:-1], pool_skill=pools[:-1], prelabel_skill=float(skill[-1]))


def posterior_of(log_weights: Floats) -> Floats:
    """A softmax with classes first, as NumPy is several times slower along a short last axis."""
    weights = np.array(log_weights.T, order="C")
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=0)
    return np.ascontiguousarray(weights.T)


def settled(posterior: Floats, before: Floats, tolerance: float) -> bool:
    """Has the mean task's posterior moved by less than the tolerance?"""
    return tolerance > 0 and float(np.abs(posterior - before).sum()) <= tolerance * len(before)
