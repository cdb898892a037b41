"""What more votes on a task are worth, looking as far ahead as it takes."""

import numpy as np
from scipy.special import binom, expit

from adaptive.data.arrays import Floats


def information(accuracy: Floats, n_classes: int) -> Floats:
    """How well one vote tells two classes apart: 1 minus their Bhattacharyya coefficient."""
    right = np.clip(accuracy, 0, 1)
    each_wrong = (1 - right) / max(n_classes - 1, 1)
    distance: Floats = np.square(np.sqrt(right) - np.sqrt(each_wrong))
    return distance


def binary_accuracy(distance: Floats) -> Floats:
    """The accuracy of a two-class vote that carries this much `information`."""
    accuracy: Floats = (1 + np.sqrt(1 - np.square(1 - distance))) / 2
    return accuracy.clip(0.5 + 1e-6, 1 - 1e-6)


def gain_per_vote(log_odds: Floats, accuracy: Floats) -> Floats:
    """The error removed, per vote bought, by going on until either label is one step surer.

    One vote often cannot change a label, so its own worth is 0. This is the gambler's ruin over
    all the votes that it may take; for votes of known accuracy, the best rule buys while it
    exceeds their price.
    """
    step = np.log(accuracy / (1 - accuracy))
    now = np.clip(log_odds, 0, 60)
    odds = np.exp(now)
    error, later_error = 1 / (1 + odds), 1 / (1 + odds * (accuracy / (1 - accuracy)))
    walked = step * (1 - 2 * later_error) + 2 * now * (error - later_error)
    gain: Floats = (error - later_error) * (step * (2 * accuracy - 1)) / walked
    return gain


def error_after(votes: int, log_odds: Floats, accuracy: Floats, at_stake: Floats) -> Floats:
    """The error to be expected of each task after more votes, all ordered before any is seen.

    `log_odds` and `at_stake` are tasks × levels of difficulty, and `accuracy` is by level.
    """
    agree = np.arange(votes + 1)
    right = accuracy[:, None]
    if_right = binom(votes, agree) * right**agree * (1 - right) ** (votes - agree)
    wrong = at_stake * expit(-np.clip(log_odds, 0, 60))
    error: Floats = np.minimum((at_stake - wrong) @ if_right, wrong @ if_right[:, ::-1]).sum(axis=1)
    return error
