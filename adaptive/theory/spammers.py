"""Which workers are probably not trying."""

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import count_pairs

FEWEST_VOTES = 20
_NEAR_CHANCE = 0.3  # of the way from chance to perfect
_STANDARD_ERRORS = 1.28  # 90% on one side
_TRACKING = 2.33  # standard errors, which one spammer in a hundred passes by luck


def likely_spammers(
    worker: Ints, label: Ints, others: Ints, skill: Floats, n_classes: int
) -> NDArray[np.bool_]:
    """Workers whose answers say nothing about the label, in enough votes for that to have shown.

    Each vote has a `worker`, a `label`, and the label that its task gets from the `others`.
    `skill` is balanced accuracy. It is low for a strict worker too, whose rare "yes" says much.
    """
    said, met = (count_pairs(worker, of, (len(skill), n_classes)) for of in (label, others))
    hits = np.bincount(worker[label == others], minlength=len(skill))
    return _credibly_near_chance(skill, met) & ~_track_the_others(hits, said, met)


def unresponsive(sums: Floats, counts: Ints) -> NDArray[np.bool_]:
    """The same for scales and rubrics: workers whose answers do not move with the others'.

    `sums` is questions × 3 × workers: the centred squares of what the others say, its products
    with what the worker says, and the squares of that. So a harsh worker is like any other.
    `counts` is questions × workers.
    """
    free = np.maximum(counts - 1, 0)
    variance = sums[:, 2].sum(axis=1) / np.maximum(free.sum(axis=1), 1)  # of each question
    theirs, both, own = (sums / np.maximum(variance, 1e-9)[:, None, None]).sum(axis=0)
    theirs, own = np.maximum(theirs, 1e-9), np.maximum(own, 0) / np.maximum(free.sum(axis=0), 1)
    usual = both.sum() / theirs.sum()
    # One person's errors on the questions of a task go together.
    noise = max(1 - usual * both.sum() / max(free.sum(), 1), 0) * np.sqrt(len(sums))
    credible = np.abs(both) / theirs + _STANDARD_ERRORS * np.sqrt(noise / theirs) < usual / 2
    tracks = both > _TRACKING * np.sqrt(theirs * own) + 1e-6
    return np.asarray(credible & ~tracks & (counts.max(axis=0) >= FEWEST_VOTES))


def may_be_spammers(skill: Floats, n_classes: int) -> NDArray[np.bool_]:
    """Any other worker is cleared by their skill alone."""
    return np.asarray(np.abs(_advantage(skill, n_classes)) < _NEAR_CHANCE)


def _advantage(skill: Floats, n_classes: int) -> Floats:
    return (skill * n_classes - 1) / (n_classes - 1)


def _track_the_others(hits: Ints, said: Floats, met: Floats) -> NDArray[np.bool_]:
    """Whether Cohen's kappa is above 0, by its variance under independence (Fleiss et al. 1969)."""
    counts = met.sum(axis=1)
    own, theirs = (table / np.maximum(counts, 1)[:, None] for table in (said, met))
    by_luck = (own * theirs).sum(axis=1)
    variance = by_luck + by_luck**2 - (own * theirs * (own + theirs)).sum(axis=1)
    return np.asarray(hits - counts * by_luck > _TRACKING * np.sqrt(counts * variance.clip(1e-9)))


def _credibly_near_chance(skill: Floats, met: Floats) -> NDArray[np.bool_]:
    chance = 1 / met.shape[1]
    counts = met.sum(axis=1)
    advantage = _advantage(skill, met.shape[1])
    # Every class weighs the same, so one that a worker has rarely met leaves much doubt.
    error = np.sqrt(chance * (1 - chance) * (1 / (met + 1)).sum(axis=1)) * chance / (1 - chance)
    # On tasks that are hard for everybody, an honest worker is near chance too.
    near = min(_NEAR_CHANCE, 0.6 * float(np.average(advantage, weights=counts)))
    credible = np.abs(advantage) + _STANDARD_ERRORS * error < near
    return np.asarray(credible & (counts >= FEWEST_VOTES))
