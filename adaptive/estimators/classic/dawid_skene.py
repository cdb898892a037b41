"""Dawid and Skene (1979): a confusion matrix for each worker, by expectation maximisation."""

import numpy as np
import scipy

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import NonNegative, Positive, VoteCount, settings
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.classic.agreement import Agreement, posterior_of, settled
from adaptive.estimators.estimator import TYPICAL_ADVANTAGE, Estimate, Estimator
from adaptive.estimators.starting import clamp_known, starting_posterior, with_prelabels


@settings
class DawidSkene(Estimator):
    """Each row of a matrix starts with `smoothing` votes of a typical worker, as does each class.

    Only the columns for labels that a worker has given are stored.
    """

    iterations: VoteCount = 100
    tolerance: NonNegative = 1e-5
    smoothing: Positive = 1.0

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        if votes.n_classes == 1 or not votes.n_tasks:
            certain = np.ones(votes.support.shape)
            return Estimate(np.log(certain), **Agreement(votes).skills(certain))
        task, worker, label, pools = with_prelabels(votes)
        gold_worker, gold_truth, gold_label = votes.gold.T
        answers = _Pairs(
            np.append(worker, gold_worker), np.append(label, gold_label), pools, votes.n_classes
        )
        pair, gold_pair = np.split(answers.of_vote, [len(task)])
        given = scipy.sparse.csr_array(
            (np.ones(len(task)), (task, pair)), (votes.n_tasks, len(answers.codes))
        )
        matrices = _Matrices(answers, votes.presumed_accuracy(TYPICAL_ADVANTAGE), self.smoothing)
        voted = (np.diff(given.indptr) > 0) | (votes.known != NO_LABEL)
        posterior = starting_posterior(votes, None)  # a warm start can lose a class for good
        for _ in range(self.iterations):
            counts = given.T @ posterior
            np.add.at(counts, (gold_pair, gold_truth), 1)
            shares = voted @ posterior + self.smoothing
            log_shares = np.log(shares / shares.sum())
            log_weights = clamp_known(given @ matrices.learn(counts) + log_shares, votes.known)
            posterior, before = posterior_of(log_weights), posterior
            if settled(posterior, before, self.tolerance):
                break
        answers.of_vote = np.empty(0, np.int32)  # as long as the votes, and done with
        return DawidSkeneEstimate(log_weights, log_shares, matrices, votes, posterior)


class _Pairs:
    """The distinct worker-label pairs. Counting by pair avoids a workers × K × K table."""

    def __init__(self, worker: Ints, label: Ints, pool: Ints, n_classes: int) -> None:
        self.pool, self.n_classes = pool, n_classes
        codes = worker.astype(np.int64) * n_classes + label
        given = np.bincount(codes, minlength=(len(pool) + 1) * n_classes) > 0  # and a stranger
        self.codes = np.flatnonzero(given)
        self._numbers = np.where(given, np.cumsum(given, dtype=np.int32) - 1, -1)
        self.of_vote = self._numbers[codes]
        self.worker, self.label = np.divmod(self.codes, n_classes)

    def find(self, worker: Ints, label: Ints) -> Ints:
        """The number of each pair, or -1 for a new one."""
        return np.asarray(self._numbers[worker.astype(np.int64) * self.n_classes + label])


class _Matrices:
    """Tables are by worker-label pair, or by worker, and then by true class."""

    def __init__(self, answers: _Pairs, presumed: Floats, smoothing: float) -> None:
        self._answers, self._presumed, self._smoothing = answers, presumed, smoothing
        self._prior = self._typical(answers.pool[answers.worker], answers.label)

    def _typical(self, pool: Ints, label: Ints) -> Floats:
        n_classes, right = self._answers.n_classes, self._presumed[pool][:, None]
        matches = label[:, None] == np.arange(n_classes)
        return self._smoothing * np.where(matches, right, (1 - right) / (n_classes - 1))

    def learn(self, counts: Floats) -> Floats:
        """Take the expected counts, and give the log chance of each pair under each class."""
        worker, size = self._answers.worker, len(self._answers.pool) + 1  # the last is a stranger
        seen = np.column_stack([np.bincount(worker, column, size) for column in counts.T])
        self._counts, self._totals = counts, seen + self._smoothing
        return np.log((counts + self._prior) / self._totals[worker])

    def log_chances(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        counts, pair = self._typical(pool, label), self._answers.find(worker, label)
        counts[pair >= 0] += self._counts[pair[pair >= 0]]
        return np.log(counts / self._totals[worker])


class DawidSkeneEstimate(Estimate):
    """A new vote counts by its worker's confusion matrix."""

    def __init__(
        self,
        log_weights: Floats,
        log_shares: Floats,
        matrices: _Matrices,
        votes: Votes,
        posterior: Floats,
    ) -> None:
        super().__init__(log_weights, **Agreement(votes).skills(posterior))
        self._log_shares, self._matrices = log_shares, matrices
        self._model, self._model_pool = votes.n_workers, votes.n_pools  # of the pre-labels

    def prior(self, prelabel: Ints) -> Floats:
        rows = np.tile(self._log_shares, (len(prelabel), 1))
        given = np.flatnonzero(prelabel != NO_LABEL)
        worker, pool = np.full(len(given), self._model), np.full(len(given), self._model_pool)
        rows[given] += self._matrices.log_chances(worker, pool, prelabel[given])
        return rows

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        worker = np.where(worker < self._model, worker, self._model + 1)
        return self._matrices.log_chances(worker, pool, label)
