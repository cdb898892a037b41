"""Assignments that are out, with their money reserved, and not yet answered."""

from collections.abc import Iterator

from adaptive.data.state import ANYONE, CampaignState
from adaptive.data.terms import Kind


class Holdings:
    def __init__(self, state: CampaignState) -> None:
        self._state = state
        self._named: dict[int, dict[int, Kind]] = {}  # by worker, and then by task
        self._open: dict[int, list[tuple[int, Kind, float]]] = {}  # by task: pool, kind and time

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """The task and the worker of each."""
        for worker, held in self._named.items():
            yield from ((task, worker) for task in held)
        for task, offers in self._open.items():
            yield from [(task, ANYONE)] * len(offers)

    def add(self, worker: int, pool: int, tasks: list[int], kinds: list[Kind]) -> None:
        if worker == ANYONE:
            for task, kind in zip(tasks, kinds, strict=True):
                self._open.setdefault(task, []).append((pool, kind, self._state.time))
        elif tasks:
            self._named.setdefault(worker, {}).update(zip(tasks, kinds, strict=True))
            self._state.load[worker] += len(tasks) * (pool not in self._state.modelled)

    def open_pools(self, task: int) -> list[int]:
        """The pool of each assignment of this task that anybody may answer, oldest first."""
        return [pool for pool, _, _ in self._open.get(task, ())]

    def holds(self, task: int, worker: int) -> bool:
        return task in self._named.get(worker, ())

    def named(self) -> Iterator[tuple[int, int, Kind]]:
        """Task, worker and kind."""
        for worker, held in self._named.items():
            yield from ((task, worker, kind) for task, kind in held.items())

    def for_anyone(self) -> Iterator[tuple[int, int, Kind, float]]:
        """Task, pool, kind and time."""
        for task, offers in self._open.items():
            yield from ((task, *offer) for offer in offers)

    def take(self, task: int, worker: int, pool: int | None = None) -> tuple[int, Kind] | None:
        """Remove one, if there is one, and give its pool and kind. `pool` picks among anyone's."""
        if worker == ANYONE:
            offers = self._open.get(task, [])
            for place, offer in enumerate(offers):
                if pool is None or offer[0] == pool:
                    del offers[place]
                    if not offers:
                        del self._open[task]
                    return offer[:2]
        if task not in (held := self._named.get(worker, {})):
            return None
        if len(held) == 1:
            del self._named[worker]
        return self._state.store.worker_pool[worker], held.pop(task)

    def take_all(self, worker: int) -> dict[int, Kind]:
        return self._named.pop(worker, {})
