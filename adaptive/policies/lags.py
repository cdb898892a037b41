"""How long a pool takes over a task, from handing out a page to its answers."""

import math
from collections import deque

_KEPT = 500  # the latest, so that a change of pace shows
_PRESUMED_SHARE = 0.5  # of a task's time, until a pool has answered


class Lags:
    """Seconds for each task on a page. A tenth exceed `usual`, and hardly any `longest`."""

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

    def last_start(self, arrival: float, due: float, page: int = 1) -> float:
        """The latest time to hand out a task that must not be late, on a page of so many."""
        if self.longest is None and due < math.inf:
            return due - _PRESUMED_SHARE * (due - arrival)
        return due - page * (self.longest or 0)
