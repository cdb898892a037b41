"""Stop when enough votes agree, as Rapidata and Appen do."""

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import VoteCount, settings
from adaptive.policies.rivals.stopping_rule import StoppingRule


@settings
class Quorum(StoppingRule):
    """A task stops when `agree` votes match, or when no label can get there by `max_votes`."""

    agree: VoteCount | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agree and self.max_votes and self.max_votes < self.agree:
            raise ValueError("max_votes must be at least agree.")

    @property
    def given_level(self) -> float | None:
        return self.agree

    def setting(self, level: float) -> tuple[str, float]:
        return "agree", int(level)

    def standings(self, tasks: list[int]) -> Floats:
        view = self.view
        return view.least([own.support(tasks).max(axis=1) for own in view.questions], tasks)

    def votes_needed(self, tasks: list[int], standings: Floats, goals: Floats) -> Ints:
        to_agree = super().votes_needed(tasks, standings, goals)
        n_classes = self.view.n_classes
        if not self.max_votes or n_classes == 1:
            return to_agree
        # The quorum is out of reach once `lost` votes lie outside the top label. At the soonest,
        # new votes all miss it, and the other labels can hold no more than it does.
        lost = self.max_votes - goals + 1
        top = np.maximum(standings, np.ceil(lost / (n_classes - 1)))
        to_fail = np.maximum(top + lost - self.view.vote_counts(tasks), 0).astype(int)
        needed: Ints = np.minimum(to_agree, to_fail)
        return needed
