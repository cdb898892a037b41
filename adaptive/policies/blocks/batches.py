"""The batch assigner: a batch of tasks meets a batch of workers, and makes one block."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Ints
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.data.settings import settings
from adaptive.data.state import ANYONE
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.pools import people_named
from adaptive.policies.view import News, View

Side = Annotated[int, Field(strict=True, ge=1, le=MAX_BLOCK_SIDE)]
Minutes = Annotated[float, Field(strict=True, ge=0, le=240)]

_MOMENT = 0.001  # seconds, so that a wait is over in spite of rounding


@settings
class BatchPolicy(Policy):
    """The settings of every policy that buys blocks."""

    default_estimator = "usvt"

    block_tasks: Side = 50
    block_workers: Side | None = None
    p_obs: Annotated[float, Field(strict=True, ge=0.001, le=1)] = 1.0
    gather_minutes: Minutes = 10.0  # how long a short task batch waits for more tasks
    patience_minutes: Minutes = 60.0  # how long a block waits for its next worker
    pool: str | None = None


@dataclass(eq=False)
class OpenBlock:
    tasks: list[int]
    last_progress: float
    anchors: list[int]
    unassigned: int = 0
    in_flight: int = 0
    seats: list[list[int]] = field(default_factory=list)
    seat_of: dict[int, list[int]] = field(default_factory=dict)  # by worker, if p_obs < 1
    answers: list[Ints] = field(default_factory=list)  # rows of task, worker and label
    lost: list[int] = field(default_factory=list)  # a task for each planned vote never bought


Seat = tuple[OpenBlock, list[int]]


class BatchAssigner:
    """A seat is one worker's column of a block. Its owner keeps it from page to page.

    What a worker leaves undone goes to the next one, and a block that nobody comes to closes
    with the votes that it has. `on_close` then gets the blocks, and decides about their tasks.
    """

    def __init__(self, policy: BatchPolicy, on_close: Callable[[list[OpenBlock]], None]) -> None:
        self._policy = policy
        self._view: View = policy.view
        self._on_close = on_close
        self._patience = 60 * policy.patience_minutes
        self.pool = people_named(self._view, policy.pool)
        self.price = self._view.price(self.pool, "batch")
        self.block_of: dict[int, OpenBlock] = {}
        self.promised = 0  # the price of the votes that are planned and not yet assigned
        self._by_age: deque[tuple[float, OpenBlock]] = deque()
        self._seats: list[Seat | None] = []
        self._head = 0
        self._cursors: dict[int, int] = {}
        self._owned: dict[int, Seat] = {}
        self._short_since: float | None = None
        self._closed: list[OpenBlock] = []  # and not yet reported

    def may_open(self, waiting: int, size: int) -> bool:
        """Is a block of `waiting` tasks worth opening, or should more be gathered first?"""
        view = self._view
        if not waiting:
            return False
        if waiting >= size or (view.all_arrived and not self.block_of):
            return True
        if self._short_since is None:
            self._short_since = view.time
        return view.time - self._short_since >= 60 * self._policy.gather_minutes

    def wake_at(self) -> float | None:
        """When gathering ends, or the patience with a block that nobody is working on."""
        policy = self._policy
        times = [
            max(checked, block.last_progress) + 60 * policy.patience_minutes
            for checked, block in self._by_age
            if block.unassigned and not block.in_flight
        ]
        if self._short_since is not None:
            times.append(self._short_since + 60 * policy.gather_minutes)
        return min((time + _MOMENT for time in times if time >= self._view.time), default=None)

    def open(self, tasks: list[int], widths: Sequence[int], anchors: Sequence[int] = ()) -> None:
        """Open a block in which each task meets that many workers.

        Anchors meet them all, and are not among the block's `tasks` when it closes.
        """
        view, p_obs = self._view, self._policy.p_obs
        block = OpenBlock(tasks, view.time, list(anchors))
        tasks, widths = [*tasks, *anchors], [*widths, *[max(widths)] * len(anchors)]
        narrowest = min(widths)
        for column in range(max(widths)):
            seat = tasks[::-1]
            if column >= narrowest:
                seat = [task for task, n in zip(seat, widths[::-1], strict=True) if column < n]
            if p_obs < 1:
                chosen = view.rng.random(len(seat)) < p_obs
                seat = [task for task, keep in zip(seat, chosen, strict=True) if keep]
            block.seats.append(seat)
            block.unassigned += len(seat)
            self._seats.append((block, seat))
        self.promised += block.unassigned * self.price
        self.block_of.update(dict.fromkeys(tasks, block))
        self._by_age.append((view.time, block))
        self._short_since = None
        self._close_if_done(block)
        self._report()

    def observe(self, news: News) -> None:
        touched: dict[OpenBlock, None] = {}
        for batch in news.batches if self.block_of else ():
            rows, start = np.column_stack([batch.task, batch.source, batch.label]), 0
            for block, run in groupby(map(self.block_of.get, batch.task.tolist())):
                end = start + len([*run])
                if block:
                    block.answers.append(rows[start:end])
                    block.in_flight -= end - start
                    touched[block] = None
                start = end
        for task in news.released:
            if block := self.block_of.get(task):
                block.in_flight -= 1
                block.unassigned += 1
                self.promised += self.price
                block.seats.append([task])
                self._seats.append((block, block.seats[-1]))
        for worker in news.left:
            self.hand_back(worker)
        for block in touched:
            block.last_progress = self._view.time
            self._close_if_done(block)
        self._report()

    def serve(self, page: Page) -> None:
        """Give the worker more of their own seat, and then free seats."""
        if self._by_age and self._view.time - self._by_age[0][0] > self._patience:
            self._close_stalled()
        if page.pool == self.pool:
            self._seat(page)
        if self._closed:
            self._report()

    def _seat(self, page: Page) -> None:
        worker = page.worker
        if (own := self._owned.pop(worker, None)) and not self._take(page, own):
            self._seats.append(own)
        elif worker in self._owned:  # their own seat has filled the page
            return
        place = max(self._head, self._cursors.get(worker, 0))
        while place < len(self._seats) and page.room("batch"):
            if (seat := self._seats[place]) and self._take(page, seat):
                self._seats[place] = None
            place += 1
        while self._head < len(self._seats) and self._seats[self._head] is None:
            self._head += 1
        if place > self._head and worker != ANYONE:
            self._cursors[worker] = place

    def _take(self, page: Page, seat: Seat) -> bool:
        """False if the seat is still free, as the worker has had all its tasks or has another."""
        block, tasks = seat
        if block.seat_of.get(page.worker, tasks) is not tasks:
            return not tasks
        room, planned = page.room("batch"), len(tasks)
        before = room
        declined: list[int] = []
        while tasks and room:
            offered = tasks[: -room - 1 : -1]
            del tasks[-room:]
            refused = page.add_all(offered, "batch")
            room -= len(offered) - len(refused)
            for task in refused:
                (declined if self._view.room(task, self.pool) > 0 else block.lost).append(task)
        tasks[:0] = reversed(declined)
        taken = before - room
        if taken and self._policy.p_obs < 1 and page.worker != ANYONE:
            # Sparse seats hardly overlap, so one worker could fill several, and crowd the block.
            block.seat_of[page.worker] = tasks
        block.in_flight += taken
        block.unassigned -= planned - len(tasks)
        self.promised -= (planned - len(tasks)) * self.price
        if planned and not tasks:
            self._close_if_done(block)
        elif tasks and not room:
            self._owned[page.worker] = seat
            return True
        return not tasks

    def hand_back(self, worker: int) -> None:
        """Free the seat of a worker who has left."""
        if seat := self._owned.pop(worker, None):
            self._seats.append(seat)

    def _close_stalled(self) -> None:
        now, patience = self._view.time, self._patience
        while self._by_age and now - self._by_age[0][0] > patience:
            _, block = self._by_age.popleft()
            if block.unassigned and not block.in_flight and now - block.last_progress > patience:
                self._close(block, "patience")
            elif block.unassigned or block.in_flight:
                self._by_age.append((now, block))

    def _close_if_done(self, block: OpenBlock) -> None:
        if not (block.unassigned or block.in_flight):
            self._close(block, "filled")

    def _close(self, block: OpenBlock, reason: str) -> None:
        self.promised -= block.unassigned * self.price
        block.unassigned = block.in_flight = 0
        for seat in block.seats:
            block.lost += seat
            seat.clear()
        for task in block.tasks + block.anchors:
            del self.block_of[task]
        if block.answers:
            self._policy.block_closer.close(
                np.concatenate(block.answers), self._policy.p_obs, reason
            )
            block.answers = []
        self._closed.append(block)

    def _report(self) -> None:
        if self._closed:
            blocks, self._closed = self._closed, []
            self._on_close(blocks)

    def stop(self) -> None:
        for block in dict.fromkeys(self.block_of.values()):
            self._close(block, "run ended")
