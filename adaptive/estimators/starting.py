"""What the iterative estimators start from."""

import numpy as np

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import (
    RULED_OUT,
    TYPICAL_ADVANTAGE,
    Estimate,
    typical_accuracy,
    vote_weight,
)

_AGREEING_PAIRS = 10.0  # presumed, so that without overlap the votes are taken as they are
_LEAST = 0.1  # of a label's votes are presumed right, and as many wrong


def with_prelabels(votes: Votes) -> tuple[Ints, Ints, Ints, Ints]:
    """Task, worker and label with the pre-labels as one more worker, and each worker's pool."""
    given = np.flatnonzero(votes.prelabel != NO_LABEL).astype(np.int32)
    return (
        np.append(votes.task, given),
        np.append(votes.worker, np.full(len(given), votes.n_workers, np.int32)),
        np.append(votes.label, votes.prelabel[given]),
        np.append(votes.pool, votes.n_pools),
    )


def clamp_known(log_weights: Floats, known: Ints) -> Floats:
    given = np.flatnonzero(known != NO_LABEL)
    log_weights[given] = RULED_OUT
    log_weights[given, known[given]] = 0
    return log_weights


def starting_posterior(votes: Votes, previous: Estimate | None) -> Floats:
    """Tasks × classes: the previous estimate where there is one, and else a soft majority."""
    weight = float(vote_weight(typical_accuracy(votes.n_classes), votes.n_classes))
    log_weights = weight * votes.support
    given = np.flatnonzero(votes.prelabel != NO_LABEL)
    log_weights[given, votes.prelabel[given]] += weight
    return _resumed(log_weights, votes, previous)


def opening(
    votes: Votes, previous: Estimate | None, variety: Floats, given: Floats
) -> tuple[Floats, Floats]:
    """A starting posterior that allows for rare classes and lazy workers, and the class shares.

    `given` is each label's share of the votes. Mistakes make those more even than the classes,
    by a factor that agreement reveals. A slight skew may be only a leaning, so the correction
    grows with the skew. A voter then either knows the class or guesses.
    """
    task, worker, label, _ = with_prelabels(votes)
    n_classes = votes.n_classes
    cells = task.astype(np.int64) * n_classes + label

    def tally(weight: Floats) -> Floats:
        sums = np.bincount(cells, weight, votes.support.size)
        return np.asarray(sums, float).reshape(votes.support.shape)

    voice = (variety**2)[worker]
    own = voice @ voice - _AGREEING_PAIRS
    agreement = (np.square(tally(voice)).sum() - own) / (
        np.square(np.bincount(task, voice)).sum() - own
    )
    advantage = np.sqrt(max((agreement * n_classes - 1) / (n_classes - 1), TYPICAL_ADVANTAGE**2))
    excess = (given - 1 / n_classes) / advantage
    skew = min(np.sqrt(excess @ excess / (1 - 1 / n_classes)), 1)
    shares = np.maximum(given + skew * (1 - advantage) * excess, _LEAST * given)
    shares /= shares.sum()
    knows = TYPICAL_ADVANTAGE * variety
    guesses = np.maximum(given - TYPICAL_ADVANTAGE * shares, _LEAST * given)
    weight = np.log1p((knows / (1 - knows))[worker] * ((1 - TYPICAL_ADVANTAGE) / guesses)[label])
    return _resumed(tally(weight) + np.log(shares), votes, previous), shares


def _resumed(log_weights: Floats, votes: Votes, previous: Estimate | None) -> Floats:
    posterior = softmax(clamp_known(log_weights, votes.known))
    if previous is not None and len(previous.log_weights):
        earlier = previous.probabilities(previous.log_weights)
        # A fit to a few early votes can have the classes swapped, and must not be inherited.
        if (earlier * posterior[: len(earlier)]).sum() > len(earlier) / votes.n_classes:
            unknown = np.flatnonzero(votes.known[: len(earlier)] == NO_LABEL)
            posterior[unknown] = earlier[unknown]
    return posterior
