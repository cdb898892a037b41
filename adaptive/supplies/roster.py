"""Sharing votes among named people, each of whom takes a task once and has only so much time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from adaptive.data.arrays import Ints

# How a search reached each person: the task that they would take, and from whom, if anybody.
_Steps = dict[int, tuple[int, int | None]]


class Roster:
    """People and tasks are numbers. `had` holds the pairs of task and person that are ruled out.

    A vote goes to the least busy person whom a chain of hand-overs can reach (an augmenting path).
    So it is refused only if no assignment has room for it beside the earlier votes, and the loads
    are as even as any assignment's.

    >>> roster = Roster([1, 1], had=[(8, 1), (9, 1)])
    >>> [roster.add(task) for task in (7, 8, 9)], roster.people_of(7), roster.people_of(8)
    ([True, True, False], [1], [0])
    """

    def __init__(
        self, capacity: Sequence[int], had: Iterable[tuple[int, int]] = (), seed: int = 0
    ) -> None:
        self.capacity = capacity
        self.load = [0] * len(capacity)
        # The others are full, and so is everybody to whom they could hand a task.
        self.open = {person for person, most in enumerate(capacity) if most}
        self._barred = defaultdict[int, set[int]](set)  # by task, with its holders
        for task, person in had:
            self._barred[task].add(person)
        self._holders = defaultdict[int, set[int]](set)
        self._taken: list[list[int]] = [[] for _ in capacity]  # some were handed on since
        self._passed: dict[tuple[int, int], int] = {}  # how many of those another cannot take
        self._idlest: list[int] = []
        # Ties are drawn, or the same people would always meet, and never be compared with the rest.
        self._random = Random(seed)

    def people_of(self, task: int) -> list[int]:
        return sorted(self._holders.get(task, ()))

    def rooms(self, n_tasks: int) -> Ints:
        """For each task, a bound on how many more votes `add` will take."""
        rooms = np.full(n_tasks, len(self.open))
        for task, barred in self._barred.items():
            rooms[task] -= len(barred & self.open)
        return rooms

    def add(self, task: int) -> bool:
        """One more vote for a task. False, and nothing moves, if nobody can give it."""
        if not self._idlest:
            self._idlest = self._least_busy(self.open)
        barred = self._barred[task]
        person = next((p for p in reversed(self._idlest) if p not in barred), None)
        steps: _Steps = self._reach(task) if person is None else {person: (task, None)}
        if not (best := self._least_busy(steps)):
            self.open -= steps.keys()
            return False
        person = best[0]
        self.load[person] += 1
        if person in self._idlest[-1:]:
            self._idlest.pop()
        elif person in self._idlest:
            self._idlest.remove(person)
        while person is not None:
            task, giver = steps[person]
            self._give(task, person, giver)
            person = giver
        return True

    def _least_busy(self, people: Iterable[int]) -> list[int]:
        """Among those with time left, in a random order."""
        load, capacity = self.load, self.capacity
        free = [person for person in people if load[person] < capacity[person]]
        least = min(map(load.__getitem__, free), default=0)
        found = sorted(person for person in free if load[person] == least)
        self._random.shuffle(found)
        return found

    def _reach(self, task: int) -> _Steps:
        """Breadth first, until it meets one of the idlest."""
        unseen, queue = self.open & self._barred[task], sorted(self.open - self._barred[task])
        steps: _Steps = dict.fromkeys(queue, (task, None))
        for giver in queue:
            for taker in sorted(unseen):
                if (spare := self._spare(giver, taker)) is not None:
                    steps[taker] = spare, giver
                    if taker in self._idlest:
                        return steps
                    unseen.remove(taker)
                    queue.append(taker)
        return steps

    def _spare(self, giver: int, taker: int) -> int | None:
        """A task that one could hand to the other. None is looked at twice in vain."""
        taken, at = self._taken[giver], self._passed.get((giver, taker), 0)
        while at < len(taken) and (
            taker in self._barred[taken[at]] or giver not in self._holders[taken[at]]
        ):
            at += 1
        self._passed[giver, taker] = at
        return taken[at] if at < len(taken) else None

    def _give(self, task: int, taker: int, giver: int | None) -> None:
        holders, barred = self._holders[task], self._barred[task]
        if giver is not None:
            holders.remove(giver)
            barred.remove(giver)
            for holder in holders:  # who can now hand it to the giver
                self._taken[holder].append(task)
        holders.add(taker)
        barred.add(taker)
        self._taken[taker].append(task)
