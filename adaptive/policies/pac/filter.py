"""FILTER (Awasthi, Blum, Haghtalab and Mansour 2017): a cheap test of a hypothesis."""

from adaptive.policies.pac.queries import Queries, Query
from adaptive.policies.view import View


def _deficit(query: Query) -> int:
    """The votes that the hypothesis needs to be strictly ahead of every other label."""
    if not query.votes:
        return 1
    own = query.tally[query.hypothesis]
    if own == query.votes:
        return 1 - own
    rivals = query.tally.copy()
    rivals[query.hypothesis] = 0
    return max(rivals) - own + 1


class Filter(Queries):
    """A task passes once its hypothesis leads the votes, and is kept if N votes never show that.

    With `stop_early`, it is kept as soon as the votes left could not save it: the outcome is
    the same, for fewer votes.
    """

    def __init__(self, view: View, pool: int, *, stop_early: bool = True) -> None:
        super().__init__(view, pool, "filter")
        self._stop_early = stop_early

    def votes_needed(self, query: Query) -> int:
        deficit, left = _deficit(query), query.limit - query.votes
        if deficit <= 0 or (self._stop_early and deficit > left):
            return 0
        if deficit == 1 <= left:
            return 1
        if self._stop_early:
            return min(deficit, (left - deficit) // 2 + 1)
        return min(deficit, left)

    @staticmethod
    def passed(query: Query) -> bool:
        return _deficit(query) <= 0
