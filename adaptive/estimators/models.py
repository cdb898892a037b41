"""How models and features tilt a task's prior. They earn their say by predicting people.

The prior is a softmax of the log class shares plus each source's scores times its weight.
"""

from typing import Self

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import FEATURES, typical_accuracy, vote_weight
from adaptive.estimators.features import Neighbours

# Priors, in log odds. The models together are presumed to be worth one typical vote.
_TOTAL_SPREAD = 2.5  # of the sum of the models' weights, and of the features' weight about 1
_SHARE_SPREAD = 0.6  # of one model's weight about the mean
# Models make some of people's mistakes, which the likelihood takes for skill. So about this much
# is taken off their weights together.
_DISCOUNT = 0.6
# How far the sources may move the log odds of a task that has a vote. Unproven, they break ties.
_TIE_BREAK = 0.1
_CHECKS_PER_UNIT = 5.0  # tasks with two votes, or a known label
_GAIN_PER_UNIT = 3.0  # of log likelihood, over the class shares alone
_CHANCE_GAIN = 2.0  # which a useless source seldom passes
_ASTRAY_SPREAD = 0.6  # of `astray`, about 0
_FEW_KNOWN = 20  # labels. With fewer, `astray` stays 0
_FAULT = 0.15  # and less than this is taken for chance

_RELATED = 0.2  # the cosine from which two models evidently describe the same thing
_LEAST_PROBABILITY = 1e-4
_SAMPLE_TASKS, _SAMPLE_CELLS = 4_000, 1_000_000  # enough to fit a few weights
_MOST_ASTRAY, _STEEPEST = 0.9, 20.0  # these keep a step in `astray` sound


