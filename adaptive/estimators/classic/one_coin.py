"""Dawid and Skene's model with one number for each worker: the chance of being right."""

import numpy as np

from adaptive.data.settings import NonNegative, Positive, VoteCount, settings
from adaptive.data.votes import Votes
from adaptive.estimators.classic.agreement import SKILL_PRIOR, Agreement, posterior_of, settled
from adaptive.estimators.estimator import Estimate, Estimator, vote_weight
from adaptive.estimators.starting import clamp_known, starting_posterior


@settings
class OneCoin(Estimator):
    """Classes are equally likely, and wrong votes fall evenly.

    Each worker starts with `smoothing` votes of a typical worker.
    """

    iterations: VoteCount = 100
    tolerance: NonNegative = 1e-5
    smoothing: Positive = SKILL_PRIOR

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        agreement = Agreement(votes, self.smoothing)
        posterior = starting_posterior(votes, previous)
        for _ in range(self.iterations):
            weight = vote_weight(agreement.of_workers(posterior), votes.n_classes)
            sums = np.bincount(agreement.cell, weight[agreement.worker], posterior.size)
            log_weights = clamp_known(sums.reshape(posterior.shape).astype(float), votes.known)
            posterior, before = posterior_of(log_weights), posterior
            if settled(posterior, before, self.tolerance):
                break
        return Estimate(log_weights, **agreement.skills(before))
