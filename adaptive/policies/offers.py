"""A first-come queue of votes that a policy wants, served to whoever may answer them."""

from collections.abc import Callable, Collection

from adaptive.data.state import ANYONE
from adaptive.data.terms import Kind
from adaptive.policies.page import Page
from adaptive.policies.view import View

_TAKEN = -1


class Offers:
    """The list only grows, so a worker's cursor passes each offer that they cannot take once."""

    def __init__(
        self, view: View, pool: int, kind: Kind, on_drop: Callable[[int], None] | None = None
    ) -> None:
        self.pool = pool
        self.kind = kind
        self.price = view.price(pool, kind)
        self.waiting = 0
        self._view = view
        self._on_drop = on_drop
        self._tasks: list[int] = []
        self._head = 0
        self._cursors: dict[int, int] = {}

    def push(self, tasks: Collection[int]) -> None:
        self._tasks += tasks
        self.waiting += len(tasks)

    def withdraw(self) -> list[int]:
        """Take back every offer that is waiting."""
        tasks = [task for task in self._tasks[self._head :] if task != _TAKEN]
        self._head, self.waiting = len(self._tasks), 0
        return tasks

    @property
    def affordable(self) -> bool:
        return self._view.money_left_for(self.pool) >= self.price

    @property
    def promised(self) -> int:
        return self.waiting * self.price

    def serve(self, page: Page, money: int | None = None) -> list[int]:
        """Put offers on the page, for at most `money`. Those for full tasks are dropped."""
        if page.pool != self.pool or not self.waiting:
            return []
        tasks, head = self._tasks, self._head
        if (
            page._free == 1
            and money is None
            and tasks[head] != _TAKEN
            and page.add(tasks[head], self.kind)
        ):
            self._head, self.waiting = head + 1, self.waiting - 1  # the short way, for staff
            return [tasks[head]]
        room = page.room(self.kind)
        if money is not None:
            room = min(room, money // self.price)
        served: list[int] = []
        place = max(self._head, self._cursors.get(page.worker, 0))
        while len(served) < room and place < len(tasks):
            end = min(place + room - len(served), len(tasks))
            served += self._serve_between(page, place, end)
            place = end
        while self._head < len(tasks) and tasks[self._head] == _TAKEN:
            self._head += 1
        if place > self._head and page.worker != ANYONE:
            self._cursors[page.worker] = place
        return served

    def _serve_between(self, page: Page, start: int, end: int) -> list[int]:
        tasks = self._tasks
        offered = tasks[start:end]
        live = [task for task in offered if task != _TAKEN] if _TAKEN in offered else offered
        refused = page.add_all(live, self.kind) if live else []
        tasks[start:end] = [_TAKEN] * len(offered)
        self.waiting -= len(live)
        if not refused:
            self._head = end if self._head == start else self._head
            return live
        served = []
        for place in reversed(range(start, end)):  # of a task's offers, the last are refused
            task = offered[place - start]
            if refused and task == refused[-1]:
                refused.pop()
                if self._view.room(task, self.pool) > 0:
                    tasks[place] = task
                    self.waiting += 1
                elif self._on_drop:
                    self._on_drop(task)
            elif task != _TAKEN:
                served.append(task)
        return served[::-1]
