"""How long a pool takes over a task, from handing it out to its answer."""

import math
from collections import deque

_KEPT = 500  # the latest, so that a change of pace shows
_PRESUMED_SHARE = 0.5  # of a task's time, until a pool has answered


class Lags:
    """One in ten is above `usual`, and hardly any above `longest`, which is None at first."""

    def __init__(self) -> None:
        self._seconds: deque[float] = deque(maxlen=_KEPT)
        self._unseen = 0
        self.usual = 0.0
        self.longest: float | None = None

    def add(self, seconds: float) -> None:
        self._seconds.append(seconds)
        self._unseen += 1
        if self._unseen > (count := len(self._seconds)) / 5:
            ordered, self._unseen = sorted(self._seconds), 0
            self.usual = ordered[count * 9 // 10]
            # A few lags say little of the tail.
            self.longest = ordered[count * 99 // 100] * (1.2 + 3 / math.sqrt(count))

    def last_start(self, arrival: float, due: float) -> float:
        """The latest time to hand out a task that must not be late."""
        if self.longest is None and due < math.inf:
            return due - _PRESUMED_SHARE * (due - arrival)
        return due - (self.longest or 0)
