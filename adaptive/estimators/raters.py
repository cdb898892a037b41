"""`auto`'s model of people on an ordered scale, which runs here from 0 to 1.

A vote is its task's score, stretched by the worker's `slope`, plus their `lean`, plus noise of
their own size. Each trait is part the worker's, and part the worker's on that question. A vote is
judged against all else that is known of its task, so it cannot vouch for itself.
"""

from collections.abc import Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.features import Neighbours
from adaptive.estimators.forecast import Forecast, forecasts_for, learn_weights
from adaptive.estimators.scores import PRESUMED_VARIANCE, places_of, room
from adaptive.estimators.traits import Evidence, Trait

# Priors on traits: the variance of the part that questions share, and of a question's own.
_LEAN = 0.12, 0.04  # as shares of the variance of the votes
_SLOPE = 0.04, 0.01
_LOG_NOISE = 0.08, 0.02
# Noise's share of what the forecast leaves, until tasks have two votes: without models, and with.
_NOISE_SHARE = 0.5, 0.75
_FEW_PAIRS = 6.0, 20.0  # draw that share to the presumed, and a question's to the job's
_LEAST_OWN = 0.04  # share of what the forecast leaves that is the task's own
_FEW_VOTES = 2.0  # imagined at the presumed variance
_FEW_KNOWN = 10.0  # labels, imagined on the crowd's own level
_FULL_SAY = 200.0  # however many votes a worker gives, they set the level no more than this
_LEAST_SLOPE = 0.05
_PASSES = 12
_SAMPLE = 20_000  # tasks enough to fit a few weights


