"""Exact error and cost of a majority vote and of stopping at a lead."""

import math

import numpy as np
from scipy.special import bdtr, gammaln, xlog1py, xlogy

from adaptive.data.arrays import Floats, Ints

MAX_PANEL = 2_001


def _exactly(count: int, votes: int | Ints, chance: float) -> Floats:
    """The binomial probability. Importing scipy.stats for it would double a short run's time."""
    ways = gammaln(votes + 1) - gammaln(count + 1) - gammaln(votes - count + 1)
    return np.asarray(np.exp(ways + xlogy(count, chance) + xlog1py(votes - count, -chance)))


def majority_error(votes: int, accuracy: float) -> float:
    """The chance that the majority of independent binary votes is wrong. A tie counts half."""
    wrong = bdtr((votes - 1) // 2, votes, accuracy) if votes else 0.0
    tie = _exactly(votes // 2, votes, accuracy) if votes % 2 == 0 else 0.0
    return float(wrong + tie / 2)


def panel_size(accuracy: float, error: float) -> int:
    """CORRECT-LABEL's k: the least odd panel that errs at most `error`, up to MAX_PANEL."""
    sizes = np.arange(1, MAX_PANEL + 1, 2)
    enough = bdtr(sizes // 2, sizes, accuracy) <= error
    return int(sizes[enough.argmax()]) if enough.any() else MAX_PANEL


def early_stopped_votes(panel: int, accuracy: float) -> float:
    """Mean votes that an odd panel takes if it stops once one side has a majority of it."""
    need = panel // 2 + 1
    taken = np.arange(need, panel + 1)
    ends = sum(p * _exactly(need - 1, taken - 1, p) for p in (accuracy, 1 - accuracy))
    return float(taken @ ends)


def lead_error(lead: int, accuracy: float) -> float:
    """The gambler's ruin: the chance that the wrong answer is the first to lead by `lead`."""
    if accuracy in (0, 1):
        return 1 - accuracy
    return 1 / (1 + math.exp(min(lead * math.log(accuracy / (1 - accuracy)), 700)))


def lead_votes(lead: int, accuracy: float) -> float:
    """Mean votes until either answer leads by `lead`."""
    if accuracy == 0.5:
        return float(lead**2)
    return lead * (1 - 2 * lead_error(lead, accuracy)) / (2 * accuracy - 1)
