"""CORRECT-LABEL (Awasthi, Blum, Haghtalab and Mansour 2017): the majority of a panel of k."""

from adaptive.policies.pac.queries import Queries, Query
from adaptive.policies.view import View


class CorrectLabel(Queries):
    """With `stop_early`, voting ends once the rest of the panel could not change the result."""

    def __init__(self, view: View, pool: int, *, stop_early: bool = True) -> None:
        super().__init__(view, pool, "correct_label")
        self._stop_early = stop_early

    def votes_needed(self, query: Query) -> int:
        left = query.limit - query.votes
        if not self._stop_early:
            return left
        *_, second, first = sorted([0, *query.tally])
        return max(0, min(left, (left - (first - second)) // 2 + 1))
