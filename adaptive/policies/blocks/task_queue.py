"""Tasks in order of weakness: those without votes, and then by lead."""

from collections import deque
from heapq import heappop, heappush
from itertools import groupby

import numpy as np

from adaptive.data.arrays import Floats, Ints

_Rank = tuple[float, int]
_UNVOTED = (-np.inf, 0)
_GRAIN = 0.125  # votes; weighted leads that are closer than this tie


class TaskQueue:
    """At equal lead, the task that took more votes is the harder one, and gains more. After that
    the one that has waited longest goes first. Most tasks tie, so each rank has a queue."""

    def __init__(self) -> None:
        self._ranks: list[_Rank] = []
        self._tasks: dict[_Rank, deque[int]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def unvoted_first(self) -> bool:
        return _UNVOTED in self._tasks

    @property
    def n_unvoted(self) -> int:
        return len(self._tasks.get(_UNVOTED, ()))

    def push(self, tasks: Ints, leads: Floats, votes: Ints) -> None:
        if not len(tasks):
            return
        grains = np.where(votes > 0, (leads / _GRAIN).round(), -np.inf)
        order = np.lexsort((-votes, grains))
        ranks = zip(grains[order].tolist(), (-votes[order]).tolist(), strict=True)
        listed, start = tasks[order].tolist(), 0
        for rank, run in groupby(ranks):
            end = start + len([*run])
            self._extend(rank, listed[start:end])
            start = end

    def _extend(self, rank: _Rank, tasks: list[int]) -> None:
        if rank not in self._tasks:
            self._tasks[rank] = deque()
            heappush(self._ranks, rank)
        self._tasks[rank] += tasks
        self._count += len(tasks)

    def push_unvoted(self, tasks: list[int]) -> None:
        if tasks:
            self._extend(_UNVOTED, tasks)

    def pop(self, count: int) -> list[int]:
        tasks: list[int] = []
        while len(tasks) < count:
            tied = self._tasks[self._ranks[0]]
            tasks += [tied.popleft() for _ in range(min(count - len(tasks), len(tied)))]
            if not tied:
                del self._tasks[heappop(self._ranks)]
        self._count -= count
        return tasks
