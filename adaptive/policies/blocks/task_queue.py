"""Tasks in order of weakness: those without votes, and then by lead."""

from collections import deque
from heapq import heappop, heappush

from adaptive.data.arrays import Floats, Ints

_Rank = tuple[float, int]
_UNVOTED = (-1.0, 0)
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
        leads = (leads / _GRAIN).round()
        for task, lead, count in zip(tasks.tolist(), leads.tolist(), votes.tolist(), strict=True):
            rank = (lead, -count) if count else _UNVOTED
            if (tied := self._tasks.get(rank)) is None:
                tied = self._tasks[rank] = deque()
                heappush(self._ranks, rank)
            tied.append(task)
        self._count += len(tasks)

    def push_unvoted(self, tasks: list[int]) -> None:
        if tasks and _UNVOTED not in self._tasks:
            self._tasks[_UNVOTED] = deque()
            heappush(self._ranks, _UNVOTED)
        if tasks:
            self._tasks[_UNVOTED] += tasks
            self._count += len(tasks)

    def pop(self, count: int) -> list[int]:
        tasks: list[int] = []
        while len(tasks) < count:
            tied = self._tasks[self._ranks[0]]
            tasks += [tied.popleft() for _ in range(min(count - len(tasks), len(tied)))]
            if not tied:
                del self._tasks[heappop(self._ranks)]
        self._count -= count
        return tasks
