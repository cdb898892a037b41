"""A first-come queue of votes that a policy wants, served to whoever may answer them."""

from collections.abc import Iterable

from adaptive.core.job import ANYONE
from adaptive.core.page import Page
from adaptive.core.terms import Kind
from adaptive.core.view import View

_TAKEN = -1


class Offers:
    """The list only grows, so a worker's cursor passes each offer that they cannot take once."""

    def __init__(self, view: View, pool: int, kind: Kind) -> None:
        self.pool = pool
        self.kind = kind
        self.waiting = 0
        self._view = view
        self._tasks: list[int] = []
        self._head = 0
        self._cursors: dict[int, int] = {}

    def push(self, tasks: Iterable[int]) -> None:
        before = len(self._tasks)
        self._tasks += tasks
        self.waiting += len(self._tasks) - before

    @property
    def affordable(self) -> bool:
        return self._view.money_left >= self._view.price(self.pool, self.kind)

    @property
    def promised(self) -> int:
        return self.waiting * self._view.price(self.pool, self.kind)

    def serve(self, page: Page, money: int | None = None) -> list[int]:
        """Put offers on the page, for at most `money`. Those for full tasks are dropped."""
        if page.pool != self.pool or not self.waiting:
            return []
        tasks, kind = self._tasks, self.kind
        room = page.room(kind)
        if money is not None:
            room = min(room, money // self._view.price(self.pool, kind))
        served: list[int] = []
        place = max(self._head, self._cursors.get(page.worker, 0))
        while len(served) < room and place < len(tasks):
            task = tasks[place]
            if task != _TAKEN:
                added = page.add(task, kind)
                if added:
                    served.append(task)
                if added or self._view.room(task, self.pool) <= 0:
                    tasks[place] = _TAKEN
                    self.waiting -= 1
            place += 1
        while self._head < len(tasks) and tasks[self._head] == _TAKEN:
            self._head += 1
        if place > self._head and page.worker != ANYONE:
            self._cursors[page.worker] = place
        return served
