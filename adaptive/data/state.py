"""A job under way: its table, its money, and who was asked what."""

import struct
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from adaptive.data.arrays import Column, Floats, Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.ledger import Ledger, pool_of
from adaptive.data.limits import MAX_VOTES
from adaptive.data.question import TAG_CLASSES, Rubric
from adaptive.data.shifts import Shifts
from adaptive.data.table import Table
from adaptive.data.terms import KINDS, Pool, Terms

ANYONE = -1  # stands for the worker of an assignment that anybody may answer
_MOST_PACKED = 256
_COUNT_BYTES = array("i").itemsize
_SPARE = 256  # places in a pool's counts, for tasks to come

Hold = tuple[int, float]  # an assignment: the ledger's item, and when it was made


class Backlog(NamedTuple):
    """Where the engine buys one round of a longer job: its open tasks, and their votes so far."""

    tasks: int
    votes: int


def _costs(given: Mapping[Any, float], classes: Sequence[Any], where: str) -> list[float]:
    # An accent may be stored in two ways.
    spelt = {normalize("NFC", name): name for name in classes if isinstance(name, str)}
    given = {
        spelt.get(normalize("NFC", name), name) if isinstance(name, str) else name: cost
        for name, cost in given.items()
    }
    if strange := [name for name in given if name not in classes]:
        hint = suggestion(str(strange[0]), map(str, classes))
        raise InputError(f"{where}: {strange[0]!r} is no class of this job. {hint}")
    return [given.get(name, 1.0) for name in classes]


def miss_costs_by_question(
    given: Mapping[Any, Any], rubric: Rubric, where: str = "miss_cost"
) -> list[Floats | None]:
    """For each question, a cost for each class, or None if every mistake costs the same.

    A class's cost holds in each question that has the class, and a tag's is that of its "yes".
    Costs under a question's name are for that question alone, and come first.
    """
    names = {normalize("NFC", spec.name): spec for spec in rubric if spec.name}
    own: dict[str, Mapping[Any, float]] = {}
    shared = {}
    for key, cost in given.items():
        spec = names.get(normalize("NFC", key)) if isinstance(key, str) else None
        if spec and isinstance(cost, Mapping):
            own[spec.name] = cost
        elif isinstance(cost, Mapping):
            hint = suggestion(str(key), names)
            raise InputError(f"{where}: {key!r} is no question of this job. {hint}")
        elif spec and spec.tag_of is not None:
            own[spec.name] = {TAG_CLASSES[1]: cost}
        else:
            shared[key] = cost
    classes = [*dict.fromkeys(name for spec in rubric for name in spec.classes)]
    by_class = dict(zip(classes, _costs(shared, classes, where), strict=True))
    costs = (
        _costs({n: by_class[n] for n in s.classes} | {**own.get(s.name, {})}, s.classes, where)
        for s in rubric
    )
    return [np.array(each, float) if len(set(each)) > 1 else None for each in costs]


def _shifts(pool: Pool) -> Shifts:
    return Shifts(pool.shifts) if pool.shifts else Shifts()


