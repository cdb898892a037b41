"""A queue of tasks in any order, for workers who may have had some of them already."""

from collections.abc import Callable
from heapq import heappop, heappush

Entry = tuple[float, ...]  # the lowest goes first; it ends with a task


class Turns:
    """An entry is not removed when it is outdated, but skipped once it is no longer `live`.

    One that a worker cannot take is passed on to the others, and each of them looks at it once.
    So tasks that wait for the night shift cost the day shift nothing.
    """

    def __init__(self, live: Callable[[Entry], bool]) -> None:
        self._live = live
        self._shared: list[Entry] = []
        self._passed: list[Entry] = []
        self._head = 0
        self._own: dict[int, tuple[int, list[Entry]]] = {}  # by worker: a place in `_passed`

    def push(self, entry: Entry) -> None:
        heappush(self._shared, entry)

    def _prune(self, heap: list[Entry]) -> None:
        while heap and not self._live(heap[0]):
            heappop(heap)

    def __bool__(self) -> bool:
        self._prune(self._shared)
        while self._head < len(self._passed) and not self._live(self._passed[self._head]):
            self._head += 1
        return bool(self._shared) or self._head < len(self._passed)

    def _best_heap(self, worker: int) -> list[Entry]:
        if not self or self._head == len(self._passed):
            return self._shared
        place, own = self._own.get(worker, (0, []))
        for entry in filter(self._live, self._passed[max(place, self._head) :]):
            heappush(own, entry)
        self._own[worker] = len(self._passed), own
        self._prune(own)
        return own if own and not (self._shared and self._shared[0] < own[0]) else self._shared

    def peek(self, worker: int) -> Entry | None:
        heap = self._best_heap(worker)
        return heap[0] if heap else None

    def offer(self, worker: int, take: Callable[[Entry], bool]) -> bool:
        """Offer the worker their best entry, which must stop being live if taken. False if none."""
        if not (heap := self._best_heap(worker)):
            return False
        if not take(entry := heappop(heap)) and heap is self._shared:
            self._passed.append(entry)
            self._own[worker] = len(self._passed), self._own.get(worker, (0, []))[1]
        return True