class Raters:
    """One question's. Each pool has one more worker, who stands for those still to come."""

    def __init__(self, votes: Votes, forecast: Forecast) -> None:
        assert votes.values is not None
        self.votes, self.forecast, places = votes, forecast, places_of(votes.values)
        self.pool = np.append(votes.pool, np.arange(votes.n_pools)).astype(np.intp)
        crowd = ~np.isin(votes.pool, votes.expert_pools)[votes.worker]  # experts' are known labels
        self.task, self.worker = votes.task[crowd], votes.worker[crowd]
        self.said = places[votes.label[crowd]]
        self.counts = np.bincount(self.task, minlength=votes.n_tasks)
        self._first = np.unique(self.task, return_index=True)[1]
        self.known = np.flatnonzero(votes.known != NO_LABEL)
        self.truth = places[votes.known[self.known]]
        self.rounding = 1 / (12 * (len(places) - 1) ** 2)  # of a score to a known label
        self._gold = votes.gold[:, 0], places[votes.gold[:, 1]], places[votes.gold[:, 2]]
        self.load = np.bincount(self.worker, minlength=len(self.pool))

        heard = np.append(self.said, self.truth)
        self.centre = float(heard.mean()) if len(heard) else forecast.level
        self.total = _shrunk(np.square(heard - self.centre).sum(), len(heard) - 1)
        self.own, self.usual_noise = self.total / 2, self.total / 2
        self.lean, self.slope = np.zeros(len(self.pool)), np.ones(len(self.pool))
        self.doubt = np.zeros(len(self.pool))
        # A pool at five times the price is presumed to have a fifth of the noise.
        self.presumed_noise = -np.log(np.clip(votes.pool_price, 1, 20))[self.pool]
        self.log_noise = self.presumed_noise
        heard_of = np.union1d(np.flatnonzero(self.counts), self.known)
        self._sample = heard_of[:: len(heard_of) // _SAMPLE + 1]
        self._terms, self.silent = forecast.terms(votes, np.arange(votes.n_tasks))
        self.explained = 0.0  # the variance of the forecast

    @property
    def noise(self) -> Floats:
        """The variance about the score of what each worker's vote says that it is."""
        return np.asarray((self._scatter + self.doubt) / self.slope**2)

    @property
    def _scatter(self) -> Floats:
        return np.asarray(self.usual_noise * np.exp(self.log_noise))

    def unbiased(self, worker: Ints, said: Floats) -> Floats:
        return np.asarray(
            self.centre + (said - self.centre - self.lean[worker]) / self.slope[worker]
        )

    def tally(self) -> None:
        """Each vote's weight and reading, and their sums for each task."""
        self.weight = (1 / self.noise)[self.worker]
        self.reading = self.unbiased(self.worker, self.said)
        self.precision = self._by_task(self.weight)
        self.pull = self._by_task(self.weight * self.reading)

    def _by_task(self, values: Floats) -> Floats:
        return np.bincount(self.task, values, len(self.counts)).astype(float, copy=False)

    def observed(self, tasks: Ints | slice) -> tuple[Floats, Floats]:
        """What people say of these tasks' scores, and its variance, which may be vast."""
        variance = 1 / (self.precision + 1e-9)
        mean = self.pull * variance
        mean[self.known], variance[self.known] = self.truth, self.rounding
        return mean[tasks], variance[tasks]

    def normal_equations(self) -> tuple[Floats, Floats]:
        mean, variance = self.observed(self._sample)
        terms = self._terms[self._sample].astype(float)
        weighed = terms.T / (variance + self.own + self.explained * self.silent[self._sample])
        return weighed @ terms, weighed @ mean

    def measure(self) -> tuple[float, float, float]:
        """The variance that the forecast leaves in a vote, that of noise, and its pairs."""
        forecast, terms = self.forecast, self._terms[self._sample]
        self.expected = (self._terms @ forecast.weights).clip(0, 1)
        answered = self.expected[self.silent == 0]
        self.explained = float(answered.var()) if len(answered) else 0.0
        unsure = float(((terms @ forecast.doubt) * terms).sum(axis=1).mean()) if len(terms) else 0.0
        expected = self.centre + self.slope[self.worker] * (self.expected[self.task] - self.centre)
        off = self.said - self.lean[self.worker] - expected
        # Each task counts once, as a policy buys more votes where they differ.
        squares = (off**2 + self.doubt[self.worker]) @ (1 / self.counts[self.task])
        alone = self.counts[self.known] == 0
        missed = np.square(self.truth - self.expected[self.known])[alone]
        squares += missed.sum() + len(missed) * self.usual_noise
        heard = len(self._first) + len(missed)
        left = _shrunk(squares + heard * unsure, heard, self.total)

        score, _ = self.observed(slice(None))
        # Traits were fitted to these votes, which hides as much noise as they are in doubt.
        hidden = self.doubt[self.worker] * (1 - self.weight / self.precision[self.task])
        apart = np.square((self.reading - score[self.task]) * self.slope[self.worker]) + hidden
        apart = apart @ (1 / self._scatter)[self.worker]
        apart /= self._selection()
        pairs = len(self.task) - len(self._first) + len(self.known) - len(missed)
        return left, float(apart * self.usual_noise / max(pairs, 1) / self._typical), pairs

    def _selection(self) -> float:
        """How much more than usual the tasks that got further votes were bound to differ.

        A policy picks them by their first vote, and picks the middle of the scale.
        """
        tasks = self.task[self._first]
        if not (more := self.counts[tasks] - 1).any():
            return 1.0
        trust = self.own / (self.own + self.usual_noise)
        off = self.said[self._first] - self.lean[self.worker[self._first]] - self.expected[tasks]
        rooms = room((self.expected[tasks] + trust * off).clip(0, 1))
        apart = ((1 - trust) * off) ** 2 / self.usual_noise + (1 + trust) * rooms / rooms.mean()
        return float(np.average(apart, weights=more) / apart.mean())

    @property
    def _typical(self) -> float:
        """The noise of the usual worker, as a multiple of that of the mean vote."""
        return float(len(self.task) / (np.exp(self.log_noise) @ self.load)) if len(self.task) else 1

    def split(self, left: float, noise_share: float) -> None:
        self.own = left * max(1 - noise_share, _LEAST_OWN)
        self.usual_noise = left * noise_share * self._typical

    def evidence(self) -> tuple[Evidence, Evidence, Evidence]:
        """Of lean, slope and log noise."""
        prior = 1 / (self.own + self.explained * self.silent)
        precision, pull = self.precision + prior, self.pull + prior * self.expected
        variance = 1 / (precision[self.task] - self.weight)
        others = (pull[self.task] - self.weight * self.reading) * variance
        if len(self.known):
            truth = np.full(len(prior), np.nan)
            truth[self.known] = self.truth
            given = np.flatnonzero(~np.isnan(truth[self.task]))
            others[given], variance[given] = truth[self.task[given]], self.rounding / 4
        worker, said = self.worker, self.said
        if len(self._gold[0]):
            worker, others = np.append(worker, self._gold[0]), np.append(others, self._gold[1])
            said = np.append(said, self._gold[2])
            variance = np.append(variance, np.full(len(self._gold[0]), self.rounding / 4))
        others -= self.centre
        slope, scatter = self.slope[worker], self._scatter[worker]
        off = said - self.centre - self.lean[worker] - slope * others
        weight = 1 / (scatter + slope**2 * variance)
        blame, pulled = scatter * weight, off * weight
        wider = slope * variance * weight  # a steeper slope also spreads the vote more
        surprise = np.minimum(off * pulled, 16)

        def by_worker(*columns: Floats) -> Evidence:
            return Evidence(
                *np.array([np.bincount(worker, c, len(self.pool)) for c in columns], float)
            )

        return (
            by_worker(pulled * self.total**0.5, weight * self.total),
            by_worker(
                pulled * others + wider * (surprise - 1),
                weight * others**2 + wider**2 * (surprise + 1),
            ),
            by_worker(blame * (surprise - 1) / 2, blame**2 * (surprise + 1) / 4),
        )

    def anchor(self) -> float:
        """How far the crowd as a whole is above the known labels and gold, if it clearly is."""
        truth = np.full(len(self.counts), np.nan)
        truth[self.known] = self.truth
        off = self._by_task(self.said) / np.where(self.counts, self.counts, np.nan) - truth
        off = np.append(off[~np.isnan(off)], self._gold[2] - self._gold[1])
        if len(off) < 2:
            return 0.0
        mean, doubt = off.mean(), _shrunk(off.var() * len(off), len(off)) / len(off)
        clear = max(1 - 2 * doubt / max(mean**2, 1e-12), 0)
        return float(mean * clear * len(off) / (len(off) + _FEW_KNOWN))

    def drop_votes(self) -> None:
        """The fit is over. What is as long as the votes must not stay beside the next fit's."""
        for name, value in [*vars(self).items()]:
            if name not in _KEPT and not isinstance(value, float):
                delattr(self, name)


_KEPT = ("forecast", "pool", "lean", "slope", "doubt", "log_noise")


def fit_raters(questions: Sequence[Votes], neighbours: Neighbours | None) -> list[Raters]:
    """For the ordered questions of one job."""
    forecasts = forecasts_for(questions, neighbours)
    each = [*map(Raters, questions, forecasts)]
    priors = (_LEAN, _SLOPE, _LOG_NOISE)
    lean, slope, noise = traits = [Trait(prior, each[0].pool, len(each)) for prior in priors]
    say = np.array([raters.load / (1 + raters.load / _FULL_SAY) for raters in each])
    presumed = _NOISE_SHARE[any(votes.models for votes in questions)]
    anchors = [raters.anchor() for raters in each]
    for raters, anchor in zip(each, anchors, strict=True):
        raters.lean += anchor
    for remaining in reversed(range(_PASSES)):
        sums = []
        for raters in each:
            raters.tally()
            sums.append(raters.normal_equations())
        learn_weights(forecasts, sums)
        left, within, pairs = np.array([raters.measure() for raters in each]).T
        shares = np.minimum(within / left, 1.5)
        # Pairs on the questions of one task are far from independent.
        usual = (shares * pairs).mean() + _FEW_PAIRS[0] * presumed
        usual /= pairs.mean() + _FEW_PAIRS[0]
        few = _FEW_PAIRS[1] * (len(each) > 1) + 1e-9
        shares = np.minimum((shares * pairs + few * usual) / (pairs + few), 1)
        for raters, variance, share in zip(each, left, shares, strict=True):
            raters.split(variance, share)
            raters.tally()
        if not remaining:
            break
        found = zip(*(raters.evidence() for raters in each), strict=True)
        for trait, evidence in zip(traits, found, strict=True):
            trait.learn(evidence, say)
        for n, raters in enumerate(each):
            raters.lean = anchors[n] + lean.values[n] * raters.total**0.5
            signal = raters.own + raters.explained
            raters.doubt = lean.doubt[n] * raters.total + slope.doubt[n] * signal
            raters.slope = np.maximum(1 + slope.values[n], _LEAST_SLOPE)
            raters.log_noise = raters.presumed_noise + noise.values[n].clip(-4, 4)
    return each


def _shrunk(squares: float, count: float, presumed: float = PRESUMED_VARIANCE) -> float:
    return float((squares + _FEW_VOTES * presumed) / (max(count, 0) + _FEW_VOTES))
