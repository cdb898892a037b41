"""The chance of each vote, given its task's class and clarity. This is `auto`'s model of people.

With a chance that is the task's clarity, a worker answers from their confusion matrix, and
otherwise from habit. Tasks and workers run along the last axis, where NumPy is quickest.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy

from adaptive.data.arrays import Floats, Ints, top_gap
from adaptive.data.votes import Votes, count_pairs
from adaptive.estimators.traits import Evidence, Trait

CLARITY = np.array([1.0, 0.55, 0.15])  # of a clear, a murky and a hopeless task
LEVEL_SHARES = np.array([0.5, 0.3, 0.2])  # presumed
_CLEAR_ADVANTAGE = 0.75  # presumed on a clear task: from chance at 0 to perfect at 1

# Priors, as numbers of votes. Two are measured within bounds, and grow as workers are alike.
_POOL_PRIOR = 10.0  # draws a pool's matrix to the presumed one
_SKILL_PRIOR = 3.0, 60.0  # draws a worker's skill to their pool's
_LEAN_PRIOR = 6.0, 400.0  # draws a worker's habit to the labels' shares
_ROW_SHARE = 1 / 6  # of that draws a row of their matrix to the pool's, tilted by their skill
_RULE_PRIOR = 15.0  # draws the precision of a one-sided worker to that of a typical vote
_UNCHECKED = 0.5  # is added to the priors on skill for each vote that cannot be checked
_FULL_SAY = 200.0  # however many votes a worker gives, they teach their pool no more than this
# Votes cannot tell workers who lean to a class from a class that is common. So this part of a
# matrix is that of a worker who is as accurate, and leans to no class.
_EVENNESS = 0.3

_SKILL_SHOWN = 0.25  # the prior on skill is this over the spread of workers' agreement
_LEANING = 100.0  # a crowd whose `lean_prior` is under this is taken to differ in skill too
_PLAUSIBLE = 1.5  # a class is presumed no commoner than this many times its share of the votes
_BY_CHANCE = 0.25  # one-sided workers that chance may produce in a whole crowd
_SMALLEST = 1e-6
_SAMPLE = 50_000  # votes enough to compare workers
_MOST_CLASSES, _MOST_CELLS = 30, 4_000_000  # of matrices: beyond, they are too empty or too large
_MOST_STATES = 30_000_000  # tasks × levels × classes, beyond which all tasks have one level


class Crowd(ABC):
    """What both forms share. Each pool has one more worker, who stands for those still to come."""

    lean_prior = _LEAN_PRIOR[1]
    elsewhere: Floats | None = None  # each worker's log odds above their pool's on other questions

    def __init__(self, votes: Votes) -> None:
        self.n_classes, self.n_tasks = votes.n_classes, votes.n_tasks
        self.n_workers = votes.n_workers
        self.pool = np.append(votes.pool, np.arange(votes.n_pools)).astype(np.intp)
        self._task, self._worker, self._label = votes.task, votes.worker, votes.label
        if votes.expert_pools:  # their answers count as known labels
            kept = ~np.isin(votes.pool, votes.expert_pools)[votes.worker]
            self._task, self._worker = self._task[kept], self._worker[kept]
            self._label = self._label[kept]
        self.counts = np.bincount(self._task, minlength=self.n_tasks)
        self.popularity = _shares(np.bincount(self._label, minlength=self.n_classes))
        self._load = np.bincount(self._worker, minlength=len(self.pool))
        self._say = 1 / (1 + self._load / _FULL_SAY)
        step = len(self._worker) // _SAMPLE + 1
        some = np.flatnonzero(self._worker % step == 0) if step > 1 else slice(None)
        self._sample = self._task[some], self._worker[some], self._label[some]
        self._spread = self._spread_of_agreement(votes.support)

        # Nothing checks a task's only vote. When two voters differ, only their other partners
        # can say who is the better, and a worker who is on most tasks leaves them none.
        voted, size = max(int(np.count_nonzero(self.counts)), 1), len(self.pool)
        sharing = np.minimum(self.counts, 3).astype(np.int8)[self._task]
        lone, paired = (np.bincount(self._worker[sharing == n], minlength=size) for n in (1, 2))
        self._overlap = 1 - lone.sum() / voted
        self._lone = _UNCHECKED * lone * (1 - self._overlap)
        self._hub = (_UNCHECKED * paired * (paired / voted)).astype(np.float32)
        self._pool_prior = _POOL_PRIOR + np.bincount(self.pool, self._lone)

        self.levels, clarity = LEVEL_SHARES, CLARITY
        if votes.support.size * len(CLARITY) > _MOST_STATES:
            self.levels, clarity = np.ones(1), np.array([CLARITY @ LEVEL_SHARES])
        # A pool at five times the price is presumed to err a fifth as often.
        dearer = np.clip(votes.pool_price, 1, 20)
        self._presumed = 1 - (1 - _CLEAR_ADVANTAGE) / dearer
        self.clarity: Floats = 1 - (1 - clarity)[:, None] / dearer  # levels × pools
        self._presumed_clarity = self.clarity

    def _spread_of_agreement(self, support: Floats) -> float:
        """How far two votes of one worker go together in agreeing with others: a correlation."""
        task, worker, label = self._sample
        others = self.counts[task] - 1
        agreement = (support[task, label] - 1) / np.maximum(others, 1)
        # Tasks get more votes for being hard, so a vote is set against those with as many.
        agreement -= (np.bincount(others, agreement) / np.maximum(np.bincount(others), 1))[others]
        sums, times = np.bincount(worker, agreement), np.bincount(worker, others > 0)
        if not (pairs := times @ (times - 1)) or (squares := agreement @ agreement) < _SMALLEST:
            return 1.0
        error = np.sqrt(2 / pairs)
        return float(max((sums @ sums / squares - 1) * times.sum() / pairs, 0) + error / 2)

    @cached_property
    def _skill_prior(self) -> Floats:
        alike = _SKILL_SHOWN / self._spread * min(self.lean_prior / _LEANING, 1)
        return np.asarray(np.clip(alike, *_SKILL_PRIOR) + self._lone + self._hub, np.float32)

    @property
    def _clarity(self) -> Floats:
        """Levels × workers."""
        return self.clarity.astype(np.float32).take(self.pool, axis=1)

    @cached_property
    def even(self) -> Floats:
        """Equal shares, except that no class gets much more than it has of the votes."""
        capped = np.minimum(1 / self.n_classes, _PLAUSIBLE * self.popularity)
        spare = self.popularity * (capped == 1 / self.n_classes)
        return np.asarray(capped + (1 - capped.sum()) * spare / spare.sum(), np.float32)

    def _column(self, worker: Ints, pool: Ints) -> Ints:
        return np.where(worker < self.n_workers, worker, self.n_workers + pool.astype(np.intp))

    def _expected(self, usual: Floats) -> Floats:
        """Each worker's accuracy before their votes on this question, from their pool's."""
        if self.elsewhere is None:
            return usual
        odds = np.exp(self.elsewhere.clip(-4, 4), dtype=usual.dtype)
        return np.asarray(usual * odds / (1 + usual * (odds - 1)))

    @abstractmethod
    def record(self) -> tuple[Floats, Floats]:
        """For each worker, the times that they were right, and that they could have been."""

    def drop_votes(self) -> None:
        """The fit is over. What is as long as the votes must not stay beside the next fit's."""
        for name in ("_task", "_worker", "_label", "_sample", "_given", "_taken", "_knows", "_own"):
            vars(self).pop(name, None)

    @abstractmethod
    def resume(self, earlier: "Crowd") -> None:
        """Start from what a fit to fewer votes has learnt."""

    @abstractmethod
    def log_likelihood(self) -> Floats:
        """Levels × classes × tasks."""

    @abstractmethod
    def learn(self, posterior: Floats) -> None:
        """The M step, from the posterior of the last `log_likelihood`."""

    @abstractmethod
    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        """Votes × levels × classes: the log likelihood of votes that came after the fit."""

    @abstractmethod
    def advantage(self) -> Floats:
        """For each worker on a clear task, from 0 if they ignore it to 1 if they are perfect."""


