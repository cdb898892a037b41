"""What the pattern of who votes beside whom can and cannot say about workers."""

import numpy as np

from adaptive.data.arrays import Floats, Ints

_UNCHECKED = 20.0  # a prior, as a number of votes for each vote
_FEW_DISPUTES = 10
_FAVOURED = 0.8  # of the best worker's advantage over guessing
_IN_STEP = 0.8  # agreement beyond chance, from 0 to 1
_SIGNIFICANT = 3.0  # standard errors


def doubts(worker: Ints, starts: Ints, counts: Ints, totals: Ints) -> Floats:
    """For each worker, the extra weight of the prior where nothing checks their votes.

    When two voters differ, only their other partners can say who is the better. So a partner who
    meets nobody else is no check. `starts` and `counts` locate the votes on tasks with no known
    label, and `totals` counts all of each worker's answers.
    """
    size, first = len(totals), starts[counts == 2]
    lone = np.bincount(worker[starts[counts == 1]], minlength=size)
    couples, met = np.unique(
        worker[np.append(first, first + 1)].astype(np.int64) * size
        + worker[np.append(first + 1, first)],
        return_counts=True,
    )
    one, partner = np.divmod(couples, size)
    reliance = met / (totals - lone)[partner]
    paired = np.bincount(one, met, size)
    checks = totals - lone - paired + np.bincount(one, met * (1 - reliance) ** 2, size)
    unchecked = lone + np.bincount(one, met * reliance, size)
    return np.asarray(_UNCHECKED * unchecked / (1 + checks) ** 2)


def ties(
    worker: Ints, starts: Ints, counts: Ints, doubt: Floats, totals: Ints
) -> tuple[float, float]:
    """From 0 to 1: how far disputes are ties of two votes, and how far they are blind ties.

    A tie is blind if nothing checks one of its voters. `starts` and `counts` locate the votes on
    the disputed tasks. The shares are squared, so that they count only where they are most.
    """
    first, disputes = starts[counts == 2], len(starts) + _FEW_DISPUTES
    unchecked = doubt / np.maximum(doubt + totals, 1)
    blind = np.maximum(unchecked[worker[first]], unchecked[worker[first + 1]])
    return (len(first) / disputes) ** 2, float(blind.sum() / disputes) ** 2


def echoes(task: Ints, worker: Ints, label: Ints, advantage: Floats, n_classes: int) -> Ints:
    """The votes that only repeat a ring's answer, if a fit has trusted a ring over the crowd.

    Workers who always agree are either nearly perfect or copying. If they are perfect, the others
    agree with them more than with each other. One vote of the ring's on each task is kept.
    """
    none = np.empty(0, np.intp)
    favoured = (advantage > _FAVOURED * advantage.max(initial=0))[worker]
    if not 0 < 2 * favoured.sum() <= len(task):
        return none
    shape = (int(task.max()) + 1, n_classes)
    cells = task.astype(np.int64) * n_classes + label

    def tally(chosen: Ints) -> Ints:
        return np.bincount(cells[chosen], minlength=shape[0] * n_classes).reshape(shape)

    ring = tally(favoured)
    within, error = _agreement(ring, ring)
    if within < _IN_STEP or _SIGNIFICANT * error > within:
        return none
    rest = tally(~favoured)
    (among, error), (between, other_error) = _agreement(rest, rest), _agreement(ring, rest)
    if among - abs(between) < _SIGNIFICANT * np.hypot(error, other_error):
        return none
    members = np.random.default_rng(0).permutation(np.flatnonzero(favoured))
    return np.delete(members, np.unique(task[members], return_index=True)[1])


def _agreement(one: Ints, other: Ints) -> tuple[float, float]:
    """Cohen's kappa over pairs of votes on a task, from two tables of counts, and its error."""
    itself = int(one is other)
    sizes, other_sizes = one.sum(axis=1), other.sum(axis=1)
    pairs = sizes * (other_sizes - itself)
    if not (total := pairs.sum()):
        return 0.0, 1.0
    chance = ((other_sizes - itself) @ one / total) @ ((sizes - itself) @ other / total)
    agreed = (np.vdot(one, other) - itself * sizes.sum()) / total
    spread = max(1 - chance, 1e-9)
    return float((agreed - chance) / spread), float((spread * np.count_nonzero(pairs)) ** -0.5 / 2)