class Models:
    """`weights` follow `names`. Tables are classes × tasks.

    `astray` is the share of tasks on which the whole crowd sees a class at random. Votes cannot
    tell that from a poor model, so it is 0 until known labels show that the sources are the better.
    """

    def __init__(
        self, votes: Votes, counts: Ints, earlier: Self | None, neighbours: Neighbours | None
    ) -> None:
        self._units = {name: _unit(rows) for name, rows in votes.models.items()}
        self.names, n_models = [*self._units], len(self._units)
        self._n_classes = n_classes = votes.n_classes
        typical = float(vote_weight(typical_accuracy(n_classes), n_classes))
        self._features: Floats | None = None
        if neighbours:
            self._features = neighbours.scores(votes).T
            self.names.append(FEATURES)
        some = _thinned(np.arange(votes.n_tasks), 1_000)
        shares = _presumed_shares(self.scores(votes, some)[:n_models])
        self._presumed = np.append(typical * shares, np.ones(len(self.names) - n_models))
        self._pull = np.diag([*[_TOTAL_SPREAD**-2] * len(self.names), _ASTRAY_SPREAD**-2])
        apart = np.eye(n_models) - 1 / max(n_models, 1)
        self._pull[:n_models, :n_models] = 1 / _TOTAL_SPREAD**2 + apart / _SHARE_SPREAD**2
        resumed = earlier if earlier and earlier.names == self.names else None
        self._fitted: Floats = resumed._fitted if resumed else self._presumed
        self._astray: float = resumed._astray if resumed else 0.0
        self.astray, self.limit, self.checks = 0.0, _TIE_BREAK, 0

        known = votes.known != NO_LABEL
        self._checks = [int(np.count_nonzero(s)) for s in (counts > 1, (counts > 1) | known)]
        most = min(_SAMPLE_TASKS, _SAMPLE_CELLS // n_classes)
        vouched, voted = (_thinned(np.flatnonzero(s), most) for s in (known, (counts > 0) & ~known))
        self.sample, self._known = np.append(vouched, voted), votes.known[vouched]
        self._scores, self._voted = self.scores(votes, self.sample), counts[self.sample] > 0

    @property
    def weights(self) -> Floats:
        if self.astray:  # it is known labels that vouch for the models, so no discount is due
            return self._fitted
        total = self._fitted.sum()
        return np.asarray(self._fitted * total / (total + _DISCOUNT))

    def scores(self, votes: Votes, tasks: Ints) -> Floats:
        """Sources × classes × tasks, with 0 where a source is silent."""
        scores = np.zeros((len(self.names), self._n_classes, len(tasks)), np.float32)
        answers = np.zeros(len(tasks), np.float32)
        for place, (name, unit) in enumerate(self._units.items()):
            centred = _centred(votes.models[name][tasks])
            answers += ~np.isnan(centred[0])
            scores[place] = np.nan_to_num(centred) / unit
        # Models share their errors, so one that answers alone says more than its share.
        scores *= np.sqrt(max(len(self._units), 1) / np.maximum(answers, 1))
        if self._features is not None:
            seen = tasks < self._features.shape[1]
            scores[-1][:, seen] = self._features[:, tasks[seen]]
        return scores

    def tilt(self, scores: Floats) -> Floats:
        return _weighed(self.weights.astype(np.float32), scores)

    def prior(self, scores: Floats, shares: Floats) -> Floats:
        """Of tasks that have votes, for the fit. It has no discount, as that is no part of it."""
        tilt = self.limited(_weighed(self._fitted.astype(np.float32), scores))
        return _softmax(np.log(shares) + tilt)

    def as_seen(self, chances: Floats | Ints, shares: Floats) -> Floats:
        """From the chances of the true class to those of the class that the crowd sees."""
        return np.asarray((1 - self.astray) * chances + self.astray * shares, np.float32)

    def limited(self, tilt: Floats, voted: Ints | bool = True) -> Floats:
        """Without evidence that the sources are the better, a person's vote stands."""
        lead = tilt.max(axis=0) - tilt.min(axis=0)
        return np.asarray(tilt * (self.limit / np.maximum(lead * voted, self.limit)))

    def learn(self, likelihood: Floats, shares: Floats) -> None:
        """One step up the likelihood of the sample, given that of its votes for each class."""
        seen = likelihood / (shares @ likelihood)
        base, n_known = np.log(shares)[:, None], len(self._known)
        allowed, truth = np.ones(seen.shape), self._known == np.arange(self._n_classes)[:, None]
        prior = _softmax(base + _weighed(self._fitted, self._scores[:, :, :n_known]))
        if _are_corrections(prior * seen[:, :n_known], truth):
            n_known = 0
        allowed[:, :n_known] = truth[:, :n_known]
        centre = np.append(self._presumed, 0)
        most = np.append(np.full(len(self.names), np.inf), _MOST_ASTRAY * (n_known >= _FEW_KNOWN))

        def fit(point: Floats) -> tuple[float, Floats, Floats]:
            prior = _softmax(base + _weighed(point[:-1], self._scores))
            evidence = (seen + point[-1] * (1 - seen) + 1e-30) * allowed
            penalty = (point - centre) @ self._pull @ (point - centre) / 2
            return np.log((prior * evidence).sum(axis=0)).sum() - penalty, prior, evidence

        # Fisher scoring of the weights and `astray`, within their bounds.
        before, prior, evidence = fit(
            point := np.minimum(np.append(self._fitted, self._astray), most)
        )
        chance = (prior * evidence).sum(axis=0)
        by_weight = np.einsum("skt,kt->st", self._scores, prior * (evidence / chance - 1))
        by_astray = (prior * allowed * (1 - seen)).sum(axis=0) / chance
        slopes = np.vstack([by_weight, by_astray.clip(-_STEEPEST, _STEEPEST)])
        slope = slopes.sum(axis=1) - self._pull @ (point - centre)
        free, step = np.where(slope > 0, point < most, point > 0), np.zeros(len(point))
        step[free] = np.linalg.solve((slopes @ slopes.T + self._pull)[free][:, free], slope[free])
        for length in (1, 0.3, 0.1):
            if (after := fit(moved := np.clip(point + length * step, 0, most)))[0] > before:
                point, (_, prior, evidence) = moved, after
                break
        self._fitted, self._astray = point[:-1], float(point[-1])
        self.astray = 0.0
        if self._astray > _FAULT and self._voted.any():
            people = shares[:, None] * (seen + self._astray * (1 - seen))
            if (prior.max(axis=0) - people.max(axis=0)) @ self._voted > 0:
                self.astray = self._astray
        # Known labels that find no fault with the crowd leave open how good it is.
        self.checks = self._checks[self.astray > 0]
        if len(chance):
            ratios = (prior * evidence).sum(axis=0) / (prior.mean(axis=1) @ evidence)
            gain = float(np.log(ratios).sum())
            earned = min(
                self.checks / _CHECKS_PER_UNIT, max(gain - _CHANCE_GAIN, 0) / _GAIN_PER_UNIT
            )
            self.limit = _TIE_BREAK + earned


def _presumed_shares(scores: Floats) -> Floats:
    """Even, but for a model that is unrelated to the others where those agree among themselves."""
    flat = scores.reshape(len(scores), scores.shape[1] * scores.shape[2])
    flat = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-9)
    backing = (flat @ flat.T * (1 - np.eye(len(flat)))).max(axis=1, initial=0)
    related = backing.max(initial=0) > _RELATED
    shares = np.minimum(2 * backing / backing.max(), 1) if related else np.ones(len(flat))
    return np.asarray(shares / shares.sum())


def _are_corrections(joint: Floats, truth: Ints) -> bool:
    """Known labels that bear us out under half as often as we expect were picked for that."""
    right = truth[joint.argmax(axis=0), np.arange(truth.shape[1])]
    return bool(2 * right.sum() < (joint.max(axis=0) / joint.sum(axis=0)).sum())


def _centred(probabilities: Floats) -> Floats:
    """Log probabilities, shrunk by the root of their lead, as models overstate their certainty."""
    logs = np.log(np.maximum(np.ascontiguousarray(probabilities.T), _LEAST_PROBABILITY))
    logs -= logs.mean(axis=0)
    return np.asarray(logs / np.sqrt(np.maximum(logs.max(axis=0), 1e-3)))


def _unit(probabilities: Floats) -> float:
    """A model's usual lead. So a weight is the log odds that its usual answer adds."""
    leads = np.ptp(_centred(probabilities[_thinned(covered(probabilities), 1_000)]), axis=0)
    return float(np.median(leads[leads > 0.01])) if (leads > 0.01).any() else 1.0


def _thinned(tasks: Ints, most: int) -> Ints:
    return tasks[:: len(tasks) // most + 1]


def _weighed(weights: Floats, scores: Floats) -> Floats:
    return np.asarray(np.einsum("s,skt->kt", weights, scores))


def _softmax(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))