def crowd_of(votes: Votes) -> Crowd:
    """The richest form that the job's size allows."""
    small = votes.n_workers * votes.n_classes**2 <= _MOST_CELLS
    return Matrices(votes) if small and votes.n_classes <= _MOST_CLASSES else Coins(votes)


def share_skill(crowds: Sequence[Crowd], skill: Trait) -> None:
    """Tell each question's crowd what the others have found of its workers."""
    evidence = []
    for crowd, value in zip(crowds, skill.values, strict=True):
        right, tried = crowd.record()
        usual = (np.bincount(crowd.pool, right) + 1) / (np.bincount(crowd.pool, tried) + 2)
        curvature = tried * (usual * (1 - usual))[crowd.pool]
        evidence.append(Evidence(right - tried * usual[crowd.pool] - curvature * value, curvature))
    skill.learn(evidence, np.array([own.curvature for own in evidence]))
    for crowd, elsewhere in zip(crowds, skill.elsewhere, strict=True):
        crowd.elsewhere = elsewhere


class Matrices(Crowd):
    """Tables are true classes × labels × workers, so a pass over the votes is two sparse products.

    A vote is judged with one vote of its kind left out, so that it cannot vouch for itself.
    """

    def __init__(self, votes: Votes) -> None:
        super().__init__(votes)
        shape = (self.n_classes, len(self.pool))
        kind = self._label.astype(np.int32) * np.int32(shape[1]) + self._worker
        times = np.bincount(kind, minlength=shape[0] * shape[1]).reshape(shape)
        ones = np.ones(len(kind), np.float32 if times.max() < 100_000 else float)  # for long sums
        self._given = scipy.sparse.csr_array((ones, (self._task, kind)), (self.n_tasks, times.size))
        self._taken = self._given.T
        self._each = (1 / np.maximum(times, 1)).astype(np.float32)
        self._right = np.eye(self.n_classes, dtype=np.float32)[:, :, None]
        self._gold = np.zeros((self.n_classes, *shape), np.float32)
        worker, truth, label = votes.gold.T
        np.add.at(self._gold, (truth, label, worker), 1)

        times = times + self._gold.sum(axis=0)
        totals = times.sum(axis=0)
        unlikely = (
            totals
            > np.log(_BY_CHANCE / max(int(np.count_nonzero(totals)), 1))
            / np.log(self.popularity)[:, None]
        )
        self._one_sided = np.nonzero((times == totals) & unlikely)  # labels, and workers
        self._say[self._one_sided[1]] = 0
        self.popularity = _shares(times @ (self._say > 0))
        self._teaches = self._say[:, None] * (self.pool[:, None] == np.arange(votes.n_pools))
        self.lean_prior = self._measured_lean_prior(votes)
        habit = times + self.lean_prior * self.popularity[:, None]
        # A guess follows the worker's leaning, and not which classes are common. Without
        # overlap nothing shows that, and a lone vote for a rare class must stand.
        evened = (self.even / self.popularity)[:, None] ** self._overlap
        total, own = (habit * evened).sum(axis=0), (times > 0) * evened
        self._habit = ((habit * evened - own) / (total - own)).astype(np.float32)
        self._next_habit = (habit * evened / total).astype(np.float32)
        self._seen, self._own = self._gold, 0 * self._gold
        self._shares = self.popularity

    def _measured_lean_prior(self, votes: Votes) -> float:
        """A page of tasks of one class would pass for leaning. So leaning must also show among
        the tasks of which the other votes and the models say the same.
        """
        task, worker, label = (column[self._say[self._sample[1]] > 0] for column in self._sample)
        others = votes.support.take(task, axis=0) - np.eye(self.n_classes).take(label, axis=0)
        for rows in votes.models.values():
            others += np.nan_to_num(rows[task]) / len(votes.models)
        said = np.where(top_gap(others) > 0, others.argmax(axis=1), self.n_classes)
        return max(self._dirichlet(worker, label, stratum) for stratum in (0 * said, said))

    def _dirichlet(self, worker: Ints, label: Ints, stratum: Ints) -> float:
        """The prior that explains how workers' counts of the labels vary, by moments."""
        n_classes, size = self.n_classes, len(self.pool)
        usual = count_pairs(stratum, label, (n_classes + 1, n_classes)) + self.popularity
        usual /= usual.sum(axis=1, keepdims=True)
        met = count_pairs(worker, stratum, (size, n_classes + 1))
        off = count_pairs(worker, label, (size, n_classes)) - met @ usual
        load = np.bincount(worker, minlength=size)
        excess = (1 / np.maximum(load, 1)) @ (off**2 - met @ (usual * (1 - usual)))
        spread = (excess / self.popularity).sum() / (n_classes - 1)
        pairs = len(worker) - np.count_nonzero(load)
        return float(np.clip(pairs / max(spread, _SMALLEST), *_LEAN_PRIOR))

    def resume(self, earlier: Crowd) -> None:
        if isinstance(earlier, Matrices) and (known := earlier.n_workers) <= self.n_workers:
            self._seen, self._shares = self._gold.copy(), earlier._shares
            self._seen[:, :, :known] = earlier._seen[:, :, :known]

    def record(self) -> tuple[Floats, Floats]:
        return np.trace(self._seen), self._seen.sum(axis=(0, 1))

    def _of_pools(self) -> tuple[Floats, Floats]:
        """Each pool's accuracy and matrix, laid out by worker."""
        counts, n_classes = self._seen @ self._teaches, self.n_classes
        presumed = self._presumed + (1 - self._presumed) / n_classes
        right = np.trace(counts) + self._pool_prior * presumed
        accuracy = right / (counts.sum(axis=(0, 1)) + self._pool_prior)
        counts += self._pool_prior * self._unleaning(accuracy)
        counts /= counts.sum(axis=1, keepdims=True)
        pool = self.pool if self.pool.any() else self.pool[:1]
        return accuracy.astype(np.float32)[pool], counts.astype(np.float32).take(pool, axis=2)

    def _unleaning(self, accuracy: Floats) -> Floats:
        guessing = (1 - accuracy) * (self.n_classes / (self.n_classes - 1))
        matrix: Floats = (1 - guessing) * self._right + guessing * self.even[:, None]
        return np.maximum(matrix, _SMALLEST, out=matrix)

    def _matrices(self, own: Floats) -> tuple[Floats, Floats]:
        """The chance of each label on a clear task, and the mean recall, both without `own`."""
        seen, (usual, matrix) = self._seen, self._of_pools()
        rows, hits = seen.sum(axis=1), _diagonal(seen)
        own_hits = _diagonal(own)
        right = hits.sum(axis=0) - own_hits + self._skill_prior * self._expected(usual)
        total = rows.sum(axis=0) - own.sum(axis=0) + self._skill_prior
        tilt = right / np.maximum(total - right, _SMALLEST) * ((1 - usual) / usual)  # odds ratio
        recall = _diagonal(matrix)[:, None]
        row_prior = self.lean_prior * _ROW_SHARE + self._hub
        prior = row_prior / (1 + recall * (tilt - 1))
        votes = rows[:, None] - own + row_prior
        leaning = (seen - own + prior * matrix * (1 + self._right * (tilt - 1))) / votes
        recalls = (hits[:, None] - self._right * own_hits + prior * recall * tilt) / votes
        accuracy = recalls.sum(axis=0) / self.n_classes
        chances = np.maximum(leaning, _SMALLEST, out=leaning)
        chances *= (self._unleaning(accuracy) / chances) ** _EVENNESS

        label, worker = self._one_sided
        if len(worker):
            # A rule that gives one label or abstains speaks by where it votes. A lazy worker's
            # tasks are like any others, so the same formula gives their votes no weight.
            shares = self._shares[:, None]
            found = seen[:, label, worker] + _RULE_PRIOR * (shares + self._right[:, label, 0]) / 2
            chances[:, label, worker] = found / found.sum(axis=0) / shares
        return chances, accuracy

    def log_likelihood(self) -> Floats:
        clarity = self._clarity[:, None, None]
        clear = clarity * self._matrices(self._own)[0]
        chances = clear + (1 - clarity) * self._habit
        self._saw = np.divide(clear, chances, out=clear)  # that the answer came from the matrix
        return _product(self._given, np.log(chances, out=chances), (self.n_tasks,))

    def learn(self, posterior: Floats) -> None:
        counts = _product(self._taken, posterior, self._each.shape)
        seen = np.einsum("lkaw,lkaw->kaw", counts, self._saw)
        self._seen, self._own = seen + self._gold, seen * self._each
        if self._load[self.pool > 0].any():
            # The first pool defines the levels. Another may find its hard tasks easy.
            saw, met = (
                table.sum(axis=(1, 2)) @ self._teaches for table in (counts * self._saw, counts)
            )
            clarity = (saw + _POOL_PRIOR * self._presumed_clarity) / (met + _POOL_PRIOR)
            self.clarity = np.column_stack([self._presumed_clarity[:, 0], clarity[:, 1:]])
        if len(self._one_sided[1]):
            self._shares = _shares((posterior @ (self.counts > 0)).T @ self.clarity[:, 0])

    @cached_property
    def _final(self) -> tuple[Floats, Floats]:
        matrices, accuracy = self._matrices(np.zeros((*self._right.shape[:2], 1), np.float32))
        clarity = self._clarity[:, None, None]
        chances = clarity * matrices + (1 - clarity) * self._next_habit
        return np.log(chances, out=chances), accuracy[0]

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        table = self._final[0]
        kind = label * table.shape[3] + self._column(worker, pool)
        rows: Floats = table.reshape(*table.shape[:2], -1).take(kind, axis=2)
        return rows.transpose(2, 0, 1)

    def advantage(self) -> Floats:
        return np.asarray((self._final[1] * self.n_classes - 1) / (self.n_classes - 1))


