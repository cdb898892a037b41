"""The best possible stopping rule for two classes and identical workers.

A task's two vote counts then say all that its votes can. With a price on each vote, backward
induction finds the rule with the least error plus cost, and the prices trace out the frontier.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError

_PRICES = np.geomspace(0.5, 1e-7, 160)  # of a vote, in errors
_MOST_VOTES = 2_000


@dataclass(frozen=True, eq=False)
class Frontier:
    """Mean votes for each task, rising from 0, and the least error that they can give.

    Points in between are reached by using each neighbour's rule on a share of the tasks.
    """

    votes: Floats
    error: Floats

    def error_at(self, votes: float) -> float:
        return float(np.interp(votes, self.votes, self.error))

    def votes_for(self, error: float) -> float:
        """Infinite if no rule errs so little."""
        return float(np.interp(error, self.error[::-1], self.votes[::-1], left=np.inf))


def best_frontier(
    accuracies: Sequence[float],
    shares: Sequence[float] | None = None,
    *,
    class_share: float = 0.5,
    prelabel_accuracy: float | None = None,
    max_votes: int = 300,
) -> Frontier:
    """A vote is right with `accuracies[i]` on `shares[i]` of the tasks, whoever gives it.

    `class_share` is the share of either class, and `max_votes` the most that a task may get.
    """
    right = np.array(accuracies, float)
    mix = np.ones(len(right)) if shares is None else np.array(shares, float)
    chances = np.array([*right, class_share, prelabel_accuracy or 0])
    if not len(right) or not ((chances >= 0) & (chances <= 1)).all():
        raise InputError("Give one or more accuracies. Each, and the class share, is from 0 to 1.")
    if mix.shape != right.shape or not (mix >= 0).all() or not 0 < mix.sum() < np.inf:
        raise InputError("Give one share for each accuracy, none negative and not all 0.")
    if not 0 <= max_votes <= _MOST_VOTES:
        raise InputError(f"max_votes must be from 0 to {_MOST_VOTES:,}, not {max_votes}.")
    hint = 0.5 if prelabel_accuracy is None else prelabel_accuracy
    # The chance of each pre-label with each class. The model is symmetric, so mirror images merge.
    joint = np.array([[hint, 1 - hint], [1 - hint, hint]]) * [class_share, 1 - class_share]
    starts, repeats = np.unique(np.sort(joint[joint.any(axis=1)]), axis=0, return_counts=True)

    def solve(prices: Floats) -> Floats:
        total = np.zeros((2, len(prices)))
        for start, times in zip(starts, repeats, strict=True):
            total += times * start.sum() * _induct(right, mix, start, prices, max_votes)
        return total

    points = _corners(solve(_PRICES))
    # A corner that was missed between two others is the best rule at their chord's slope.
    slopes = -np.diff(points[1]) / np.diff(points[0])
    points = _corners(np.hstack([points, solve(slopes)]))
    return Frontier(points[0], points[1])


def _corners(points: Floats) -> Floats:
    points = points[:, np.argsort(points[0])]
    return points[:, np.append(True, (np.diff(points[0]) > 1e-9) & (np.diff(points[1]) < 0))]


def _induct(right: Floats, mix: Floats, prior: Floats, prices: Floats, horizon: int) -> Floats:
    """Rows of expected votes and error under the best rule, with a column for each price."""
    # A hypothesis is a class with an accuracy; `up` is its chance of a vote for class 1.
    up = np.concatenate([1 - right, right]).clip(1e-15, 1 - 1e-15)
    log_prior = np.log(np.outer(prior, mix).ravel().clip(1e-300))
    votes = error = np.zeros((horizon + 2, len(prices)))
    for total in range(horizon, -1, -1):
        ones = np.arange(total + 1)[:, None]
        belief = softmax(log_prior + ones * np.log(up) + (total - ones) * np.log1p(-up), axis=1)
        stop = belief.reshape(total + 1, 2, -1).sum(axis=2).min(axis=1, keepdims=True)
        step = (belief @ up)[:, None]
        votes = 1 + votes[:-1] + step * np.diff(votes, axis=0)
        error = error[:-1] + step * np.diff(error, axis=0)
        go_on = (error + prices * votes < stop) & (total < horizon)
        votes, error = votes * go_on, np.where(go_on, error, stop)
    return np.array([votes[0], error[0]])
