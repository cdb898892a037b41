"""Uncertainty sampling, as in the ActiveCrowdToolkit."""

from scipy.special import entr

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import settings
from adaptive.policies.pools import people_named
from adaptive.policies.ranked import RankedPolicy


@settings
class Entropy(RankedPolicy):
    """The next vote goes to the task whose posterior has most entropy."""

    default_estimator = "dawid-skene"

    @property
    def reason(self) -> str:
        return "highest entropy"

    def usable_pools(self) -> list[int]:
        return [people_named(self.view, self.pool)]

    def scores(self, tasks: Ints) -> Floats:
        # A refit here would put these scores on another footing than those already ranked.
        estimates = (own.estimate(may_refit=False) for own in self.view.questions)
        entropy = [entr(own.probabilities(own.log_weights[tasks])).sum(axis=1) for own in estimates]
        return self.together(entropy, tasks)[None, :]