class Coins(Crowd):
    """For many classes. A worker knows the class or guesses, so one number describes them."""

    def __init__(self, votes: Votes) -> None:
        super().__init__(votes)
        worker, truth, label = votes.gold.T
        self._gold = np.array(
            [
                np.bincount(some, minlength=len(self.pool))
                for some in (worker[truth == label], worker)
            ]
        )
        # The times that each worker knew the class, and that they could have.
        self._totals: Floats = self._gold.astype(float)
        self._own = np.zeros((2, len(self._task)))

    def resume(self, earlier: Crowd) -> None:
        if isinstance(earlier, Coins) and (known := earlier.n_workers) <= self.n_workers:
            self._totals[:, :known] = earlier._totals[:, :known]

    def record(self) -> tuple[Floats, Floats]:
        return self._totals[0], self._totals[1]

    def _skill(self, worker: Ints, own: Floats | float = 0) -> Floats:
        knew, could = (np.bincount(self.pool, self._say * row) for row in self._totals)
        usual = (knew + self._pool_prior * self._presumed) / (could + self._pool_prior)
        knew, could = self._totals[:, worker] - own
        prior = self._skill_prior[worker]
        return np.asarray(
            (knew + prior * self._expected(usual[self.pool])[worker]) / (could + prior)
        )

    def _chances(self, knows: Floats, label: Ints) -> tuple[Floats, Floats]:
        """The log chance of a vote if it is wrong, and how much more that is if it is right."""
        wrong = (1 - knows) * self.even[label]
        return np.log(wrong), np.log1p(knows / wrong)

    def log_likelihood(self) -> Floats:
        self._knows = self._clarity[:, self._worker] * self._skill(self._worker, self._own)
        wrong, right = self._chances(self._knows, self._label)
        sums = np.empty((len(wrong), self.n_classes, self.n_tasks), np.float32)
        for level, table in enumerate(sums):
            table[:] = np.bincount(self._task, wrong[level], self.n_tasks)
            np.add.at(table, (self._label, self._task), right[level].astype(np.float32))
        return sums

    def learn(self, posterior: Floats) -> None:
        knows, clarity = self._knows, self._clarity[:, self._worker]
        knew = posterior[:, self._label, self._task] * knows
        knew /= knows + (1 - knows) * self.even[self._label]
        failed = (posterior.sum(axis=1)[:, self._task] - knew) * (clarity - knows) / (1 - knows)
        self._own = np.array([knew.sum(axis=0), (knew + failed).sum(axis=0)])
        sums = [np.bincount(self._worker, row, len(self.pool)) for row in self._own]
        self._totals = self._gold + np.array(sums, float)

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        worker = self._column(worker, pool)
        wrong, right = self._chances(self._clarity[:, worker] * self._skill(worker), label)
        rows = np.repeat(wrong.T[:, :, None].astype(np.float32), self.n_classes, axis=2)
        rows[np.arange(len(label)), :, label] += right.T
        return rows

    def advantage(self) -> Floats:
        return self._skill(np.arange(len(self.pool)))


def _shares(counts: Floats | Ints) -> Floats:
    return np.asarray((counts + 1) / (counts.sum() + len(counts)))


def _diagonal(table: Floats) -> Floats:
    return table.diagonal().T


def _product(matrix: "scipy.sparse.sparray", table: Floats, shape: tuple[int, ...]) -> Floats:
    """Multiply the table of each level and class."""
    states = table.shape[:2]
    product = matrix @ table.reshape(states[0] * states[1], -1).T
    return np.ascontiguousarray(product.T, np.float32).reshape(*states, *shape)
