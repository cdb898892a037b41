"""Models and features give each task a prior, and the crowd's votes move it as far as they should.

A model is not one more worker, or a worse crowd that shares its errors would outvote it.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, across, softmax
from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators.assisted.features import Neighbours
from adaptive.estimators.assisted.models import Models, answers_of
from adaptive.estimators.assisted.trust import as_evidence, fit_trust
from adaptive.estimators.estimator import (
    FEATURES,
    RULED_OUT,
    Estimate,
    Worth,
    typical_accuracy,
    vote_weight,
)
from adaptive.estimators.sources import CROWD

# The last rows of a task's `log_weights`. Those before them are the crowd's own estimate.
_COINS, _FEATURES, _MODELS = -3, -2, -1
_TEMPER = 0.8  # real votes agree more than their model says, so labels discount them
_SKILL_PRIOR = 12.0  # votes
_STRONG = 0.25  # the prior's mean way from chance to certainty, from which it can judge workers
_ESTIMATE_WORTH = 20.0  # known labels, when a model's accuracy is stated
_LEAST_REACH = 0.3


class AssistedEstimate(Estimate):
    """The votes are read twice: by `fit_crowd`, which sees nothing else, and with one skill for
    each worker, judged with the prior's help. The less the prior knows, the more the first counts.
    """

    def __init__(
        self,
        votes: Votes,
        previous: Estimate | None,
        fit_crowd: Callable[[Votes, Estimate | None], Estimate],
    ) -> None:
        earlier = previous if isinstance(previous, AssistedEstimate) else None
        if earlier:
            earlier.crowd.log_weights = earlier.log_weights[:, :_COINS]
        self._expert_pools = votes.expert_pools
        people = _crowd_only(votes)
        self.crowd: Estimate = fit_crowd(people, earlier.crowd if earlier else None)
        rows = np.zeros(
            (votes.n_tasks, self.crowd.log_weights.shape[1] + 3, votes.n_classes), np.float32
        )
        super().__init__(rows, skill=self.crowd.skill, pool_skill=self.crowd.pool_skill)
        self._unvoted = self.crowd.prior(np.array([NO_LABEL]))
        self._crowds_shares = self._alone(self._unvoted)[0]
        rows[:, :_COINS] = self.crowd.log_weights
        self._hide_known(people)
        self.crowd.log_weights = rows[:0, :_COINS]

        answers = answers_of(votes, slice(None))
        self._models = Models(answers, votes.n_classes)
        scores = self._models.scores(answers, votes.n_tasks)
        self._neighbours: Neighbours | None = None
        if votes.features is not None and len(covered(votes.features)):
            kept = earlier._neighbours if earlier else None
            self._neighbours = (
                kept if kept and kept.describe(votes.features) else Neighbours(votes.features)
            )
            scores = np.dstack(
                [scores, self._neighbours.scores(replace(people, known=votes.known))]
            )

        self._fit_weights(people, votes.known, scores)
        self._judge_workers(people)
        self.revise(votes, np.flatnonzero(votes.known != NO_LABEL))
        self.worth = self._worth(votes, people.known)
        self.prelabel_skill = (
            self.worth["prelabels"].accuracy if "prelabels" in self.worth else None
        )

    def _hide_known(self, votes: Votes) -> None:
        """A known task must show what its votes say, or the crowd would look perfect on it."""
        rows, known = self.log_weights[:, :_COINS], votes.known != NO_LABEL
        rows[known] = self._unvoted
        if (on := known[votes.task]).any():
            worker = votes.worker[on]
            np.add.at(
                rows,
                votes.task[on],
                self.crowd.evidence(worker, votes.pool[worker], votes.label[on]),
            )

    def _fit_weights(self, votes: Votes, known: Ints, scores: Floats) -> None:
        rows, n_models = self.log_weights, len(self._models.groups)
        counts = votes.support.sum(axis=1)
        voted = np.flatnonzero(counts)
        # A crowd that leans to a class makes it look common, so its shares count by half.
        plain = np.log((1 / counts[voted]) @ votes.support[voted] + 5)
        self._coin_share = 0.0
        self._weights, self.astray = fit_trust(
            scores, plain, self._seen(rows, 1), voted, known, self._models.start
        )
        rows[:, _MODELS] = scores[:, :, :n_models] @ self._weights[:n_models]
        rows[:, _FEATURES] = scores[:, :, n_models:] @ self._weights[n_models:]
        top = across(np.maximum, softmax(rows[:, _MODELS] + rows[:, _FEATURES])).mean()
        strength = min((top * self.n_classes - 1) / (self.n_classes - 1) / _STRONG, 1)
        self._coin_share, self.astray = strength / 2, strength * self.astray
        self._base = strength * plain / 2 + (1 - strength) * self._crowds_shares

    def _judge_workers(self, votes: Votes) -> None:
        """Each vote is weighed by how often its worker's other votes are what the crowd saw."""
        rows, task, worker, label = self.log_weights, votes.task, votes.worker, votes.label
        pool, cells = votes.pool[worker], task.astype(np.int64) * self.n_classes + label
        expected = as_evidence(self._prior(rows), self.astray)
        known = np.flatnonzero(votes.known != NO_LABEL)
        expected[known] = np.eye(self.n_classes)[votes.known[known]]
        load = np.bincount(worker, minlength=votes.n_workers)
        rows[:, _COINS] = (
            vote_weight(typical_accuracy(self.n_classes), self.n_classes) * votes.support
        )
        for _ in range(3):
            saw = expected * self._seen(rows) + 1e-30
            right = saw.ravel()[cells] / across(np.add, saw)[task]
            presumed = _SKILL_PRIOR * votes.presumed_accuracy(0.5)[:-1]
            usual = np.bincount(pool, right, votes.n_pools) + presumed
            usual /= np.bincount(pool, minlength=votes.n_pools) + _SKILL_PRIOR
            rights = np.bincount(worker, right, votes.n_workers) + _SKILL_PRIOR * usual[votes.pool]
            weight = vote_weight(
                (rights[worker] - right) / (load[worker] - 1 + _SKILL_PRIOR), self.n_classes
            )
            rows[:, _COINS] = np.bincount(cells, weight, saw.size).reshape(saw.shape)
        self._coins = Estimate(
            rows[:0, _COINS], skill=rights / (load + _SKILL_PRIOR), pool_skill=usual
        )

    def _worth(self, votes: Votes, checked: Ints) -> dict[str, Worth]:
        posterior, answers = self.probabilities(self.log_weights), answers_of(votes, slice(None))
        weights = dict.fromkeys(answers, 0.0)
        for group, weight in zip(self._models.groups, self._weights, strict=False):
            weights |= dict.fromkeys(group, weight / len(group))
        if votes.features is not None and self._neighbours:
            guess = self.log_weights[:, _FEATURES] + self._base
            answers[FEATURES], weights[FEATURES] = (
                guess + 0 * votes.features[:, :1],
                self._weights[-1],
            )
        worth = {}
        for name, rows in answers.items():
            if len(tasks := covered(rows)):
                right, known = (
                    posterior[tasks, rows[tasks].argmax(axis=1)],
                    checked[tasks] != NO_LABEL,
                )
                accuracy = (right[known].sum() + _ESTIMATE_WORTH * right.mean()) / (
                    known.sum() + _ESTIMATE_WORTH
                )
                worth[name] = Worth(float(accuracy), float(weights[name]))
        return worth

    def _alone(self, rows: Floats) -> Floats:
        return np.asarray(np.log(across(np.add, self.crowd.joint(rows), 1) + 1e-300))

    def _seen(self, rows: Floats, temper: float = _TEMPER) -> Floats:
        """The votes' likelihood for each class that the crowd may see, scaled to add up to 1."""
        alone = self._alone(rows[:, :_COINS]) - self._crowds_shares
        return softmax(temper * (alone + self._coin_share * (rows[:, _COINS] - alone)))

    def _prior(self, rows: Floats) -> Floats:
        return softmax(rows[:, _MODELS] + rows[:, _FEATURES] + self._base)

    def probabilities(self, log_weights: Floats) -> Floats:
        joint = self._prior(log_weights) * as_evidence(self._seen(log_weights), self.astray)
        return np.asarray(joint / across(np.add, joint)[:, None])

    def joint(self, log_weights: Floats) -> Floats:
        levels = across(np.add, self.crowd.joint(log_weights[:, :_COINS]))
        return np.asarray(levels[:, :, None] * self.probabilities(log_weights)[:, None, :])

    def levels_of_clarity(self, pool: int) -> Floats:
        return self.crowd.levels_of_clarity(pool)

    def reach(self, log_weights: Floats, votes: Ints) -> Floats:
        prior, seen = self._prior(log_weights), self._seen(log_weights)
        now = prior * as_evidence(seen, self.astray)
        stray, best = self.astray / self.n_classes, across(np.maximum, prior)[:, None]
        # Once it is clear what the crowd sees, the label is that class or the prior's own.
        then = across(np.add, seen * np.maximum(prior * (1 - self.astray + stray), best * stray))
        right, total = across(np.maximum, now), across(np.add, now)
        share: Floats = (then - right) / np.maximum(total - right, 1e-300)
        # The weights may be wrong. Only votes spread over many tasks can show that.
        return np.asarray(share.clip(_LEAST_REACH / (1 + votes) ** 2, 1) / np.sqrt(1 + votes))

    def prior(self, prelabel: Ints) -> Floats:
        rows = np.zeros((len(prelabel), *self.log_weights.shape[1:]), np.float32)
        rows[:, :_COINS] = self._unvoted
        return rows

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        rows = np.zeros((len(label), *self.log_weights.shape[1:]), np.float32)
        rows[:, :_COINS] = self.crowd.evidence(worker, pool, label)
        rows[:, _COINS] = self._coins.evidence(worker, pool, label)
        rows[np.isin(pool, self._expert_pools)] = 0
        return rows

    def revise(self, votes: Votes, tasks: Ints) -> None:
        scores = self._models.scores(answers_of(votes, tasks), len(tasks))
        known = votes.known[tasks, None]
        ruled_out = (known != NO_LABEL) & (known != np.arange(self.n_classes))
        weighed = scores @ self._weights[: scores.shape[2]]
        self.log_weights[tasks, _MODELS] = np.where(ruled_out, RULED_OUT, weighed)

    def by_source(self, votes: Votes) -> Mapping[str, Floats]:
        rows = self.log_weights
        scores = self._models.scores(answers_of(votes, slice(None)), votes.n_tasks)
        parts = {
            group[0]: scores[:, :, n] * self._weights[n]
            for n, group in enumerate(self._models.groups)
        }
        crowd = np.log(as_evidence(self._seen(rows), self.astray)) * votes.support.any(
            axis=1, keepdims=True
        )
        return {
            **parts,
            **({FEATURES: rows[:, _FEATURES]} if self._neighbours else {}),
            CROWD: crowd,
        }


def _crowd_only(votes: Votes) -> Votes:
    """Experts are asked about the doubtful tasks, on which every worker would look poor."""
    expert = np.isin(votes.pool[votes.worker], votes.expert_pools)
    known = votes.known.copy()
    known[votes.task[expert]] = NO_LABEL
    task, worker, label = votes.task[~expert], votes.worker[~expert], votes.label[~expert]
    return replace(
        votes,
        task=task,
        worker=worker,
        label=label,
        support=count_pairs(task, label, (votes.n_tasks, votes.n_classes)),
        prelabel=np.full_like(votes.prelabel, NO_LABEL),
        known=known,
        models={},
        features=None,
    )
