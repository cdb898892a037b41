"""Staff on shifts. Each person takes one task at a time, as soon as there is one."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

import simpy

from adaptive.data.limits import MAX_HOURS
from adaptive.engine.engine import Engine
from adaptive.supplies.marketplace.payroll import Payroll
from adaptive.supplies.marketplace.timeline import HOUR
from adaptive.supplies.marketplace.world import Crowd, Worker

Process = Iterator[float | simpy.Event]  # of waits: so many milliseconds, or for an event

IDLE_TIME = 9 * HOUR  # without a vote, before a job is given up; a policy may name a later time


class Market(Protocol):
    env: simpy.Environment
    crowds: list[Crowd]

    def resume(self, process: Process) -> None: ...
    def deal(self, source: int, limit: int, pool: int) -> list[int]: ...
    def page_time(self, crowd: Crowd, worker: Worker, tasks: list[int]) -> int: ...
    def finish_page(self, crowd: Crowd, worker: Worker, source: int, tasks: list[int]) -> None: ...
    def end_if_stuck(self) -> None: ...


class _Staff:
    """The people of one pool, by the numbers of their seats."""

    def __init__(self, pool: int, crowd: Crowd) -> None:
        self.pool, self.crowd = pool, crowd
        self.size = 0
        self.on_budget = False  # whether they stop when the money is gone
        self.idle = deque[int]()  # the longest idle first
        self.busy = set[int]()
        # Who has each seat, their number in the engine, and when they leave for good.
        self.people: dict[int, tuple[Worker, int, float]] = {}
        self.until = 0.0  # when the present shift ends
        self.version = 0  # of the shifts
        self.tried = False  # they have been offered to the policy since the last news


class Rota:
    """All the staff of a job. Those who are idle wait to be woken, and cost no events."""

    def __init__(self, market: Market, engine: Engine) -> None:
        self._market, self._env = market, market.env
        self._engine, self._state = engine, engine.state
        self._staffs = {pool: _Staff(pool, market.crowds[pool]) for pool in engine.state.shifts}
        self.payroll = Payroll(engine)
        self._alarm = math.inf  # when the policy wants to be asked again
        self._lull_from: float | None = None

    def start(self, pool: int) -> None:
        """Follow a pool's terms as they now stand. Whoever is let go finishes the task in hand."""
        staff, terms = self._staffs[pool], self._state.terms.pools[pool]
        size, before = terms.size or 0, staff.size
        staff.size, staff.on_budget = size, bool(terms.wage) and not self._state.terms.wages_on_top
        self._send_home(staff, [seat for seat in staff.idle if seat >= size])
        kept = [seat for seat in staff.idle if seat < size]
        staff.idle = deque(kept + [new for new in range(before, size) if new not in staff.busy])
        staff.version += 1
        self._market.resume(self._shifts(staff, staff.version))

    def _shifts(self, staff: _Staff, version: int) -> Process:
        shifts, env = self._state.shifts[staff.pool], self._env
        while env.now < MAX_HOURS * HOUR:
            start = round(1000 * shifts.start(env.now / 1000))
            if start > env.now:
                self._state.time = env.now / 1000
                if staff.until and self._send_home(staff, staff.idle):
                    self._offer()
                staff.until = 0
            yield start - env.now
            if staff.version != version:
                return
            self._state.time = start / 1000
            staff.until = 1000 * shifts.end(start / 1000)
            self._offer()
            if staff.until == math.inf:
                return
            yield round(staff.until) - start
            if staff.version != version:
                return

    def _send_home(self, staff: _Staff, seats: Iterable[int]) -> bool:
        """Whether the policy hears of it, and so may have work to pass on."""
        sources = [staff.people[seat][1] for seat in seats if seat in staff.people]
        for source in sources:
            self._engine.leave(source)
        return bool(sources) and self._engine.planner.policy.hears_departures

    def wake(self) -> None:
        """Something has happened that may make work: an arrival, an answer or a release."""
        self._lull_from, self._state.time = None, self._env.now / 1000
        self._offer(anew=True)

    def _offer(self, *, anew: bool = False) -> None:
        now, refused = self._env.now, False
        for staff in self._staffs.values():
            if now < staff.until:
                staff.tried = True
                if staff.idle and self._hand_out(staff):
                    refused = True
            elif anew:
                staff.tried = False
        if refused:
            self._set_alarm()
        self._market.end_if_stuck()

    def _hand_out(self, staff: _Staff) -> bool:
        """Whether anybody got no work. The next may get some, as nobody has a task twice."""
        market, engine, idle, place = self._market, self._engine, staff.idle, 0
        if staff.on_budget and not self.can_hire(staff.pool):
            return False
        while place < len(idle):
            seat = idle[place]
            worker, source, _ = self._holder(staff, seat)
            if not engine.may_work(source):
                place += 1
            elif tasks := market.deal(source, 1, staff.pool):
                del idle[place]
                market.resume(self._work(staff, seat, worker, source, tasks))
            elif (place := place + 1) < len(idle) and engine.planner.finished():
                break
        return place > 0

    def _holder(self, staff: _Staff, seat: int) -> tuple[Worker, int, float]:
        person, now = staff.people.get(seat), self._env.now
        if person is None or now >= person[2]:
            self._send_home(staff, [seat])
            worker, leaves = staff.crowd.member(seat, now)
            source = self._engine.table.worker(worker.name, staff.pool)
            person = staff.people[seat] = worker, source, leaves
        return person

    def _work(
        self, staff: _Staff, seat: int, worker: Worker, source: int, tasks: list[int]
    ) -> Process:
        staff.busy.add(seat)
        yield self._market.page_time(staff.crowd, worker, tasks)
        staff.busy.remove(seat)
        self._market.finish_page(staff.crowd, worker, source, tasks)
        if seat < staff.size:
            staff.idle.append(seat)
        if seat >= staff.size or self._env.now >= staff.until:
            self._engine.leave(source)
        self.wake()

    def _set_alarm(self) -> None:
        wake = self._engine.planner.wake_at()
        if wake > self._state.time and (time := math.ceil(1000 * wake)) < MAX_HOURS * HOUR:
            if self._lull_from is None:  # one wait may be of any length
                self._lull_from = time
            if time < self._alarm:
                self._alarm = time
                self._market.resume(self._ring(time))

    def _ring(self, time: int) -> Process:
        yield time - self._env.now
        if self._alarm == time:
            self._alarm, self._state.time = math.inf, time / 1000
            self._offer(anew=True)

    def can_hire(self, pool: int) -> bool:
        """Whether the budget lets a pool of staff work."""
        self.payroll.set_aside(self._env.now)
        ledger = self._state.ledger
        return ledger.affordable(pool) > 0 and (ledger.left > 0 or not self._staffs[pool].on_budget)

    @property
    def at_work(self) -> bool:
        return any(staff.busy for staff in self._staffs.values())

    @property
    def awaited(self) -> bool:
        """Whether staff may yet get work. Only time on shift counts as a lull."""
        staffs = [staff for pool, staff in self._staffs.items() if self.can_hire(pool)]
        if not all(staff.tried for staff in staffs):
            return True
        if self._lull_from is None or self._alarm == math.inf:
            return False
        lull, shifts = (self._lull_from / 1000, self._state.time), self._state.shifts
        return any(1000 * shifts[staff.pool].seconds(*lull) < IDLE_TIME for staff in staffs)
