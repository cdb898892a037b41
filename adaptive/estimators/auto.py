"""Our best estimator: it learns workers' confusions and tasks' difficulty together.

A task has a class and a level of clarity. With that probability a worker sees the class, and
answers from their confusion matrix; otherwise they give one of their usual answers. Workers
are judged on each task by their other tasks alone, so that no vote vouches for itself.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from adaptive.data.arrays import Floats, Ints, across, keep_scratch_memory, softmax
from adaptive.data.settings import settings
from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators.assisted.estimate import AssistedEstimate
from adaptive.estimators.confusions import Answers, Confusions, Shrinkage, even_within
from adaptive.estimators.estimator import RULED_OUT, Estimate, Estimator
from adaptive.estimators.overlap import doubts, echoes, ties
from adaptive.estimators.starting import opening, with_prelabels

CLARITY = np.array([1.0, 0.6, 0.2])
_LEVEL_SHARES = np.array([0.6, 0.25, 0.15])
_PRIOR_TASKS = 50.0
_CLEAR_ADVANTAGE = 0.75  # presumed of a worker on a clear task: from chance at 0 to perfect at 1
_EVENNESS_WHILE_LEARNING = 0.2
_EVENNESS = 0.45
# Workers share blind spots that no model of their votes can see, so log odds are discounted.
_TEMPER = 0.8
_CHUNK_CELLS = 1 << 16
_ITERATIONS = 17
_SETTLED = 1e-3
_CHECKED_ENOUGH = 0.7
_HYPERPRIOR = 0.1
_ALIKE = 30.0  # two votes say so little of skill that workers are presumed this much more alike
# Priors are tuned before the first pass. Later, each vote has shaped the labels of its voter's
# other tasks, so leaving it out no longer hides it, and noise passes for skill.
_COLD_STRIDES, _WARM_STRIDES = (30.0, 5.0, 3.0), (3.0,)
_WARM_CELLS = 400_000  # a warm fit makes as many passes as cover this, and at least two
_LARGE_RESTART = 10  # the most passes when a larger job than that starts afresh in mid-run


@settings
class Auto(Estimator):
    weighs_models = True

    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate:
        if votes.n_classes == 1:
            return Estimate(np.zeros((votes.n_tasks, 1)))
        if votes.models or votes.features is not None:
            return AssistedEstimate(votes, previous, self.fit)
        earlier = previous if isinstance(previous, AutoEstimate) else None
        # Until most tasks have two votes, a fit can settle anywhere, and is no place to start from.
        if earlier and (earlier.checked < _CHECKED_ENOUGH or 2 * earlier.n_votes < len(votes.task)):
            earlier = None
        estimate = _fitted(votes, earlier, hurry=previous is not None)
        advantage = estimate.skill - 1 / votes.n_classes
        copied = echoes(votes.task, votes.worker, votes.label, advantage, votes.n_classes)
        if len(copied):
            task, worker, label = (
                np.delete(column, copied) for column in (votes.task, votes.worker, votes.label)
            )
            support = count_pairs(task, label, (votes.n_tasks, votes.n_classes))
            votes = replace(votes, task=task, worker=worker, label=label, support=support)
            estimate = _fitted(votes, None, hurry=previous is not None)
        return estimate


def _fitted(votes: Votes, earlier: "AutoEstimate | None", *, hurry: bool) -> "AutoEstimate":
    keep_scratch_memory()
    fit = _Fit(votes, earlier)
    cells = max(len(votes.task) * votes.n_classes, 1)
    passes = _WARM_CELLS // cells if earlier else round(_ITERATIONS * 2 * fit.checked)
    if hurry and cells > _WARM_CELLS:
        passes = min(passes, _LARGE_RESTART)
    strides = _WARM_STRIDES if earlier else _COLD_STRIDES if passes > 9 else ()
    for number in range(min(max(passes, 2), _ITERATIONS)):
        change = fit.step(strides=() if number else strides)
        if change < _SETTLED and (earlier or number >= 9):
            break
    fit.conclude()
    return AutoEstimate(fit, votes)


class _Fit:
    """Votes are sorted by task and taken in chunks, which bounds the memory."""

    def __init__(self, votes: Votes, previous: "AutoEstimate | None") -> None:
        n_classes = votes.n_classes
        task, worker, label, pools = with_prelabels(votes)
        order = np.argsort(task, kind="stable")
        task, self._worker, self._label = task[order], worker[order], label[order]
        del order, worker, label
        gold_worker, self._gold_truth, gold_label = votes.gold.T
        self.answers = Answers(
            np.append(self._worker, gold_worker),
            np.append(self._label, gold_label),
            pools,
            n_classes,
        )
        self._guess = self.answers.guess(self.answers.worker, self.answers.label, own=1)
        self._guess = self._guess.astype(np.float32)
        self._known = votes.known
        self._counts = np.bincount(task, minlength=votes.n_tasks)
        self._ends = np.append(0, self._counts.cumsum())
        alone = self._worker[self._ends[:-1][self._counts == 1]]
        self._lone = np.bincount(pools[alone], minlength=votes.n_pools + 1).astype(float)
        open_counts = self._counts * (votes.known == NO_LABEL)
        totals = self.answers.totals
        doubt = doubts(self._worker, self._ends[:-1], open_counts, totals)
        # A lazy worker's own answers give them away, with no partner's help.
        self._doubt = (doubt * self.answers.variety**4).astype(np.float32)
        split = across(np.maximum, votes.support) < across(np.add, votes.support)
        self._tied, self._blind = ties(
            self._worker, self._ends[:-1][split], self._counts[split], self._doubt, totals
        )
        self._presumed = votes.presumed_accuracy(_CLEAR_ADVANTAGE)
        self.checked = 1 - len(alone) / max(
            int(np.count_nonzero(self._counts)), 1
        )  # tasks with overlap
        self.shrinkage: Shrinkage = previous.shrinkage if previous else Shrinkage()
        self.levels: Floats = previous.levels if previous else _LEVEL_SHARES
        dearer = np.clip([*votes.pool_price, 1], 1, 20)[:, None]
        self._presumed_clarity = 1 - (1 - CLARITY) / dearer
        self.clarity: Floats = previous.clarity if previous else self._presumed_clarity
        posterior, self._opened = opening(
            votes, previous, self.answers.variety, self.answers.shares
        )
        self._presumed_tasks = _PRIOR_TASKS * n_classes * even_within(self._opened)
        shares = (self._counts > 0) @ posterior + self._presumed_tasks
        self.shares = shares / shares.sum()
        # Classes × votes: the chance that the class is true and that the voter saw it.
        self._seen = (posterior.T * (self.levels @ CLARITY)).astype(np.float32).take(task, axis=1)
        self.log_weights = np.zeros((votes.n_tasks, len(CLARITY), n_classes), np.float32)
        self._chunks = self._cut()

    def _cut(self) -> list[tuple[Ints, slice]]:
        voted = np.flatnonzero(self._counts)
        size = max(_CHUNK_CELLS // self.answers.n_classes, 1024)
        cuts = np.searchsorted(self._ends[voted], np.arange(size, self._ends[-1], size))
        return [
            (tasks, slice(self._ends[tasks[0]], self._ends[tasks[-1] + 1]))
            for tasks in np.split(voted, cuts)
            if len(tasks)
        ]

    @property
    def log_prior(self) -> Floats:
        return np.asarray(np.log(np.outer(self.levels, self.shares)), np.float32)

    def _weigh(
        self, tasks: Ints, part: slice, evenness: float, *, learn: bool = True
    ) -> tuple[Floats, Floats]:
        """Levels × classes × tasks of log weights, and × votes of the chance that the voter saw."""
        answers, own = self.answers, self._seen[:, part]
        worker, pair, label = (
            column[part].astype(np.intp) for column in (self._worker, answers.of_vote, self._label)
        )
        pool = _shared(answers.pool[worker])
        # Guessers whose votes were inverted while learning would prove each other contrary.
        chances = self.confusions.chances(
            pair, worker, pool, label, own, evenness, invert=not learn
        )
        clarity = self.clarity.T.astype(np.float32).take(pool, axis=1)[:, None, :]
        clear = clarity * chances
        likelihood = clear + (1 - clarity) * self._guess[pair]
        weights = _sum_runs(np.log(likelihood), self._counts[tasks])
        weights += self.log_prior[:, :, None]
        if ((known := self._known[tasks]) != NO_LABEL).any():
            classes = np.arange(answers.n_classes)[:, None]
            weights += RULED_OUT * ((known != NO_LABEL) & (known != classes))
        return weights, np.divide(clear, likelihood, out=clear)

    def _tune_shrinkage(self, strides: tuple[float, ...]) -> None:
        """Move each prior by each stride if that predicts a sample of tasks better."""
        tasks, part = self._chunks[0]

        @cache
        def fit(shrinkage: Shrinkage) -> float:
            self.confusions.shrinkage = shrinkage
            # A blend's chances sum to under 1 where a worker leans, and would score leaning down.
            weights = self._weigh(tasks, part, evenness=0)[0]
            top = weights.max(axis=(0, 1))
            likelihood = top + np.log(np.exp(weights - top).sum(axis=(0, 1)))
            distance = np.log(np.divide(shrinkage, Shrinkage())) - self._tied * np.log(_ALIKE)
            return float(likelihood.sum(dtype=float) - _HYPERPRIOR * (distance @ distance))

        for stride in strides:
            self.shrinkage = max(self.shrinkage.neighbours(stride), key=fit)

    def step(self, *, learn: bool = True, strides: tuple[float, ...] = ()) -> float:
        """One round of expectation maximisation. Returns the mean change for a vote."""
        evenness = _EVENNESS_WHILE_LEARNING if learn else _EVENNESS
        evenness += self._blind * (1 - evenness)  # a blind tie cannot show who leans
        answers, n_votes = self.answers, len(self._worker)
        pairs, n_pairs = answers.of_vote[:n_votes].astype(np.intp), len(answers.codes)
        counts = np.array([np.bincount(pairs, row, n_pairs) for row in self._seen], float)
        np.add.at(counts, (self._gold_truth, answers.of_vote[n_votes:]), 1)
        self.confusions = Confusions(answers, counts, self._presumed, self._lone, self._doubt)
        if strides and n_votes:
            self._tune_shrinkage(strides)
        self.confusions.shrinkage = self.shrinkage
        if not learn:
            self.log_weights[:] = self.log_prior
        states, change = np.zeros(self.log_prior.shape), 0.0
        saw, met = np.zeros((2, *self.clarity.shape))
        several_pools = answers.pool[answers.worker].any()
        for tasks, part in self._chunks:
            weights, seen = self._weigh(tasks, part, evenness, learn=learn)
            if not learn:
                self.log_weights[tasks] = weights.transpose(2, 0, 1)
                continue
            posterior = np.exp(weights - weights.max(axis=(0, 1)))
            posterior /= posterior.sum(axis=(0, 1))
            states += posterior.sum(axis=2)
            posterior = np.repeat(posterior, self._counts[tasks], axis=2)
            seen *= posterior
            if several_pools and (pool := answers.pool[self._worker[part]]).any():
                saw += _by_pool(seen, pool, len(saw))
                met += _by_pool(posterior, pool, len(saw))
            update = seen.sum(axis=0)
            change += float(np.abs(update - self._seen[:, part]).sum())
            self._seen[:, part] = update
        if learn:
            self._learn_priors(states, saw, met)
        return change / max(n_votes, 1)

    def conclude(self) -> None:
        """Fill in `log_weights`. Ties of two votes say little, so the commoner class wins."""
        even = even_within(self.answers.shares)[self.answers.label]
        self.shares += self._tied / 2 * (self._opened - self.shares)
        self._guess += self._tied * (even - self._guess)
        self.step(learn=False)

    def _learn_priors(self, states: Floats, saw: Floats, met: Floats) -> None:
        levels = states.sum(axis=1) + _PRIOR_TASKS * _LEVEL_SHARES
        shares = states.sum(axis=0) + self._presumed_tasks
        self.levels, self.shares = levels / levels.sum(), shares / shares.sum()
        # The first pool defines the levels. An expert or a model may find its hard tasks easy.
        self.clarity = (saw + 10 * self._presumed_clarity) / (met + 10)
        self.clarity[0] = CLARITY


def _shared(pool: Ints) -> Ints:
    """Each vote's pool, or just one to be broadcast if they are all the first."""
    return (pool if pool.any() else pool[:1]).astype(np.intp)


