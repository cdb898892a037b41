"""A budget for a whole job that is bought in rounds."""

import math
from typing import Any, NamedTuple

from adaptive.data.limits import MAX_VOTES
from adaptive.data.schedule import round_size


class Total(NamedTuple):
    """In ordinary votes."""

    votes: int
    spent: float

    @property
    def left(self) -> float:
        return round(self.votes - self.spent, 6)

    def scheduled(self, tasks: int, unlabelled: int, assisted: bool) -> int:
        """A pilot's votes sit on few tasks, so the schedule alone could leave others with none."""
        return max(round_size(self.spent, tasks, assisted), unlabelled)

    def allows(self, wanted: int | None) -> int:
        return max(min(wanted or MAX_VOTES, math.floor(self.left)), 0)

    def summary(self, cost: float) -> dict[str, Any]:
        after = round(max(self.left - cost, 0), 6)
        start = f"Of the total of {self.votes:,} votes, {self.spent:,.10g} are paid for"
        if self.left < 0:
            text = f"{start}: it is spent, and overrun by {-self.left:,.10g}."
        elif self.left < 1:
            text = f"{start}: it is spent."
        elif after < 1:
            text = f"{start}, and this round spends the rest."
        else:
            text = f"{start}, and {after:,.10g} will be left after this round."
        return {"votes": self.votes, "spent": self.spent, "left_after_round": after, "text": text}
