"""Beliefs about each task's score on an ordered scale, and the plainest of them: the mean vote."""

import numpy as np
import scipy

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import Estimate

# The columns of a row. Votes add to the first two. A known label is a prior with no variance.
PRECISION, PULL, PRIOR_MEAN, PRIOR_VARIANCE = range(4)

PRESUMED_VARIANCE = 0.07  # of votes on a scale from 0 to 1: about that of one step in five
_Z = 1.6449  # a 90% interval is this many deviations each way
_MARGIN = 0.05  # raters still differ a little at the very end of a scale
_FEW = 4.0  # votes, imagined at the presumed variance
_PART = 1 << 17  # cells at a time, which bounds the memory


def places_of(values: Floats) -> Floats:
    """Each class's place on a scale from 0 to 1."""
    return np.asarray((values - values[0]) / (values[-1] - values[0]))


def ratings_of(probabilities: Floats, values: Floats) -> Floats:
    """A model's rating of each task, or NaN."""
    return np.asarray(probabilities @ values.astype(np.float32), float)


class ScoreEstimate(Estimate):
    """`log_weights` is tasks × 1 × 4: the terms of a normal belief, on a scale from 0 to 1.

    As with a share, doubt shrinks toward the ends of the scale. So a score is taken to be normal
    after the arcsine transform, which makes that doubt even.
    """

    values: Floats

    def __init__(self, votes: Votes, rows: Floats, usual: tuple[float, float], noise: Floats):
        """`usual` is a new task's prior. `noise` is for each worker, and then for each pool."""
        assert votes.values is not None
        super().__init__(rows.astype(np.float32)[:, None, :])
        self.values, self.n_classes = votes.values, votes.n_classes
        self._places, self._span = places_of(self.values), float(np.ptp(self.values))
        self._usual, self._noise, self._n_workers = usual, noise, votes.n_workers
        right = scipy.special.erf(0.5 / (self.n_classes - 1) / np.sqrt(2 * noise))
        skill = np.clip(right, 1.05 / self.n_classes, 0.999)
        self.skill, self.pool_skill = skill[: self._n_workers], skill[self._n_workers :]
        voted = self.log_weights[rows[:, PRECISION] > 0]
        self._usual_room = float(np.append(room(self._normal(voted)[0]), 0.25).mean())

    def _column(self, worker: Ints, pool: Ints) -> Ints:
        return np.where(worker < self._n_workers, worker, self._n_workers + pool.astype(np.intp))

    def _normal(self, log_weights: Floats) -> tuple[Floats, Floats]:
        precision, pull, mean, variance = log_weights[:, 0].T.astype(float)
        gain = 1 + variance * precision
        return ((mean + variance * pull) / gain).clip(0, 1), variance / gain

    def _angles(self, log_weights: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation, after the transform."""
        mean, variance = self._normal(log_weights)
        return _angle(mean), np.sqrt(variance / (4 * self._usual_room)) + 1e-12

    def score(self, log_weights: Floats) -> tuple[Floats, Floats]:
        mean, variance = self._normal(log_weights)
        variance *= room(mean) / self._usual_room * self._span**2
        return self.values[0] + self._span * mean, variance

    def interval(self, log_weights: Floats) -> tuple[Floats, Floats]:
        angle, deviation = self._angles(log_weights)
        ends = np.sin((angle + np.outer([-_Z, _Z], deviation)).clip(0, np.pi / 2)) ** 2
        low, high = (ends * (1 + 2 * _MARGIN) - _MARGIN).clip(0, 1) * self._span + self.values[0]
        score = self.score(log_weights)[0]
        return np.minimum(low, score), np.maximum(high, score)

    def noise(self, worker: Ints, pool: Ints) -> Floats:
        return np.asarray(self._noise[self._column(worker, pool)] * self._span**2)

    def noise_scale(self, log_weights: Floats) -> Floats:
        return room(self._normal(log_weights)[0]) / self._usual_room

    def probabilities(self, log_weights: Floats) -> Floats:
        """That each class is the nearest to the score."""
        cuts = _angle((self._places[1:] + self._places[:-1]) / 2)
        probabilities = np.empty((len(log_weights), self.n_classes))
        for part in chunks(len(log_weights), _PART // self.n_classes):
            angle, deviation = self._angles(log_weights[part])
            below = scipy.special.ndtr((cuts[:, None] - angle) / deviation)
            probabilities[part] = np.diff(below, axis=0, prepend=0, append=1).T
        return probabilities

    def prior(self, prelabel: Ints) -> Floats:
        return np.tile(np.array([0, 0, *self._usual], np.float32), (len(prelabel), 1, 1))

    def _unbiased(self, column: Ints, label: Ints) -> Floats:
        """What each vote says that the score is."""
        return self._places[label]

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        rows, column = np.zeros((len(label), 1, 4), np.float32), self._column(worker, pool)
        rows[:, 0, PRECISION] = 1 / self._noise[column]
        rows[:, 0, PULL] = self._unbiased(column, label) / self._noise[column]
        return rows

    def _priors(self, votes: Votes, tasks: Ints) -> tuple[Floats, Floats]:
        """The mean and the variance of these tasks' scores, before any vote."""
        mean = np.full(len(tasks), self._usual[0])
        if votes.models:
            said = np.nansum([model[tasks] for model in votes.models.values()], axis=0)
            given = np.flatnonzero(said.any(axis=1))
            mean[given] = said[given] @ self._places / said[given].sum(axis=1)
        return mean, np.full(len(tasks), self._usual[1])

    def revise(self, votes: Votes, tasks: Ints) -> None:
        for some in (tasks[part] for part in chunks(len(tasks))):
            (mean, variance), known = self._priors(votes, some), votes.known[some]
            given = known != NO_LABEL
            self.log_weights[some, 0, PRIOR_MEAN] = np.where(given, self._places[known], mean)
            self.log_weights[some, 0, PRIOR_VARIANCE] = variance * ~given


class MeanVote(ScoreEstimate):
    """The mean of a task's votes, or without any that of its models, or else that of all votes."""

    def __init__(self, votes: Votes) -> None:
        assert votes.values is not None
        places, counts = places_of(votes.values), votes.support.sum(axis=1)
        sums, squares = votes.support @ places, (votes.support @ places**2).sum()
        centre = sums.sum() / counts.sum() if counts.any() else 0.5
        total = squares - counts.sum() * centre**2 + _FEW * PRESUMED_VARIANCE
        total /= counts.sum() + _FEW
        within = squares - (sums**2 / np.maximum(counts, 1e-9)).sum() + _FEW * total / 2
        noise = within / (counts.sum() - np.count_nonzero(counts) + _FEW)
        rows = np.column_stack(
            [counts / noise, sums / noise, np.tile([centre, total], (len(sums), 1))]
        )
        each = np.full(votes.n_workers + votes.n_pools, noise)
        super().__init__(votes, rows, (centre, total), each)
        told = [np.flatnonzero(votes.known != NO_LABEL), *map(covered, votes.models.values())]
        self.revise(votes, np.unique(np.concatenate(told)))

    def _normal(self, log_weights: Floats) -> tuple[Floats, Floats]:
        precision, pull, mean, variance = log_weights[:, 0].T.astype(float)
        voted = (precision > 0) & (variance > 0)
        np.divide(pull, precision, out=mean, where=voted)
        return mean.round(6).clip(0, 1), np.divide(1, precision, out=variance, where=voted)


def _angle(places: Floats) -> Floats:
    return np.asarray(np.arcsin(np.sqrt((places + _MARGIN) / (1 + 2 * _MARGIN))))


def room(places: Floats) -> Floats:
    """For raters to differ about such a score: most in the middle of the scale."""
    return np.asarray((places + _MARGIN) * (1 + _MARGIN - places))
