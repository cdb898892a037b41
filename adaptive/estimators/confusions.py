"""Workers' confusion matrices, each shrunk toward one skill, and that toward its pool's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints

# Priors, as numbers of votes.
_POOL_PRIOR = 10.0
_LONE_VOTE = 0.5
_GUESS_PRIOR = 10.0
_VARIETY_PRIOR = 3.0
_SMALLEST = 1e-6
_PLAUSIBLE = 1.5
_FULL_SAY = 200.0  # however many votes a worker gives, they teach the pool no more than this


def even_within(shares: Floats) -> Floats:
    """Equal shares, except that no class gets much more than it has in `shares`."""
    capped = np.minimum(1 / len(shares), _PLAUSIBLE * shares)
    spare = shares * (capped == 1 / len(shares))
    return np.asarray(capped + (1 - capped.sum()) * spare / spare.sum())


def _either(condition: Ints, chosen: Floats, other: Floats) -> Floats:
    """`np.where` for finite values. It has no branch to mispredict, and takes half the time."""
    values: Floats = condition * chosen
    values += ~condition * other
    return values


class Shrinkage(NamedTuple):
    """Priors, as numbers of votes. They are large for a crowd whose workers are alike."""

    skill: float = 2.0  # toward the pool's
    matrix: float = 3.0  # for each row, toward what the worker's skill predicts

    def neighbours(self, up: float) -> list["Shrinkage"]:
        """This, and those a factor away that are not below the least."""
        steps = [(1, 1), (up, up), (1 / up, 1 / up), (up, 1), (1 / up, 1), (1, up), (1, 1 / up)]
        near, least = [Shrinkage(self.skill * a, self.matrix * b) for a, b in steps], Shrinkage()
        return [s for s in near if s.skill > 0.9 * least.skill and s.matrix > 0.9 * least.matrix]


class Answers:
    """The distinct worker-label pairs. Counting by pair avoids a workers × K × K table."""

    def __init__(self, worker: Ints, label: Ints, pool: Ints, n_classes: int) -> None:
        self.pool = pool
        self.n_classes = n_classes
        codes = worker.astype(np.int64) * n_classes + label
        times = np.bincount(codes, minlength=len(pool) * n_classes)
        self.codes = np.flatnonzero(times)
        self.of_vote = (np.cumsum(times > 0, dtype=np.int32) - 1)[codes]
        self.worker, self.label = np.divmod(self.codes, n_classes)
        # One more row, for a worker who has not been seen.
        self.times = np.append(times, [0] * n_classes).reshape(-1, n_classes).astype(np.int32)
        self.totals = self.times.sum(axis=1)
        self.popularity = (self.times.sum(axis=0) + 1) / (len(label) + n_classes)

    @cached_property
    def variety(self) -> Floats:
        """For each worker, from 0 if they always give one label to 1 if they vary as others do."""
        totals = np.maximum(self.totals, 1)
        squares = np.bincount(self.worker, self.times[self.worker, self.label] ** 2.0, len(totals))
        expected = (totals - 1) * (1 - self.popularity @ self.popularity)
        ratio = (totals - squares / totals + _VARIETY_PRIOR) / (expected + _VARIETY_PRIOR)
        return np.asarray(np.minimum(ratio, 1))

    @cached_property
    def shares(self) -> Floats:
        """Each label's share of the votes, among workers who vary their answers."""
        times = self.variety[self.worker] * self.times[self.worker, self.label]
        counts = np.bincount(self.label, times, self.n_classes) + 1
        return np.asarray(counts / counts.sum())

    @cached_property
    def even_shares(self) -> Floats:
        return even_within(self.shares).astype(np.float32)

    @cached_property
    def pool_cell(self) -> Ints:
        """For each pair, its place in a table of pools × labels."""
        return np.asarray(self.pool[self.worker].astype(np.int64) * self.n_classes + self.label)

    @cached_property
    def say(self) -> Floats:
        """For each pair, how much a vote tells of the pool: little if lazy or prolific."""
        return np.asarray(self.variety / (1 + self.totals / _FULL_SAY))[self.worker]

    def find(self, worker: Ints, label: Ints) -> Ints:
        """The number of each pair, or -1 for a new one."""
        return np.asarray(self._numbers[worker.astype(np.int64) * self.n_classes + label])

    @cached_property
    def _numbers(self) -> Ints:
        numbers = np.full(self.times.size, -1, np.int32)
        numbers[self.codes] = np.arange(len(self.codes))
        return numbers

    def guess(self, worker: Ints, label: Ints, *, own: int) -> Floats:
        """How often a worker gives this label whatever the task, without their `own` vote."""
        mine = self.times[worker, label] - own + _GUESS_PRIOR * self.popularity[label]
        chance: Floats = mine / (self.totals[worker] - own + _GUESS_PRIOR)
        return chance


