"""What one more answer to one question is worth, in wrong labels spared."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from adaptive.data.arrays import Floats, Ints, across
from adaptive.data.votes import NO_LABEL
from adaptive.policies.view import View
from adaptive.theory.value_of_votes import binary_accuracy, error_after, gain_per_vote, information

_SKILL_PRIOR = 4.0
_MODEL_SHARE = 0.6  # of a task's error, which the first model to answer it is taken to remove
_OVERLAP = 30  # tasks with a second vote, which show whether people or models are the better
_CLASHES = 30  # known labels, until which an expert is offered the clashes first
_CLASH_BONUS, _OVERLAP_BONUS = 0.5, 1.0  # in labels: more than any task's own gain
_SAMPLE, _LEAST_STEP = 60, 10  # tasks on a scale that get a second vote, and one in so many at most
_TRUST = 1.0  # standard errors of benefit of the doubt
_USUAL_INFORMATION = 0.2  # of a rating, beside other questions: that of a vote right 4 times in 5


class Gains(ABC):
    """Made anew after each fit.

    `skill` has each worker's accuracy and then a stranger's from each pool. `worth` is what their
    votes tell at best and at worst, and what their pool's usually do.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        estimate, votes = view.estimate(may_refit=False), view.votes()
        self._lacks_overlap = bool(estimate.worth) and estimate.checks < _OVERLAP
        self._lacks_known = bool(estimate.worth) and np.sum(votes.known != NO_LABEL) < _CLASHES
        pools = np.arange(view.n_pools)
        # One stranger from each pool stands for the workers still to come.
        self._pool = pool = np.append(votes.pool, pools)
        load = np.append(np.bincount(votes.worker, minlength=votes.n_workers), 0 * pools)
        self._weight = load + (np.arange(len(pool)) >= votes.n_workers) * _SKILL_PRIOR
        self.skill = estimate.accuracy_of(np.arange(len(pool)), pool)
        self.worth = self._judge(load + _SKILL_PRIOR)

    def _pool_mean(self, values: Floats) -> Floats:
        pool, weight = self._pool, self._weight
        return np.bincount(pool, values * weight) / np.bincount(pool, weight)

    @abstractmethod
    def _judge(self, load: Floats) -> Floats:
        """`worth`, for workers who have been seen so many times."""

    @abstractmethod
    def from_crowds(self, pools: list[int], weights: Floats, votes: Ints) -> tuple[Floats, Floats]:
        """Pools × tasks of what a vote gains, and each task's error."""

    @abstractmethod
    def first_and_later(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        """What a vote gains now, and after `unseen` others."""

    @abstractmethod
    def _favour_overlap(self, gain: Floats, tasks: Ints, votes: Ints) -> None:
        """Raise the gain of the second votes that the estimator needs, to learn from."""

    def of(self, tasks: Ints, pools: list[int], confidence: float | None) -> Floats:
        """Pools × tasks, for the price of an ordinary vote. Nothing where it is sure enough."""
        view = self.view
        estimate = view.estimate(may_refit=False)
        weights, votes = estimate.log_weights.take(tasks, axis=0), view.vote_counts(tasks)
        gain, error = self.from_crowds(pools, weights, votes)
        for row, pool in enumerate(pools):
            if view.roles[pool] == "expert":
                gain[row] = error
                if self._lacks_known:
                    # A crowd that shares its errors looks just like a poor model.
                    gain[row] += _CLASH_BONUS * estimate.clashes(weights)
            elif view.roles[pool] == "model":
                gain[row] = self._gain_from_model(pool, tasks, error)
            else:
                self._favour_overlap(gain[row], tasks, votes)
            gain[row] *= view.price(0) / view.price(pool)
        gain[:, view.known(tasks) != NO_LABEL] = 0
        if confidence:
            gain *= estimate.probabilities(weights).max(axis=1) < confidence
        return gain

    def _gain_from_model(self, pool: int, tasks: Ints, error: Floats) -> Floats:
        """A model removes the more of a task's error, the less of it other models have removed."""
        view = self.view
        answered = {name: ~np.isnan(rows[tasks, 0]) for name, rows in view.votes().models.items()}
        name, worth = view.pool_names[pool], view.estimate(may_refit=False).worth
        own = worth[name].weight if name in worth else 1.0
        others = sum(
            (worth[n].weight * had for n, had in answered.items() if n in worth),
            np.zeros(len(tasks)),
        )
        share = _MODEL_SHARE * (own + 0.05) / (own + 0.05 + others)
        return np.asarray(error * share * (name not in answered or ~answered[name]))


class ClassGains(Gains):
    """Between unordered classes, an error is a wrong label."""

    def _judge(self, load: Floats) -> Floats:
        view, skill, pool = self.view, self.skill, self._pool
        estimate, guess = view.estimate(may_refit=False), 1 / view.n_classes
        doubt = _TRUST * np.sqrt(0.25 / load)

        def pool_mean(accuracy: Floats) -> Floats:
            return self._pool_mean(information(accuracy, view.n_classes))

        clarity = np.array([estimate.levels_of_clarity(n) for n in range(view.n_pools)])[pool]
        by_level = [pool_mean(guess + (skill - guess) * level) for level in clarity.T]
        self._accuracy = binary_accuracy(np.array(by_level).T)  # pools × levels
        usual = np.maximum(pool_mean(skill)[pool], 1e-9)
        hoped = information(np.maximum(skill + doubt, guess), view.n_classes)
        feared = information(np.maximum(skill - doubt, guess), view.n_classes)
        return np.array([hoped, feared, usual])

    def _favour_overlap(self, gain: Floats, tasks: Ints, votes: Ints) -> None:
        if self._lacks_overlap:
            gain[votes == 1] += _OVERLAP_BONUS

    def _standing(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Tasks × levels: the label's log odds, what is at stake, and the chance of error."""
        view = self.view
        # Classes × levels × tasks, as NumPy is quick only along a long last axis.
        joint = np.ascontiguousarray(view.estimate(may_refit=False).joint(weights).T)
        if view.miss_cost is not None:
            joint = joint * (view.miss_cost / view.miss_cost.mean())[:, None, None]
        level, by_class = joint.sum(axis=0), joint.sum(axis=1)
        right, most = joint[0], by_class[0]
        for of_class, total in zip(joint[1:], by_class[1:], strict=True):
            right, most = np.where(total > most, of_class, right), np.maximum(total, most)
        wrong = np.maximum(level - right, 1e-300)
        # With many classes a label can be less likely than not, and has more error to lose.
        return np.log(np.maximum(right, 1e-300) / wrong).T, np.maximum(level, 2 * wrong).T, wrong.T

    def from_crowds(self, pools: list[int], weights: Floats, votes: Ints) -> tuple[Floats, Floats]:
        log_odds, at_stake, wrong = self._standing(weights)
        gains = gain_per_vote(log_odds.T, self._accuracy[pools, :, None])
        reach = self.view.estimate(may_refit=False).reach(weights, votes)
        return (at_stake.T * gains).sum(axis=1) * reach, across(np.add, wrong)

    def first_and_later(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        """Later votes are valued in pairs, since one alone may do no more than make a tie."""
        weights = self.view.estimate(may_refit=False).log_weights[tasks]
        log_odds, at_stake, _ = self._standing(weights)
        accuracy = self._accuracy[pool]
        first = across(np.add, at_stake * gain_per_vote(log_odds, accuracy))
        before, after = (error_after(n, log_odds, accuracy, at_stake) for n in (unseen, unseen + 2))
        return np.array([first, (before - after) / 2])


class ScoreGains(Gains):
    """On a scale, an error is the score's squared error, over twice the variance of the votes.

    Knowing nothing of a task then costs up to half a label, as it does between two classes, and
    the scale's units play no part.
    """

    _unit: float
    _noise: Floats  # of a vote, by pool

    def _judge(self, load: Floats) -> Floats:
        view, pool = self.view, self._pool
        assert view.values is not None
        # Imagined votes for every class keep the first few from setting the scale.
        seen = view.support().sum(axis=0) + _SKILL_PRIOR / view.n_classes
        self._unit = 2 * float(np.cov(view.values, aweights=seen, ddof=0))
        precision = 1 / view.estimate(may_refit=False).noise(np.arange(len(pool)), pool)
        self._noise = 1 / self._pool_mean(precision)
        doubt = np.exp(_TRUST * np.sqrt(2 / load))
        usual = _USUAL_INFORMATION * np.ones(len(pool))
        own = usual * precision * self._noise[pool]
        return np.array([own * doubt, own / doubt, usual])

    @cached_property
    def _best_second(self) -> float:
        view = self.view
        weights = view.estimate(may_refit=False).log_weights[view.vote_counts() > 0]
        return float(fall_in_variance(*self._errors(weights, [0])).max(initial=0))

    def _favour_overlap(self, gain: Floats, tasks: Ints, votes: Ints) -> None:
        """Only pairs of votes show the noise, and those on doubtful tasks would overstate it.

        So an even sample of the tasks comes first for a second vote.
        """
        step = max(self.view.expected_tasks // _SAMPLE, _LEAST_STEP)
        if (sampled := (votes == 1) & (tasks % step == 0)).any():
            gain[sampled] = self._best_second

    def _errors(self, weights: Floats, pools: list[int]) -> tuple[Floats, Floats]:
        """Of each task's score, and pools × tasks of one vote."""
        estimate = self.view.estimate(may_refit=False)
        noise = np.outer(self._noise[pools], estimate.noise_scale(weights))
        return estimate.score(weights)[1] / self._unit, noise / self._unit

    def from_crowds(self, pools: list[int], weights: Floats, votes: Ints) -> tuple[Floats, Floats]:
        error, noise = self._errors(weights, pools)
        return fall_in_variance(error, noise), error

    def first_and_later(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        error, noise = self._errors(self.view.estimate(may_refit=False).log_weights[tasks], [pool])
        return np.vstack([fall_in_variance(error, noise, before) for before in (0, unseen)])


def gains_of(view: View) -> Gains:
    return ScoreGains(view) if view.is_scale else ClassGains(view)


def fall_in_variance(variance: Floats, noise: Floats, before: int = 0) -> Floats:
    """What one more reading with this noise takes off a normal belief, after `before` others."""
    left = variance * noise / (noise + before * variance)
    return np.asarray(left**2 / (left + noise))
