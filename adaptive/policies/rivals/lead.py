"""Stop when the top label is far enough ahead."""

from adaptive.data.arrays import Floats, top_gap
from adaptive.data.settings import VoteCount, settings
from adaptive.policies.rivals.stopping_rule import StoppingRule


@settings
class Lead(StoppingRule):
    """A task stops when one label has `by` more votes than any other.

    With two classes, and all tasks and workers alike, no rule does better.
    """

    by: VoteCount | None = None

    @property
    def given_level(self) -> float | None:
        return self.by

    def setting(self, level: float) -> tuple[str, float]:
        return "by", int(level)

    def standings(self, tasks: list[int]) -> Floats:
        return self.view.least([top_gap(own.support(tasks)) for own in self.view.questions], tasks)
