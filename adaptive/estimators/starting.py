"""What the iterative estimators start from."""

import numpy as np

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import RULED_OUT, Estimate, typical_accuracy, vote_weight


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
    posterior = softmax(clamp_known(log_weights, votes.known))
    if previous is not None and len(previous.log_weights):
        earlier = previous.probabilities(previous.log_weights)
        # A fit to a few early votes can have the classes swapped, and must not be inherited.
        if (earlier * posterior[: len(earlier)]).sum() > len(earlier) / votes.n_classes:
            unknown = np.flatnonzero(votes.known[: len(earlier)] == NO_LABEL)
            posterior[unknown] = earlier[unknown]
    return posterior
