"""One flat threshold for all tasks, which follows the money."""

import numpy as np

from adaptive.data.arrays import Ints, smallest
from adaptive.policies.blocks.weakest_first import WeakestFirst
from adaptive.policies.evidence import Evidence
from adaptive.policies.spare_money import may_raise_level
from adaptive.policies.view import View

_BELOW = 1 / 8  # of the resting tasks, which a new level is set just above
_STEP = 0.25  # votes
_REOPENED = 1 / 50  # of the tasks at once, so that a large job reviews them in bulk


class MovingThreshold:
    """It rises when every resting task has reached it and money is left, and falls when too many
    are below it, as after a refit or in a stream of tasks. So no forecast of the cost is needed."""

    def __init__(self, view: View, blocks: WeakestFirst, evidence: Evidence) -> None:
        self.level = 0.0
        self._view, self._blocks, self._evidence = view, blocks, evidence

    def reopen(self, most: int, spare: int, active: int, first: Ints | None = None) -> Ints:
        """Take up to `most` of the resting tasks that are below the threshold, weakest first.

        `spare` is the votes not yet promised, and `active` the tasks not at rest. Tasks that are
        marked in `first` go before the others, whatever their lead.
        """
        view, blocks = self._view, self._blocks
        resting = np.array(blocks.settled)
        firmness = self._evidence.firmness[resting]
        if first is not None and (due := first[resting]).any():
            firmness = np.where(due, firmness - firmness.max() - 1, np.inf)
        else:
            place = int(_BELOW * len(resting))
            level = float(np.partition(firmness, place)[place]) + _STEP
            if level < self.level - _STEP:
                self._move(level, "weaker labels are waiting")
            elif firmness.min() >= self.level and (
                view.is_round or may_raise_level(view, spare, active)
            ):
                self._move(level, "money is left")
        below = np.flatnonzero(firmness < self.level)
        if not len(below):
            return below
        count = min(most, max(int(_REOPENED * view.n_tasks), blocks.block_tasks))
        weakest = below[smallest(firmness[below], count)]
        blocks.rest_only(np.delete(resting, weakest))
        return np.asarray(resting[weakest])

    def _move(self, level: float, reason: str) -> None:
        self.level = level
        self._view.adjusted(reason, threshold=round(level, 4))
