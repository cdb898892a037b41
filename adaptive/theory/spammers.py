"""Which workers are probably not trying."""

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import count_pairs

FEWEST_VOTES = 20
_NEAR_CHANCE = 0.3  # of the way from chance to perfect
_STANDARD_ERRORS = 1.28  # 90% on one side


def likely_spammers(worker: Ints, truth: Ints, skill: Floats, n_classes: int) -> NDArray[np.bool_]:
    """Workers whose balanced accuracy, `skill`, is credibly near chance.

    `worker` and `truth` have an entry for each vote: who gave it, and the label taken to be right.
    """
    chance = 1 / n_classes
    met = count_pairs(worker, truth, (len(skill), n_classes))
    counts = met.sum(axis=1)
    advantage = (skill - chance) / (1 - chance)
    # Every class weighs the same, so one that a worker has rarely met leaves much doubt.
    error = np.sqrt(chance * (1 - chance) * (1 / (met + 1)).sum(axis=1)) * chance / (1 - chance)
    # On tasks that are hard for everybody, an honest worker is near chance too.
    near = min(_NEAR_CHANCE, 0.6 * float(np.average(advantage, weights=counts)))
    credible = np.abs(advantage) + _STANDARD_ERRORS * error < near
    return np.asarray(credible & (counts >= FEWEST_VOTES))