class Confusions:
    """`counts` is true classes × pairs: the votes that were cast on seeing the class clearly."""

    def __init__(
        self,
        answers: Answers,
        counts: Floats,
        presumed: Floats,
        lone: Floats,
        doubt: Floats | None = None,
    ) -> None:
        """`presumed` is each pool's accuracy before any evidence, and `lone` its unchecked votes.

        A vote that is alone on its task says nothing of skill, so it adds weight to the prior.
        `doubt` does the same for each worker.
        """
        n_classes, n_workers, n_pools = answers.n_classes, len(answers.pool), len(presumed)
        self.shrinkage = Shrinkage()
        self._answers = answers
        self._doubt = np.zeros(n_workers + 1, np.float32) if doubt is None else doubt
        self._counts = np.zeros((n_classes, counts.shape[1] + 1), np.float32)  # pair -1 has none
        self._counts[:, :-1] = counts
        self._classes = np.arange(n_classes)[:, None]
        # Classes × workers, with one more column for a worker who has not been seen.
        self._seen = np.array(
            [np.bincount(answers.worker, row, n_workers + 1) for row in counts], np.float32
        )
        self._right = np.zeros_like(self._seen)
        self._right[answers.label, answers.worker] = counts[
            answers.label, np.arange(counts.shape[1])
        ]
        self._all_seen, self._all_right = self._seen.sum(axis=0), self._right.sum(axis=0)

        cells, size = answers.pool_cell, n_pools * n_classes
        totals = np.array([np.bincount(cells, row * answers.say, size) for row in counts])
        totals = totals.reshape(n_classes, n_pools, n_classes)
        right = np.einsum("kpk->p", totals)
        prior = _POOL_PRIOR + _LONE_VOTE * lone
        skill = (right + prior * presumed) / (totals.sum(axis=(0, 2)) + prior)
        self._even = answers.even_shares
        even = self._unbiased(
            skill[:, None], np.eye(n_classes, dtype=bool)[:, None, :], np.arange(n_classes)
        )
        matrices = totals + prior[:, None] * even
        matrices /= matrices.sum(axis=2, keepdims=True)
        self._pool_skill = skill.astype(np.float32)
        self._pool_matrix = matrices.reshape(n_classes, -1).astype(np.float32)
        self._pool_recall = np.einsum("kpk->kp", matrices).astype(np.float32)

    def _unbiased(self, accuracy: Floats, is_right: Ints, label: Ints) -> Floats:
        """The chance of a label from a worker with this mean recall, who leans to no class."""
        n_classes = self._answers.n_classes
        guessing = (1 - accuracy) * (n_classes / (n_classes - 1))
        wrong = np.minimum(guessing * self._even[label], 1 - _SMALLEST)
        return _either(is_right, np.maximum(1 - guessing + wrong, _SMALLEST), wrong)

    def _rows(self, worker: Ints, pool: Ints, own: Floats, own_right: Floats) -> tuple[Floats, ...]:
        """For each true class: the prior's weight on wrong answers, the votes, and recall."""
        usual, doubt = self._pool_skill[pool], self._doubt[worker]
        skill, matrix = self.shrinkage.skill + doubt, self.shrinkage.matrix + doubt
        right = self._all_right[worker] - own_right.sum(axis=0) + skill * usual
        seen = self._all_seen[worker] - own.sum(axis=0) + skill
        odds = right / np.maximum(seen - right, _SMALLEST) * ((1 - usual) / usual)
        pool_recall = self._pool_recall.take(pool, axis=1)
        scale = matrix / (1 + pool_recall * (odds - 1))
        votes = self._seen.take(worker, axis=1) - own + matrix
        recall = (self._right.take(worker, axis=1) - own_right + scale * pool_recall * odds) / votes
        return scale, votes, recall

    def balanced_accuracy(self, worker: Ints, pool: Ints) -> Floats:
        """Mean recall over classes. It is at chance for anybody who ignores the task."""
        nothing = np.zeros((1, 1), np.float32)
        worker = np.minimum(worker, len(self._answers.pool))
        accuracy: Floats = self._rows(worker, pool, nothing, nothing)[2].mean(axis=0)
        return accuracy.astype(float)

    def chances(
        self,
        pair: Ints,
        worker: Ints,
        pool: Ints,
        label: Ints,
        own: Floats,
        evenness: float,
        *,
        invert: bool = True,
    ) -> Floats:
        """Classes × votes: the chance of each vote, by a worker judged without `own`.

        Votes cannot tell a crowd that leans to one class from a class that is common. So the
        matrix is blended, by `evenness`, with a worker as accurate who leans to no class.
        Without `invert`, the vote of a worker who seems worse than chance says nothing.
        """
        n_classes = self._answers.n_classes
        is_right = self._classes == label
        scale, votes, recall = self._rows(worker, pool, own, own * is_right)
        expected = scale * self._pool_matrix.take(pool * n_classes + label, axis=1)
        mine = self._counts.take(pair, axis=1)
        leaning = np.maximum(_either(is_right, recall, (mine - own + expected) / votes), _SMALLEST)
        accuracy = np.minimum(np.maximum(recall.sum(axis=0) / n_classes, _SMALLEST), 1 - _SMALLEST)
        even = self._unbiased(accuracy, is_right, label)
        blend: Floats = leaning * np.exp(evenness * np.log(even / leaning))
        if not invert and len(contrary := np.flatnonzero(accuracy < 1 / n_classes)):
            blend[:, contrary] = blend[:, contrary].mean(axis=0)
        return blend