class JobState:
    """To have *had* a task is to have answered it or to hold it.

    Handing out a page touches only its worker's entries. The tasks' counts follow when read.
    """

    def __init__(
        self, rubric: Sequence[str] | Rubric, terms: Terms, backlog: Backlog | None = None
    ) -> None:
        self.terms = terms
        self.backlog = backlog
        self.table = Table(rubric, terms.pools)
        self.ledger = Ledger(terms)
        self.miss_costs = miss_costs_by_question(terms.miss_cost, self.table.rubric)
        self.time = 0.0
        self.due = 0  # answers that are finished, and will come with the supply's next batch
        self.last_answer = Column(self.table.tasks, float, fill=np.nan)  # for each task, its time
        # By pool, for staff alone: their shifts, and their answers and the seconds that those took.
        self.shifts = {n: _shifts(pool) for n, pool in enumerate(terms.pools) if pool.is_staff}
        self.supply = self._supplies()
        self.worked = {number: [0.0, 0.0] for number in self.shifts}
        self.cap: list[int] = []  # for each task, the most people who may have it
        self.capped = terms.max_votes_per_task is not None
        self.shelved: set[int] = set()  # tasks that nobody in the first pool can take for now
        self.load: dict[int, int] = {}  # by worker, the tasks that they have had, without gold
        self.held: dict[int, dict[int, Hold]] = {}  # by source, and then by task
        self.offered: dict[int, list[Hold]] = {}  # to anybody, by task, oldest first
        # A model has a task once, whatever name it answers under, so these are by pool.
        self.modelled = {n: set[int]() for n, p in enumerate(terms.pools) if p.role == "model"}
        self._had: dict[int, set[int]] = {}  # by worker
        self._packed: dict[int, bytes] = {}  # the same, for workers who are away
        self._asked = array("i")  # for each task, the people who have had it
        self._asked_of = {n: array("i") for n, pool in enumerate(terms.pools) if pool.size}
        self._counted_for = 0  # the length of those
        self._uncounted: dict[int, list[int]] = {}  # tasks, by pool

    def add_class(self, name: str, question: int = 0) -> None:
        self.table.questions[question].add_class(name)
        self.miss_costs = miss_costs_by_question(self.terms.miss_cost, self.table.rubric)

    def add_tasks(self, ids: Sequence[str]) -> range:
        self._asked.frombytes(bytes(_COUNT_BYTES * len(ids)))
        self.cap += [self.terms.max_votes_per_task or MAX_VOTES] * len(ids)
        if (short := len(self.cap) - self._counted_for) > 0:
            self._counted_for += short + _SPARE
            for counts in self._asked_of.values():
                counts.frombytes(bytes(_COUNT_BYTES * (short + _SPARE)))
        return self.table.add_tasks(ids)

    def change_pool(self, number: int, pool: Pool) -> None:
        """Other terms from now on. What is assigned keeps its price."""
        pools = (*self.terms.pools[:number], pool, *self.terms.pools[number + 1 :])
        self.terms, self.table.pools = replace(self.terms, pools=pools), pools
        if pool.is_staff:
            self.shifts[number] = _shifts(pool)
        frozen, listed = self.ledger.freeze_prices(), len(pools) * len(KINDS)

        def kept(hold: Hold) -> Hold:
            return (hold[0] + frozen, hold[1]) if hold[0] < listed else hold

        for held in self.held.values():
            held.update({task: kept(hold) for task, hold in held.items()})
        for offers in self.offered.values():
            offers[:] = map(kept, offers)
        self.ledger.set_prices(number, pool)
        self.supply = self._supplies()

    def _supplies(self) -> list[int]:
        """Staffs of one role and price relieve each other, so the first of them stands for all."""
        terms = [
            (pool.role, own) for pool, own in zip(self.terms.pools, self.ledger.prices, strict=True)
        ]
        first = {n: min(m for m in self.shifts if terms[m] == terms[n]) for n in self.shifts}
        return [first.get(pool, pool) for pool in range(len(terms))]

    def set_cap(self, task: int, cap: int) -> None:
        self.cap[task], self.capped = cap, True

    def asked(self, pool: int | None = None) -> "array[int]":
        """For each task, the people who have had it: all, or those of a pool that has a size.

        A pool's counts may run on past the last task.
        """
        while self._uncounted:
            own, listed = self._uncounted.popitem()
            tasks = np.fromiter(listed, np.intp, len(listed))
            for counts in filter(None, (self._asked, self._asked_of.get(own))):
                np.add.at(np.frombuffer(counts, np.intc), tasks, np.intc(1))
        return self._asked if pool is None else self._asked_of[pool]

    def had(self, source: int, pool: int = 0) -> set[int]:
        if pool in self.modelled:
            return self.modelled[pool]
        if (tasks := self._had.get(source)) is None:
            packed = self._packed.pop(source, None)
            tasks = self._had[source] = set(memoryview(packed).cast("i")) if packed else set()
        return tasks

    def rest(self, worker: int) -> None:
        """A set takes twenty times the memory of an array. A small one is quick to make again."""
        if not self.held.get(worker, True):
            del self.held[worker]
        if 0 < (count := len(self._had.get(worker, ()))) <= _MOST_PACKED:
            self._packed[worker] = struct.pack(f"{count}i", *self._had.pop(worker))

    def mark(self, task: int, source: int, pool: int, change: int = 1) -> None:
        """Note that the source has had the task, or with -1 that it has not."""
        if source != ANYONE:
            had = self.had(source, pool)
            had.add(task) if change > 0 else had.discard(task)
        if task < 0 or pool in self.modelled:
            return
        self._asked[task] += change
        if source != ANYONE:
            self.load[source] = self.load.get(source, 0) + change
            pool = self.table.source_pool[source]
        if pool in self._asked_of:
            self._asked_of[pool][task] += change

    def mark_newcomers(self, tasks: Ints, workers: Ints) -> bool:
        """`mark` in bulk, for people's first tasks. False, and nothing done, for any others."""
        pairs = np.sort(workers.astype(np.int64) * len(self.cap) + tasks)
        loads = np.bincount(workers)
        people = np.flatnonzero(loads).tolist()
        met = any(worker in self._had or worker in self._packed for worker in people)
        if met or tasks.min() < 0 or not np.diff(pairs).all():
            return False
        packed = (pairs % len(self.cap)).astype(np.intc)
        spans = pairwise([0, *loads[people].cumsum().tolist()])
        self._packed.update(zip(people, (packed[a:b].tobytes() for a, b in spans), strict=True))
        self.load.update(zip(people, loads[people].tolist(), strict=True))
        pools = np.array(self.table.source_pool)[workers]
        for pool in np.flatnonzero(np.bincount(pools)).tolist():
            self._uncounted.setdefault(pool, []).extend(tasks[pools == pool].tolist())
        return True

    def assign(self, task: int, source: int, item: int) -> None:
        """Hand out one task and reserve its price, with no check."""
        self.mark(task, source, pool_of(item))
        self.ledger.reserve(item)
        if source == ANYONE:
            self.offered.setdefault(task, []).append((item, self.time))
        else:
            self.held.setdefault(source, {})[task] = item, self.time

    def assign_one(self, task: int, worker: int, pool: int, item: int) -> bool:
        """`assign` for a person's task. False, and nothing done, if it is a repeat."""
        had = self._had.get(worker) or self.had(worker)
        if task in had:
            return False
        had.add(task)
        self.held.setdefault(worker, {})[task] = item, self.time
        self._asked[task] += 1
        if pool in self._asked_of:
            self._asked_of[pool][task] += 1
        self.load[worker] = self.load.get(worker, 0) + 1
        self.ledger.reserve(item)
        return True

    def assign_all(self, tasks: list[int], worker: int, pool: int, item: int) -> bool:
        """`assign` for a person's tasks at once. False, and nothing done, if any is a repeat."""
        holds = dict.fromkeys(tasks, (item, self.time))
        had = self._had.get(worker) or self.had(worker)
        if len(holds) < len(tasks) or not had.isdisjoint(tasks):
            return False
        had.update(holds)
        if (held := self.held.setdefault(worker, holds)) is not holds:
            held.update(holds)
        self._uncounted.setdefault(pool, []).extend(tasks)
        self.load[worker] = self.load.get(worker, 0) + len(tasks)
        self.ledger.reserve(item, len(tasks))
        return True

    def holds(self, task: int, source: int) -> bool:
        return task in self.held.get(source, ())

    def take(self, task: int, source: int, pool: int | None = None) -> int | None:
        """Remove an assignment, if there is one, and give its item. `pool` picks among anyone's."""
        if source != ANYONE:
            hold = self.held.get(source, {}).pop(task, None)
            return hold and hold[0]
        offers = self.offered.get(task, [])
        for place, (item, _) in enumerate(offers):
            if pool is None or pool_of(item) == pool:
                del offers[place]
                if not offers:
                    del self.offered[task]
                return item
        return None

    def release(self, task: int, source: int, pool: int | None = None) -> int | None:
        """`take`, for an assignment that will not be answered. Its money is free again."""
        if (item := self.take(task, source, pool)) is not None:
            self.ledger.release(item)
            self.mark(task, source, pool_of(item), -1)
        return item

    def assignments(self) -> Iterator[tuple[int, int, Hold]]:
        """The task, the source and the terms of each one that is out."""
        for task, offers in self.offered.items():
            yield from ((task, ANYONE, hold) for hold in offers)
        # Sorted, as a refused batch reorders what is held, and leaves no trace in the log.
        for source, held in self.held.items():
            in_order = sorted(held, key=lambda task: (task < 0, abs(task)))
            yield from ((task, source, held[task]) for task in in_order)
