"""The page that a policy fills for a worker. It keeps the rules, so that no policy has to."""

from collections.abc import Iterable
from operator import index

from adaptive.data.errors import PluginError
from adaptive.data.ledger import item_of
from adaptive.data.state import ANYONE, JobState
from adaptive.data.terms import KINDS, Kind

_VOTES = frozenset(KINDS) - {"gold", "model"}


class Page:
    """The tasks for one worker, who is a number, or -1 when the platform picks them afterwards.

    `pool` is the same for all teams of one role. A policy may set `reason` to say why it chose
    them, which `explain` shows.
    """

    __slots__ = ("_free", "_kinds", "_own", "_state", "_tasks", "pool", "reason", "worker")

    def __init__(self, state: JobState, worker: int, pool: int, limit: int) -> None:
        self.worker = worker
        self.pool = state.supply[pool]
        self.reason: str | None = None
        self._state = state
        self._free = limit
        self._own = pool
        self._tasks: list[int] = []
        self._kinds: list[Kind] = []

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def tasks(self) -> list[int]:
        """Those that are on the page so far."""
        return self._tasks.copy()

    @property
    def kinds(self) -> list[Kind]:
        """The kind of query for each of `tasks`."""
        return self._kinds.copy()

    def room(self, kind: Kind = "vote") -> int:
        """How many more queries of this kind fit on the page and in the budget."""
        free, ledger = self._free, self._state.ledger
        price = ledger.prices[self._own][kind]
        affordable = ledger.left // price if price else ledger.team_votes_left
        return free if free < affordable else affordable if affordable > 0 else 0

    def close(self) -> None:
        """Say that this worker gets nothing more, whatever answers are still on their way."""
        self._free = 0

    def add(self, task: int, kind: Kind = "vote") -> bool:
        """Assign a task and reserve its price.

        False if the page is full, the money is gone, the task is at its cap, or this worker
        has had the task before.
        """
        state, own = self._state, self._own
        plain = type(task) is int and 0 <= task < len(state.cap) and not state.capped
        if not plain or self.worker == ANYONE or own in state.modelled or kind not in _VOTES:
            return not self.add_all((task,), kind)
        if not (self.room(kind) and state.assign_one(task, self.worker, own, item_of(own, kind))):
            return False
        self._free -= 1
        self._tasks.append(task)
        self._kinds.append(kind)
        return True

    def add_all(self, tasks: Iterable[int], kind: Kind = "vote") -> list[int]:
        """`add` for each task in turn, but quicker. Returns those that were not added."""
        state, tasks = self._state, list(tasks)
        if self.pool in state.modelled:
            return self._add_each(tasks, "model")
        if kind not in _VOTES:
            raise PluginError(
                f"The policy asked for a query of kind {kind!r}, which it cannot buy."
            )
        if (
            self.worker != ANYONE
            and 0 < len(tasks) <= self.room(kind)
            and self._all_open(tasks)
            and state.assign_all(tasks, self.worker, self._own, item_of(self._own, kind))
        ):
            self._free -= len(tasks)
            self._tasks += tasks
            self._kinds += [kind] * len(tasks)
            return []
        return self._add_each(tasks, kind)

    def _all_open(self, tasks: list[int]) -> bool:
        """Whether all are plain numbers of tasks that have arrived, and are below their caps."""
        state = self._state
        try:
            ordered = sorted(tasks)
            if type(sum(tasks)) is not int or ordered[0] < 0 or ordered[-1] >= len(state.cap):
                return False
        except (TypeError, ValueError):
            return False
        if not state.capped:
            return True
        asked, cap = state.asked(), state.cap
        return all(asked[task] < cap[task] and task not in state.shelved for task in tasks)

    def _add_each(self, tasks: list[int], kind: Kind) -> list[int]:
        """Anybody may get a task again, up to its cap. A model's answer is outside the caps."""
        state, item, room, refused = self._state, item_of(self._own, kind), self.room(kind), []
        had = () if self.worker == ANYONE else state.had(self.worker, self.pool)
        asked = state.asked() if state.capped and kind != "model" else None
        shelved = () if self._own else state.shelved
        for task in tasks:
            if type(task) is not int or not 0 <= task < len(state.cap):
                task = self._checked(task)
            if (
                room < 1
                or task in had
                or (asked and (asked[task] >= state.cap[task] or task in shelved))
            ):
                refused.append(task)
                continue
            state.assign(task, self.worker, item)
            room -= 1
            self._free -= 1
            self._tasks.append(task)
            self._kinds.append(kind)
        return refused

    def _checked(self, task: int) -> int:
        arrived = len(self._state.cap)
        if not hasattr(task, "__index__") or not 0 <= task < arrived:
            raise PluginError(
                f"The policy asked for task {task!r}, but the tasks that have arrived are "
                f"numbered 0 to {arrived - 1}."
            )
        return index(task)
