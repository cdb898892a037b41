"""Vote-level aggregates, whose size does not depend on the length of the log."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from adaptive.reporting.log import Event, scan

STEPS = 100
DELTA_STEPS = 10


class SpendByKind:
    """Spend in equal steps of time, or of votes bought when the run has no clock."""

    def __init__(self, seconds: float, votes: int) -> None:
        self.timed = seconds > 0
        self.end = seconds if self.timed else max(votes, 1)
        self._seen = 0
        self._steps: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * (STEPS + 1))

    def vote(self, event: Event) -> None:
        self._seen += 1
        position = event["time"] if self.timed else self._seen
        # Rounding up keeps a vote out of the totals at moments before it came in.
        step = -int(-position * STEPS // self.end)
        # A log that is still being written has grown since `end` was measured.
        if 0 <= step <= STEPS + 1:
            self._steps[event["kind"]][min(step, STEPS)] += event["cost"]

    def positions(self) -> list[float]:
        return [self.end * step / STEPS for step in range(STEPS + 1)]

    def cumulative(self) -> dict[str, list[float]]:
        """For each kind of query, the spend up to each of `positions`."""
        return {str(kind): list(accumulate(steps)) for kind, steps in self._steps.items()}


class VotesByDelta:
    """Counts of tasks by their final δ̂, to the nearest tenth, and their votes."""

    def __init__(self) -> None:
        self.tasks: Counter[tuple[float, int]] = Counter()

    def task_labelled(self, event: Event) -> None:
        votes, delta = int(event["votes"]), event["delta"]
        if votes and delta is not None:
            self.tasks[int(delta * DELTA_STEPS + 0.5) / DELTA_STEPS, votes] += 1

    def mean_votes(self) -> dict[float, float]:
        tasks: Counter[float] = Counter()
        bought: Counter[float] = Counter()
        for (delta, votes), count in self.tasks.items():
            tasks[delta] += count
            bought[delta] += votes * count
        return {delta: bought[delta] / tasks[delta] for delta in sorted(tasks)}


@dataclass(frozen=True)
class Detail:
    spend: SpendByKind
    effort: VotesByDelta


def read_detail(path: Path, seconds: float, votes: int) -> Detail:
    """Fill every accumulator in one pass over a log whose last vote came at `seconds`."""
    detail = Detail(SpendByKind(seconds, votes), VotesByDelta())
    handlers = {"vote": detail.spend.vote, "task_labelled": detail.effort.task_labelled}
    scan(path, handlers)
    return detail
