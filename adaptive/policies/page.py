"""The page that a policy fills for a worker. It keeps the rules, so that no policy has to."""

from collections.abc import Iterable
from operator import index

from adaptive.data.errors import PluginError
from adaptive.data.state import ANYONE, CampaignState
from adaptive.data.terms import Kind


class Page:
    """`worker` is a number, or -1 when the platform picks the worker afterwards."""

    __slots__ = ("_kinds", "_limit", "_prices", "_state", "_tasks", "pool", "worker")

    def __init__(self, state: CampaignState, worker: int, pool: int, limit: int) -> None:
        self.worker = worker
        self.pool = pool
        self._state = state
        self._limit = limit
        self._prices = state.ledger.prices[pool]
        self._tasks: list[int] = []
        self._kinds: list[Kind] = []

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def tasks(self) -> list[int]:
        return self._tasks.copy()

    @property
    def kinds(self) -> list[Kind]:
        return self._kinds.copy()

    def room(self, kind: Kind = "vote") -> int:
        """How many more queries of this kind fit on the page and in the budget."""
        free, affordable = (
            self._limit - len(self._tasks),
            self._state.ledger.left // self._prices[kind],
        )
        return free if free < affordable else affordable if affordable > 0 else 0

    def add(self, task: int, kind: Kind = "vote") -> bool:
        """Assign a task and reserve its price.

        False if the page is full, the money is gone, the task is at its cap, or this worker
        has had the task before.
        """
        return not self.add_all((task,), kind)

    def add_all(self, tasks: Iterable[int], kind: Kind = "vote") -> list[int]:
        """`add` for each task in turn, but quicker. Returns those that were not added."""
        if self.pool in self._state.modelled:
            return self._add_for_model(tasks)
        if kind in ("gold", "model") or kind not in self._prices:
            raise PluginError(
                f"The policy asked for a query of kind {kind!r}, which it cannot buy."
            )
        state, worker, room = self._state, self.worker, self.room(kind)
        asked_of, caps, arrived, me = state.asked, state.cap, len(state.asked), (worker,)
        added, refused = [], []
        try:
            for task in tasks:
                if type(task) is not int or not 0 <= task < arrived:
                    task = self._checked(task)
                asked = asked_of[task]
                if (
                    room > 0
                    and len(asked) < caps[task]
                    and (worker not in asked or worker == ANYONE)
                ):
                    asked_of[task] = asked + me
                    added.append(task)
                    room -= 1
                else:
                    refused.append(task)
        finally:
            state.ledger.reserve(self.pool, kind, len(added))
            self._tasks += added
            self._kinds += [kind] * len(added)
        return refused

    def _add_for_model(self, tasks: Iterable[int]) -> list[int]:
        """A model answers a task once, and outside the caps on votes."""
        had, refused = self._state.modelled[self.pool], []
        for task in map(self._checked, tasks):
            if task in had or self.room("model") < 1:
                refused.append(task)
                continue
            had.add(task)
            self._state.ledger.reserve(self.pool, "model")
            self._tasks.append(task)
            self._kinds.append("model")
        return refused

    def _checked(self, task: int) -> int:
        arrived = len(self._state.asked)
        if not hasattr(task, "__index__") or not 0 <= task < arrived:
            raise PluginError(
                f"The policy asked for task {task!r}, but the tasks that have arrived are "
                f"numbered 0 to {arrived - 1}."
            )
        return index(task)
