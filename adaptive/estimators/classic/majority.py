"""The label with most votes, or on a scale the mean of the votes."""

import numpy as np

from adaptive.data.arrays import Floats, softmax
from adaptive.data.settings import settings
from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators.estimator import TYPICAL_ADVANTAGE, Estimate, Estimator, vote_weight
from adaptive.estimators.scores import MeanVote

_SAMPLE = 20_000  # tasks enough to measure one accuracy for each pool
_PRIOR_VOTES = 10.0
_ITERATIONS = 30


@settings
class Majority(Estimator):
    """Confidence comes from one accuracy for each pool, fitted to how often its votes agree."""

    labels_by_support = True

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        if votes.values is not None and votes.n_classes > 1:
            return MeanVote(votes)
        counts = _counts_by_source(votes)
        accuracy = _source_accuracy(
            counts[:, :: max(1, votes.n_tasks // _SAMPLE)],
            votes.presumed_accuracy(TYPICAL_ADVANTAGE),
        )
        # A block's denoising goes to the first pool, which is the one that fills blocks.
        counts[0] += votes.support - counts[:-1].sum(axis=0)
        log_weights = np.tensordot(vote_weight(accuracy, votes.n_classes), counts, 1)
        return Estimate(log_weights, pool_skill=accuracy[:-1], prelabel_skill=float(accuracy[-1]))


def _counts_by_source(votes: Votes) -> Floats:
    """Sources × tasks × classes. The sources are the pools, and then the pre-labels."""
    n_tasks, n_classes = votes.support.shape
    row = votes.task + votes.pool[votes.worker].astype(np.int64) * n_tasks
    counts = count_pairs(row, votes.label, ((votes.n_pools + 1) * n_tasks, n_classes))
    counts = counts.reshape(votes.n_pools + 1, n_tasks, n_classes)
    given = np.flatnonzero(votes.prelabel != NO_LABEL)
    counts[-1, given, votes.prelabel[given]] = 1
    return counts


def _source_accuracy(counts: Floats, presumed: Floats) -> Floats:
    """Expectation maximisation, which stays valid whatever rule chose the numbers of votes."""
    n_sources, _, n_classes = counts.shape
    flat = counts.reshape(n_sources, -1)
    accuracy = presumed
    totals = flat.sum(axis=1) + _PRIOR_VOTES
    for _ in range(_ITERATIONS):
        posterior = softmax((vote_weight(accuracy, n_classes) @ flat).reshape(-1, n_classes))
        update = (flat @ posterior.ravel() + _PRIOR_VOTES * presumed) / totals
        update = np.maximum(update, 1 / n_classes + 0.01)
        accuracy, change = update, np.abs(update - accuracy).max()
        if change < 1e-3:
            break
    return accuracy
