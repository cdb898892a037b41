"""Our best estimator: one likelihood for people, models, features, experts and known labels.

A task has a class and a level of clarity. Its prior is the class shares, tilted by models and
features (`models.py`). Its votes are independent given both (`crowd.py`). A known label, or an
expert's, fixes the class. Expectation maximisation fits all of it together. On an ordered scale
a score takes the place of the class (`ratings.py`).
"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, chunks, keep_scratch_memory
from adaptive.data.settings import settings
from adaptive.data.table import PRELABELS
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.copies import without_copies
from adaptive.estimators.crowd import Crowd, crowd_of, share_skill
from adaptive.estimators.estimator import FEATURES, RULED_OUT, Estimate, Estimator, Worth
from adaptive.estimators.features import Neighbours, neighbours_of
from adaptive.estimators.models import Models
from adaptive.estimators.ratings import fit_ratings
from adaptive.estimators.sources import CROWD
from adaptive.estimators.traits import Trait

# Priors, as numbers of tasks.
_LEVEL_PRIOR = 200.0  # a few votes on a task say little of its clarity
_SHARE_PRIOR = 60.0  # for each class, toward even shares
_LEANING = 25.0  # a crowd that leans less than this `lean_prior` needs that much less of it
_VOTED_SHARES = 0.1  # for each task, toward the labels' shares of the votes
# People share blind spots that no model of their votes can see, so log odds are discounted.
# The factor is the votes on a task to this power, and no less than the least.
_TEMPER, _LEAST_TEMPER = -0.3, 0.7
# The presumed variance of workers' log odds: in the part that questions share, and in their own.
_SKILL = 0.1, 0.25

_PASSES = 12
_WARM_PASSES = 2
_SMALL_JOB = 200_000  # votes × classes. Up to here every fit starts afresh, and inherits no fault
_ENOUGH_CHECKS = 30  # tasks, before a model's accuracy is stated
_TINY = 1e-30
_PART = 1 << 17  # cells at a time, which bounds the memory


@settings
class Auto(Estimator):
    weighs_models = True

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        return self.fit_together([votes], [previous])[0]

    def fit_together(
        self, votes: Sequence[Votes], previous: Sequence[Estimate | None]
    ) -> list[Estimate]:
        keep_scratch_memory()
        kept = (getattr(estimate, "neighbours", None) for estimate in previous)
        neighbours = neighbours_of(votes[0].features, next(filter(None, kept), None))
        fitted = {n: Estimate(np.zeros((own.n_tasks, 1))) for n, own in enumerate(votes)}
        asked = {n: without_copies(own) for n, own in enumerate(votes) if own.n_classes > 1}
        if scales := {n: own for n, own in asked.items() if own.values is not None}:
            fitted.update(zip(scales, fit_ratings([*scales.values()], neighbours), strict=True))
        classed = {}
        for n in sorted(asked.keys() - scales.keys()):
            earlier = previous[n]
            if not (isinstance(earlier, AutoEstimate) and earlier.n_classes == votes[n].n_classes):
                earlier = None
            fitted[n] = classed[n] = AutoEstimate(asked[n], earlier, neighbours)
        # They go pass by pass together, so that each can use what the others find of the workers.
        crowds = [estimate.crowd for estimate in classed.values()]
        skill = Trait(_SKILL, crowds[0].pool, len(crowds)) if len(crowds) > 1 else None
        for _ in zip_longest(*(estimate.fit(asked[n]) for n, estimate in classed.items())):
            if skill:
                share_skill(crowds, skill)
        return [*fitted.values()]


class AutoEstimate(Estimate):
    """`log_weights` is tasks × levels × classes. Models and features add one row, their tilt."""

    def __init__(
        self, votes: Votes, previous: "AutoEstimate | None", neighbours: Neighbours | None
    ) -> None:
        self.neighbours = neighbours
        self.crowd: Crowd = crowd_of(votes)
        crowd = self.crowd
        self._models: Models | None = None
        if votes.models or neighbours:
            earlier = previous._models if previous else None
            self._models = Models(votes, crowd.counts, earlier, neighbours)
        self.levels: Floats = crowd.levels
        self.shares: Floats = crowd.popularity
        passes = _PASSES
        if previous and previous._is_large and len(previous.levels) == len(self.levels):
            crowd.resume(previous.crowd)
            self.levels, self.shares, passes = previous.levels, previous.shares, _WARM_PASSES
        self._is_large: bool = len(votes.task) * votes.n_classes > _SMALL_JOB
        self._passes = passes if votes.n_tasks else 0

    def fit(self, votes: Votes) -> Iterator[None]:
        """It pauses after each pass, and the estimate is whole once it has run out."""
        crowd = self.crowd
        rows = yield from self._fit(votes, self._passes)
        crowd.drop_votes()
        each = max(crowd.counts.sum() / max(int(np.count_nonzero(crowd.counts)), 1), 1)
        self._temper = float(max(each**_TEMPER, _LEAST_TEMPER))
        chance = 1 / votes.n_classes
        advantage = crowd.advantage() * (self.levels @ crowd.clarity)[crowd.pool]
        skill = chance + (1 - chance) * advantage
        super().__init__(rows, skill=skill[: crowd.n_workers], pool_skill=skill[crowd.n_workers :])
        super().revise(votes, np.flatnonzero(votes.known != NO_LABEL))
        if self._models:
            self.checks = self._models.checks
            self.worth = self._worth(votes, self._models)
            self.prelabel_skill = self.worth.get(PRELABELS, Worth(None, 0)).accuracy

    def _fit(self, votes: Votes, passes: int) -> Generator[None, None, Floats]:
        crowd, models = self.crowd, self._models
        voted = (crowd.counts > 0).astype(np.float32)
        known = np.flatnonzero(votes.known != NO_LABEL)
        truth = votes.known[known] == np.arange(votes.n_classes)[:, None]
        tasks, parts = np.arange(votes.n_tasks), chunks(votes.n_tasks, _PART // votes.n_classes)
        scores = [(part, models.scores(votes, tasks[part])) for part in parts if models]
        presumed = _presumed_tasks(crowd)
        for _ in range(passes):
            joint = crowd.log_likelihood()
            joint += np.log(self.levels, dtype=np.float32)[:, None, None]
            vouched, shares = joint[:, :, known], self.shares.astype(np.float32)[:, None]
            if models:
                models.learn(_normalised(joint[:, :, models.sample]).sum(axis=0), self.shares)
                vouched += np.log(models.as_seen(truth, shares) + _TINY)
                expected = np.zeros(votes.n_classes)
                for part, said in scores:
                    prior = models.as_seen(models.prior(said, shares), shares)
                    joint[:, :, part] += np.log(prior + _TINY)
                    expected += prior @ voted[part]
            else:
                vouched += RULED_OUT * ~truth
                joint += np.log(shares)
                expected = self.shares * voted.sum()
            joint[:, :, known] = vouched
            crowd.learn(_normalised(joint))
            found = joint @ voted
            levels = found.sum(axis=1) + _LEVEL_PRIOR * crowd.levels
            # Under a tilt the shares are an intercept, which makes the prior expect what is found.
            ratio = (found.sum(axis=0) + presumed) / (expected + presumed.sum() * self.shares)
            self.levels, self.shares = levels / levels.sum(), self.shares * ratio
            self.shares /= self.shares.sum()
            del joint
            yield

        self._unvoted = np.log(np.outer(self.levels, self.shares)).astype(np.float32)
        rows = crowd.log_likelihood()
        rows += self._unvoted[:, :, None]
        if models:
            rows = np.pad(rows, ((0, 1), (0, 0), (0, 0)))
            for part, said in scores:
                rows[-1, :, part] = models.tilt(said)
        return rows.transpose(2, 0, 1)

    def _worth(self, votes: Votes, models: Models) -> dict[str, Worth]:
        """A model's accuracy is its expected agreement with the labels, once people check it."""
        checked = (self.crowd.counts > 1) | (votes.known != NO_LABEL)
        worth = {}
        for place, name in enumerate(models.names):
            tasks = covered(votes.models.get(name, votes.features))  # type: ignore[arg-type]
            accuracy = None
            if checked[tasks].sum() >= _ENOUGH_CHECKS:
                tasks = tasks[:: len(tasks) * self.n_classes // _PART + 1]
                said = models.scores(votes, tasks)[place]
                if name == FEATURES:
                    said = said * models.weights[place] + np.log(self.shares)[:, None]
                beliefs = self._joint(self.log_weights[tasks]).sum(axis=0)
                accuracy = float(beliefs[said.argmax(axis=0), np.arange(len(tasks))].mean())
            worth[name] = Worth(accuracy, float(models.weights[place]))
        return worth

    def prior(self, prelabel: Ints) -> Floats:
        rows = np.zeros((len(prelabel), *self.log_weights.shape[1:]), np.float32)
        rows[:, : len(self.levels)] = self._unvoted
        return rows

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        rows = self.crowd.evidence(worker, pool, label)
        return np.concatenate([rows, np.zeros_like(rows[:, :1])], axis=1) if self._models else rows

    def revise(self, votes: Votes, tasks: Ints) -> None:
        if self._models:
            self.log_weights[tasks, -1] = self._models.tilt(self._models.scores(votes, tasks)).T
        super().revise(votes, tasks)

    def _parts(self, log_weights: Floats) -> tuple[Floats, Floats, Ints]:
        """The posterior from votes alone, the tilt, and who has votes. Tasks are the last axis."""
        rows = np.array(log_weights.transpose(1, 2, 0), order="C")
        if not self._models:
            return _normalised(rows), np.empty(0), np.empty(0, int)
        seen, tilt = rows[:-1], rows[-1]
        voted = (seen[0] != self._unvoted[0][:, None]).any(axis=0)
        known = tilt.min(axis=0) < RULED_OUT / 2
        return _normalised(seen), self._models.limited(tilt, voted & ~known), voted & ~known

    def _joint(self, log_weights: Floats) -> Floats:
        """Levels × classes × tasks."""
        joint, tilt, _ = self._parts(log_weights)
        if self._models:
            if astray := self._models.astray:
                stray = astray * self.shares[:, None] * joint.sum(axis=1, keepdims=True)
                joint = (1 - astray) * joint + stray
            joint = (joint + _TINY) * np.exp(tilt - tilt.max(axis=0))
            joint /= joint.sum(axis=(0, 1))
        return joint

    def joint(self, log_weights: Floats) -> Floats:
        return self._joint(log_weights).astype(float).transpose(2, 0, 1)

    def probabilities(self, log_weights: Floats) -> Floats:
        order: Literal["F", "C"] = "F" if self.n_classes < 8 else "C"  # as NumPy is quickest
        probabilities = np.empty((len(log_weights), self.n_classes), order=order)
        kept = self.shares.astype(np.float32) ** (1 - self._temper)
        for part in chunks(len(log_weights), _PART // self.n_classes):
            tempered = self._joint(log_weights[part]).sum(axis=0) ** self._temper
            # The discount is for the evidence, so it makes no class likelier for being rare.
            of_label = ((tempered == tempered.max(axis=0)) * kept[:, None]).max(axis=0)
            tempered *= np.minimum(kept[:, None] / of_label, 1)
            probabilities[part] = (tempered / tempered.sum(axis=0, dtype=float)).T
        return probabilities

    def clashes(self, log_weights: Floats) -> Ints:
        if not self._models:
            return super().clashes(log_weights)
        seen, tilt, voted = self._parts(log_weights)
        favoured = np.take_along_axis(tilt, seen.sum(axis=0).argmax(axis=0)[None], 0)[0]
        return np.asarray(voted & (favoured < tilt.max(axis=0)))

    def reach(self, log_weights: Floats, votes: Ints) -> Floats:
        """Votes cannot mend an error that the whole crowd shares."""
        if not (self._models and (astray := self._models.astray)):
            return super().reach(log_weights, votes)
        seen, tilt, _ = self._parts(log_weights)
        seen, tilt = seen.sum(axis=0), np.exp(tilt - tilt.max(axis=0))
        stray = astray * self.shares[:, None] * tilt
        now = (1 - astray) * seen * tilt + stray
        # Once it is clear what the crowd sees, the label is that class or the prior's own.
        then = (seen * np.maximum((1 - astray) * tilt + stray, stray.max(axis=0))).sum(axis=0)
        right = now.max(axis=0)
        share: Floats = (then - right) / np.maximum(now.sum(axis=0) - right, _TINY)
        return share.clip(0.01, 1)

    def levels_of_clarity(self, pool: int) -> Floats:
        clarity = self.crowd.clarity[:, pool]
        return np.asarray(clarity / (clarity @ self.levels))

    def by_source(self, votes: Votes) -> Mapping[str, Floats]:
        if not (models := self._models):
            return {}
        parts = np.empty((len(models.names) + 1, *votes.support.shape), np.float32)
        for part in chunks(votes.n_tasks, _PART // self.n_classes):
            seen, tilt, voted = self._parts(self.log_weights[part])
            scores = models.scores(votes, np.arange(*part.indices(votes.n_tasks)))
            scale = np.ptp(tilt, axis=0) / np.maximum(np.ptp(models.tilt(scores), axis=0), 1e-9)
            said = scores * models.weights[:, None, None] * np.minimum(scale, 1)
            crowd = (1 - models.astray) * seen.sum(axis=0) / self.shares[:, None] + models.astray
            parts[:-1, part] = said.transpose(0, 2, 1)
            parts[-1, part] = (np.log(crowd + _TINY) * voted).T
        return dict(zip([*models.names, CROWD], parts, strict=True))


def _presumed_tasks(crowd: Crowd) -> Floats:
    """The prior on the class shares. The more that workers lean, the less their votes show them."""
    leaning = min(_LEANING / crowd.lean_prior, 1)
    each = np.clip(2 * crowd.n_classes, leaning * _SHARE_PRIOR, _SHARE_PRIOR)
    voted = leaning * _VOTED_SHARES * np.count_nonzero(crowd.counts)
    return np.asarray(each * crowd.n_classes * crowd.even + voted * crowd.popularity)


def _normalised(log_weights: Floats) -> Floats:
    """A softmax over levels and classes, in place."""
    log_weights -= log_weights.max(axis=(0, 1))
    np.exp(log_weights, out=log_weights)
    log_weights /= log_weights.sum(axis=(0, 1))
    return log_weights
