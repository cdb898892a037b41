"""What people say of each task, free of the bias that comes of stopping once the votes agree.

A first vote is bought before any answer is seen, so it is fair. The mean of votes that stopped
early is not: a run of luck ends the buying, and stays in the mean.
"""

from typing import Literal, NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import Question
from adaptive.data.votes import count_pairs

_STRAGGLERS = 0.01  # of the tasks may have fewer votes than are taken from the others
_DEEPEST = 24  # votes. Whatever stops a task after so many leaves next to no bias
_STEPS = 40
_EVIDENCE = 3.0  # a log likelihood ratio


class Order(NamedTuple):
    """A question's votes as rows of task, worker and label. Only `timed` ones are sure of order."""

    rows: Ints
    timed: bool


class FairVotes(NamedTuple):
    """Tasks × classes, NaN with no vote. `doubt` is the part of `shares` that rests on a guess."""

    shares: Floats
    used: Literal["all", "first", "reweighted"]
    doubt: Floats | None = None


def fair_votes(question: Question, bought: Ints, order: Order | None = None) -> FairVotes:
    """The first votes, as many as all tasks got. If the `order` is lost, what they likely were.

    `bought` counts each task's votes on any question: to skip one is not to stop early.
    """
    shape, rows = question.support.values.shape, question.votes.values
    support = count_pairs(rows[:, 0], rows[:, 2], shape)
    counts, means = question.counts.values, _shares(support)
    if not len(rows):
        return FairVotes(means, "all")
    depth = _depth(counts)
    if any(np.mean(own[own > 0] > _depth(own)) <= _STRAGGLERS for own in (counts, bought)):
        return FairVotes(means, "all")
    likely = None if order and order.timed else _likely_first(support, question.guess.values)
    if order:
        task, worker, label = order.rows[np.argsort(order.rows[:, 0], stable=True)].T
        place = np.arange(len(task)) - (counts.cumsum() - counts)[task]
        first = task[place == 0], label[place == 0]
        # Shuffled rows would start with each class as often as the task's votes have it.
        if likely is None or (
            not (_is_sorted(worker, place) or _is_sorted(label, place))
            and np.log(likely[first] / means[first]).sum() > _EVIDENCE
        ):
            early = place < depth
            return FairVotes(_shares(count_pairs(task[early], label[early], shape)), "first")
    assert likely is not None
    return FairVotes(likely, "reweighted", likely - means)


def _depth(counts: Ints) -> int:
    return int(np.quantile(counts[counts > 0], _STRAGGLERS, method="lower"))


def _shares(support: Floats) -> Floats:
    total = support.sum(axis=1, keepdims=True)
    return np.asarray(support / np.where(total > 0, total, np.nan))


def _is_sorted(values: Ints, place: Ints) -> bool:
    """Whether one ranking of the values holds within every task, in whatever alphabet."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    later, size = np.flatnonzero(place), int(values.max()) + 1
    follows = coo_array((np.ones(len(later)), (values[later - 1], values[later])), (size, size))
    return bool(connected_components(follows, connection="strong")[0] == size)


def _likely_first(support: Floats, guess: Ints) -> Floats:
    """The chance that a task's first vote was for each class, given only its totals.

    With a known stopping rule this is the unbiased estimator of Girshick, Mosteller and Savage
    (1946), which counts the paths to the totals. Here the rule is learnt from where tasks stopped.
    """
    likely, voted = _shares(support), np.flatnonzero(support.any(axis=1))
    depth = np.minimum(support[voted].sum(axis=1), _DEEPEST).astype(int)
    for number in np.flatnonzero(support.any(axis=0)):
        # A vote that agrees with the models stops a task sooner.
        for side in (guess[voted] == number, guess[voted] != number):
            if side.any():
                tasks, votes = voted[side], depth[side]
                own = np.rint(likely[tasks, number] * votes).astype(int)
                stopped = count_pairs(votes, own, (votes.max() + 1,) * 2)
                shift = _first_given_totals(stopped)[votes, own] - own / votes
                likely[tasks, number] += shift
    return _shares(np.where(support > 0, likely.clip(1e-6), 0))


def _first_given_totals(stopped: Floats) -> Floats:
    """Expectation maximisation. Tables are by a task's votes, and how many were for the class."""
    size = len(stopped)
    at_depth = stopped.sum(axis=1)[::-1].cumsum()[::-1]
    usual = (np.append(at_depth[1:], 0) / at_depth)[:, None]
    goes_on = np.repeat(usual, size, axis=1)
    paths = np.zeros((size, 2, size))  # all of them, and those that start with the class
    for _ in range(_STEPS):
        paths[1, 0, :2] = paths[1, 1, 1] = 1
        for votes in range(2, size):
            paths[votes] = before = paths[votes - 1] * goes_on[votes - 1]
            paths[votes, :, 1:] += before[:, :-1]
        reached = stopped.astype(float)
        for votes in range(size - 1, 1, -1):
            each = reached[votes] / np.maximum(paths[votes, 0], 1e-300)
            each[:-1] += each[1:].copy()
            reached[votes - 1] += paths[votes - 1, 0] * goes_on[votes - 1] * each
        goes_on = (reached - stopped + usual) / (reached + 1)
    return np.asarray(paths[:, 1] / np.maximum(paths[:, 0], 1e-300))