def _sum_runs(values: Floats, lengths: Ints) -> Floats:
    """Sums of runs along the last axis. On short runs, `np.add.reduceat` takes twice as long."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    sums = np.array([np.bincount(run, row) for row in values.reshape(-1, len(run))], values.dtype)
    return sums.reshape(*values.shape[:-1], -1)


def _by_pool(values: Floats, pool: Ints, n_pools: int) -> Floats:
    return np.array([np.bincount(pool, level, n_pools) for level in values.sum(axis=1)], float).T


class AutoEstimate(Estimate):
    """`log_weights` is tasks × levels of clarity × classes."""

    blind_share = 0.05
    levels: Floats  # the share of tasks at each
    clarity: Floats  # pools × levels
    shrinkage: Shrinkage

    def __init__(self, fit: _Fit, votes: Votes) -> None:
        self._answers, self._confusions, self._log_prior = (
            fit.answers,
            fit.confusions,
            fit.log_prior,
        )
        self._answers.of_vote = np.empty(0, np.int32)  # as long as the votes, and done with
        self.levels, self.clarity, self.n_votes = fit.levels, fit.clarity, len(votes.task)
        self.checked, self.shrinkage = fit.checked, fit.shrinkage
        self._shares = fit.shares
        self._model = votes.n_workers  # the number of the pre-labels, as a worker
        guess, mean_clarity = 1 / votes.n_classes, self.clarity @ self.levels
        pools = np.arange(votes.n_pools + 1)
        on_clear = self._confusions.balanced_accuracy(np.arange(self._model + 1), fit.answers.pool)
        strangers = self._confusions.balanced_accuracy(np.full(len(pools), self._model + 1), pools)
        skill = guess + (on_clear - guess) * mean_clarity[fit.answers.pool]
        super().__init__(
            fit.log_weights,
            skill=skill[:-1],
            pool_skill=(guess + (strangers - guess) * mean_clarity)[:-1],
            prelabel_skill=float(skill[-1]),
        )

    def levels_of_clarity(self, pool: int) -> Floats:
        return np.asarray(self.clarity[pool] / (self.clarity[pool] @ self.levels))

    def prior(self, prelabel: Ints) -> Floats:
        rows = np.tile(self._log_prior, (len(prelabel), 1, 1))
        if len(given := np.flatnonzero(prelabel != NO_LABEL)):
            worker, pool = np.full((2, len(given)), [[self._model], [len(self.clarity) - 1]])
            rows[given] += self._evidence(worker, pool, prelabel[given])
        return rows

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        worker = np.where(worker < self._model, worker, self._model + 1)
        return self._evidence(worker.astype(np.intp), _shared(pool), label.astype(np.intp))

    def _evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        answers = self._answers
        pair = answers.find(worker, label)
        nothing = np.zeros((1, 1), np.float32)
        chances = self._confusions.chances(pair, worker, pool, label, nothing, _EVENNESS)
        clarity = self.clarity.T.take(pool, axis=1)[:, None, :]
        likelihood = clarity * chances + (1 - clarity) * answers.guess(worker, label, own=0)
        return np.asarray(np.log(likelihood.astype(np.float32)).transpose(2, 0, 1))

    def joint(self, log_weights: Floats) -> Floats:
        states = log_weights.shape[1] * log_weights.shape[2]
        return softmax(log_weights.reshape(-1, states), float).reshape(log_weights.shape)

    def probabilities(self, log_weights: Floats) -> Floats:
        tempered = across(np.add, self.joint(log_weights), 1) ** _TEMPER
        # The discount is for votes, so it must not make a rarer class than the label likelier.
        kept = self._shares ** (1 - _TEMPER)
        tempered *= np.minimum(kept[:, None] / kept[tempered.argmax(axis=1)], 1).T
        probabilities: Floats = tempered / across(np.add, tempered)[:, None]
        return probabilities
