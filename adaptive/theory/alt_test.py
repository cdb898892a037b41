"""The alternative annotator test of Calderon, Reichart and Dror (ACL 2025).

Each person in turn is left out. On each of their items, they and the model are scored against the
remaining people, and a tie is a win for both. The model beats a person if a one-sided t-test shows
that the person's wins less the model's average under a margin.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from adaptive.data.arrays import Floats, Ints

FEWEST_ITEMS = 30  # for a person to be tested
FEWEST_PEOPLE = 3  # whom the authors advise
FALSE_DISCOVERIES = 0.05
_POWER = 0.8


@dataclass(frozen=True)
class AltTest:
    """The arrays have an entry for each person who was tested."""

    people: Ints
    items: Ints
    p_values: Floats
    beaten: Ints
    advantages: Floats  # the share of their items that the model won or tied
    hardness: Floats  # the items that would put their mean one standard error under the margin

    @property
    def winning_rate(self) -> float:
        return float(self.beaten.mean())

    @property
    def advantage(self) -> float:
        return float(self.advantages.mean())

    def items_needed(self, people: int) -> float:
        """From each of so many people, for a likely pass at the rates so far. Infinite if none."""
        middle = np.sort(self.hardness)[(len(self.people) - 1) // 2]
        return float(middle * (ndtri(_POWER) - ndtri(_limits(people)[(people - 1) // 2])) ** 2)


def _limits(people: int) -> Floats:
    """Benjamini and Yekutieli's, for rising p-values. They hold though the people share items."""
    ranks = np.arange(1, people + 1)
    return np.asarray(FALSE_DISCOVERIES * ranks / people / (1 / ranks).sum())


def leads(item: Ints, label: Ints, model: Floats, values: Floats | None) -> Ints:
    """For each vote: 1 if it is nearer than the model to the item's other votes, −1 if further.

    `model` has each item's class, or its rating on a scale of `values`. An item needs two votes.

    >>> leads(np.array([0, 0, 0]), np.array([1, 1, 0]), np.array([1.0]), None).tolist()
    [0, 0, -1]
    """
    if values is None:
        _, pair, alike = np.unique(
            item.astype(np.int64) * (label.max(initial=0) + 1) + label,
            return_inverse=True,
            return_counts=True,
        )
        same = label == model[item]
        return np.asarray(np.sign(alike[pair] - 1 - (np.bincount(item, same)[item] - same)), int)
    # The root mean squared difference from the others rises with the distance from their mean.
    own = values[label]
    others = (np.bincount(item, own)[item] - own) / (np.bincount(item)[item] - 1)
    lead = abs(model[item] - others) - abs(own - others)
    # A model's rating is stored in single precision, which must not break a tie.
    return np.asarray(np.sign(lead) * (abs(lead) > 1e-6 * np.ptp(values)), int)


def alt_test(person: Ints, lead: Ints, margin: float) -> AltTest | None:
    """From each vote's person and lead. None if nobody has enough items."""
    people = np.flatnonzero((items := np.bincount(person)) >= FEWEST_ITEMS)
    if not len(people):
        return None
    items = items[people]
    ahead, behind = (np.bincount(person, lead == side)[people] / items for side in (1, -1))
    room = margin - (ahead - behind)
    variance = (ahead + behind - (ahead - behind) ** 2) * items / (items - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = np.nan_to_num(stdtr(items - 1, -room / np.sqrt(variance / items)), nan=1.0)
        hardness = np.where(room > 0, variance / room**2, np.inf)
    limits = _limits(len(people))
    beaten = p_values <= limits[np.sort(p_values) <= limits].max(initial=-1)
    return AltTest(people, items, p_values, beaten, 1 - ahead, hardness)
