"""One flat threshold for all tasks, which follows the money."""

import numpy as np

from adaptive.data.arrays import Floats, Ints, smallest
from adaptive.policies.blocks.weakest_first import WeakestFirst
from adaptive.policies.evidence import Evidence, OfQuestion
from adaptive.policies.spare_money import may_raise_level
from adaptive.policies.view import View

_BELOW = 1 / 8  # of the resting tasks, which a new level is set just above
_STEP = 0.25  # votes
_TRICKLE = 1 / 16  # of the active tasks
_REOPENED = 1 / 25  # of the tasks at once, so that a large job reviews them in bulk


class MovingThreshold:
    """It rises when every resting task has reached it and money is left, and falls when too many
    are below it, as after a refit or in a stream of tasks. So no forecast of the cost is needed."""

    def __init__(self, view: View, blocks: WeakestFirst, evidence: Evidence[OfQuestion]) -> None:
        self.level = 0.0
        self._view, self._blocks, self._evidence = view, blocks, evidence
        self._in_vain: tuple[int, int, bool] | None = None

    def reopen(self, most: int, spare: int, active: int, first: Ints | None = None) -> Ints:
        """Take up to `most` of the resting tasks that are below the threshold, weakest first.

        `spare` is the votes not yet promised, and `active` the tasks not at rest. Tasks that are
        marked in `first` go before the others, whatever their lead.
        """
        view, blocks = self._view, self._blocks
        may_raise = view.is_round or may_raise_level(view, spare, active)
        # Each search goes through all the tasks, so none is made for a trickle, or twice in vain.
        state = (len(blocks.settled), view.fits, may_raise)
        if (most < _TRICKLE * active and not view.is_round) or state == self._in_vain:
            return np.empty(0, int)
        resting = np.array(blocks.settled)
        firmness = self._evidence.firmness[resting]
        if first is not None and (due := first[resting]).any():
            firmness = np.where(due, firmness - firmness.max() - 1, np.inf)
        else:
            self._follow(firmness, may_raise)
        below = np.flatnonzero(firmness < self.level)
        self._in_vain = None if len(below) else state
        if not len(below):
            return below
        count = min(most, max(int(_REOPENED * view.n_tasks), blocks.block_tasks))
        weakest = below[smallest(firmness[below], count)]
        blocks.rest_only(np.delete(resting, weakest))
        return np.asarray(resting[weakest])

    def _follow(self, firmness: Floats, may_raise: bool) -> None:
        place = int(_BELOW * len(firmness))
        if np.count_nonzero(firmness < self.level - 2 * _STEP) > place:
            reason = "weaker labels are waiting"
        elif may_raise and firmness.min() >= self.level:
            reason = "money is left"
        else:
            return
        self.level = float(np.partition(firmness, place)[place]) + _STEP
        self._view.adjusted(reason, threshold=round(self.level, 4))
