"""Karger, Oh and Shah's (2011) message passing between tasks and workers."""

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.settings import Positive, VoteCount, settings
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.classic.agreement import Agreement, posterior_of
from adaptive.estimators.estimator import TYPICAL_ADVANTAGE, Estimate, Estimator, vote_weight
from adaptive.estimators.starting import clamp_known, starting_posterior, with_prelabels

_LEAST_START = 0.05  # every message starts positive, so that no fit inherits swapped classes
_LEAST_WEIGHT = 0.1


@settings
class Kos(Estimator):
    """Messages start at their mean instead of at random. Many classes go one against the rest.

    Each worker has `smoothing` more answers of a typical worker. Without them, a worker's only
    vote would count for nothing, as would every vote in a job with one vote per task.
    """

    iterations: VoteCount = 10
    smoothing: Positive = 1.0

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        n_classes, agreement = votes.n_classes, Agreement(votes)
        scores = np.zeros(votes.support.shape)
        if n_classes > 1 and len(agreement.worker):
            graph = _Graph(votes, previous, self.smoothing)
            if n_classes == 2:
                scores[:, 1] = graph.scores(1, self.iterations)
            else:
                for label in range(n_classes):
                    # Halved, as a vote adds to one class what it takes from the others.
                    scores[:, label] = graph.scores(label, self.iterations) / 2
        # The paper gives only signs. For confidence, a mean message counts as an ordinary vote.
        accuracy = agreement.skills(starting_posterior(votes, None))["pool_skill"][0]
        weight = max(float(vote_weight(accuracy, n_classes)), _LEAST_WEIGHT)
        log_weights = clamp_known(weight * scores, votes.known)
        return Estimate(log_weights, **agreement.skills(posterior_of(log_weights)))


class _Graph:
    """Each vote is an edge, with one message in each direction."""

    def __init__(self, votes: Votes, previous: Estimate | None, smoothing: float) -> None:
        self._votes = votes
        self._task, self._worker, self._label, pools = with_prelabels(votes)
        guess = 1 / votes.n_classes
        accuracy = votes.presumed_accuracy(TYPICAL_ADVANTAGE)[pools]
        self._prior = smoothing * (accuracy - guess) / (1 - guess)
        if previous is not None:
            accuracy[:-1] = previous.accuracy_of(np.arange(votes.n_workers), votes.pool)
        self._start = np.maximum((accuracy - guess) / (1 - guess), _LEAST_START)[self._worker]

    def scores(self, label: int, iterations: int) -> Floats:
        """For each task, the weighted votes for this label less those against it."""
        votes, task, worker = self._votes, self._task, self._worker
        sign = np.where(self._label == label, 1.0, -1.0)
        known = np.flatnonzero(votes.known[task] != NO_LABEL)
        truth = np.where(votes.known[task[known]] == label, 1.0, -1.0)
        tested, right, answer = votes.gold.T
        marks = np.where((right == label) == (answer == label), 1.0, -1.0)
        credit = self._prior + np.bincount(tested, marks, len(self._prior))
        to_task = self._start
        for _ in range(iterations):
            said = sign * to_task
            to_worker = _rescaled(np.bincount(task, said)[task] - said)
            to_worker[known] = truth
            agreed = sign * to_worker
            totals = np.bincount(worker, agreed, len(credit)) + credit
            to_task = _rescaled(totals[worker] - agreed)
        return np.bincount(task, sign * to_task, votes.n_tasks).astype(float)


def _rescaled(messages: Floats) -> Floats:
    """To a mean size of 1, the size of a gold answer's. Left alone, they grow without bound."""
    size = float(np.abs(messages).mean())
    return messages / size if size > 1e-9 else np.zeros(len(messages))
