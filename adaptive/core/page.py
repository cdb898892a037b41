"""The page that a policy fills for a worker. It keeps the rules, so that no policy has to."""

from operator import index

from adaptive.core.errors import PluginError
from adaptive.core.job import ANYONE, Job
from adaptive.core.terms import Kind


class Page:
    """`worker` is a number, or -1 when the platform picks the worker afterwards."""

    def __init__(self, job: Job, worker: int, pool: int, limit: int) -> None:
        self.worker = worker
        self.pool = pool
        self._job = job
        self._limit = limit
        self._prices = job.ledger.prices[pool]
        self._items: list[tuple[int, Kind]] = []

    def __len__(self) -> int:
        return len(self._items)

    @property
    def items(self) -> tuple[tuple[int, Kind], ...]:
        return tuple(self._items)

    def room(self, kind: Kind = "vote") -> int:
        """How many more queries of this kind fit on the page and in the budget."""
        return min(self._limit - len(self._items), self._job.ledger.left // self._prices[kind])

    def add(self, task: int, kind: Kind = "vote") -> bool:
        """Assign a task and reserve its price.

        False if the page is full, the money is gone, the task is at its cap, or this worker
        has had the task before.
        """
        job = self._job
        if type(task) is not int or not 0 <= task < len(job.asked):
            task = self._checked(task)
        if kind == "gold" or kind not in self._prices:
            raise PluginError(
                f"The policy asked for a query of kind {kind!r}, which it cannot buy."
            )
        asked = job.asked[task]
        if (
            len(self._items) >= self._limit
            or len(asked) >= job.cap[task]
            or (self.worker in asked and self.worker != ANYONE)
            or not job.ledger.reserve(self.pool, kind)
        ):
            return False
        job.asked[task] = (*asked, self.worker)
        self._items.append((task, kind))
        return True

    def _checked(self, task: int) -> int:
        arrived = len(self._job.asked)
        if not hasattr(task, "__index__") or not 0 <= task < arrived:
            raise PluginError(
                f"The policy asked for task {task!r}, but the tasks that have arrived are "
                f"numbered 0 to {arrived - 1}."
            )
        return index(task)
