"""Staff on shifts. Each person takes one task at a time, as soon as there is one."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import simpy

from adaptive.data.limits import MAX_HOURS
from adaptive.engine.engine import Engine
from adaptive.engine.payroll import Payroll
from adaptive.supplies.marketplace.timeline import HOUR
from adaptive.supplies.marketplace.world import Crowd, Worker

Process = Iterator[float | simpy.Event]  # of waits: so many milliseconds, or for an event

IDLE_TIME = 9 * HOUR  # without a vote, before a job is given up; a policy may name a later time
_NOBODY = Worker("", 0, [], 0, 0)  # has a seat until it is first needed


class Market(Protocol):
    env: simpy.Environment
    crowds: list[Crowd]
    all_arrived: bool

    def resume(self, process: Process) -> None: ...
    def admit(self) -> None: ...
    def hand_in(self) -> bool: ...
    def page_time(self, crowd: Crowd, worker: Worker, tasks: list[int]) -> int: ...
    def finish_page(
        self, crowd: Crowd, worker: Worker, source: int, tasks: list[int], now: float
    ) -> None: ...
    def end_if_stuck(self) -> None: ...


@dataclass(slots=True, eq=False)
class _Seat:
    """One of a pool's places, and whoever has it now."""

    number: int
    worker: Worker
    source: int  # the worker's number in the engine
    leaves: float
    tasks: list[int]  # in hand


class _Staff:
    def __init__(self, pool: int, crowd: Crowd) -> None:
        self.pool, self.crowd = pool, crowd
        self.size = 0
        self.on_budget = False  # whether they stop when the money is gone
        self.seats: list[_Seat] = []
        self.idle = deque[_Seat]()  # the longest idle first
        self.until = 0.0  # when the present shift ends, or the last one did
        self.version = 0  # of its terms


class Rota:
    """All the staff of a job. Those who are idle wait to be woken, and cost no events."""

    def __init__(self, market: Market, engine: Engine) -> None:
        self._market, self._env = market, market.env
        self._engine, self._state = engine, engine.state
        self._staffs = {pool: _Staff(pool, market.crowds[pool]) for pool in engine.state.shifts}
        self._on_shift: list[_Staff] = []
        self._limited = bool(engine.table.gold_tasks or engine.state.terms.max_tasks_per_worker)
        self.payroll = Payroll(engine)
        self._woken = 0.0  # when there was last any news
        self._sated = False  # since then the policy wants nothing, and no answer will change that
        self._alarm = math.inf  # when the policy wants to be asked again
        self._lull_from: float | None = None

    def start(self, pool: int) -> None:
        """Follow a pool's terms as they now stand. Whoever is let go finishes the task in hand."""
        staff, terms, now = self._staffs[pool], self._state.terms.pools[pool], self._env.now
        size, before = terms.size or 0, staff.size
        staff.size, staff.on_budget = size, bool(terms.wage) and not self._state.terms.wages_on_top
        staff.seats += (_Seat(n, _NOBODY, 0, 0, []) for n in range(len(staff.seats), size))
        self._send_home(seat for seat in staff.idle if seat.number >= size)
        staff.idle = deque(seat for seat in staff.idle if seat.number < size)
        staff.idle += (seat for seat in staff.seats[before:size] if not seat.tasks)
        staff.until, staff.version = min(staff.until, now), staff.version + 1
        self._market.resume(self._shifts(staff, staff.version))

    def _shifts(self, staff: _Staff, version: int) -> Process:
        shifts, env = self._state.shifts[staff.pool], self._env
        while staff.version == version and (now := env.now) < MAX_HOURS * HOUR:
            start = round(1000 * shifts.start(now / 1000))
            if start > now and staff in self._on_shift:
                self._on_shift.remove(staff)
                self._state.time = now / 1000
                if self._send_home(staff.idle):
                    self._offer(now)
            yield start - now
            if staff.version != version:
                return
            self._state.time, staff.until = start / 1000, 1000 * shifts.end(start / 1000)
            self._on_shift = [s for s in self._staffs.values() if s.until > start]
            self._offer(start)
            if staff.until == math.inf:
                return
            yield round(staff.until) - start

    def _send_home(self, seats: Iterable[_Seat]) -> bool:
        """Whether the policy hears of it, and so may have work to pass on."""
        sources = [seat.source for seat in seats if seat.worker is not _NOBODY]
        for source in sources:
            self._engine.leave(source)
        return bool(sources) and self._engine.planner.policy.hears_departures

    def wake(self, now: float) -> None:
        """Something has happened that may make work: an arrival, an answer or a release."""
        self._woken, self._lull_from, self._sated = now, None, False
        self._offer(now)

    def _offer(self, now: float) -> None:
        refused = False
        for staff in self._on_shift:
            if staff.idle and now < staff.until and self._hand_out(staff, now):
                refused = True
        if refused:
            self._set_alarm()
        if self._market.all_arrived:
            self._market.end_if_stuck()

    def _hand_out(self, staff: _Staff, now: float) -> bool:
        """Whether anybody got no work. The next may get some, as nobody has a task twice."""
        if staff.on_budget and not self.can_hire(staff.pool):
            return False
        market, engine, idle, place = self._market, self._engine, staff.idle, 0
        market.admit()
        planner = engine.planner
        while place < len(idle):
            if not (planner.hears_answers or planner.news.arrived) and planner.wants_nothing():
                self._sated = True
                break
            seat = idle[place]
            if now >= seat.leaves:
                self._send_home([seat])
                seat.worker, seat.leaves = staff.crowd.member(seat.number, now)
                seat.source = engine.table.worker(seat.worker.name, staff.pool)
            if self._limited and not engine.may_work(seat.source):
                place += 1
            elif tasks := engine.deal(seat.source, 1, staff.pool, market.hand_in)[0]:
                del idle[place]
                seat.tasks = tasks
                if tasks[0] < 0:
                    delay = market.page_time(staff.crowd, seat.worker, tasks)
                else:
                    delay = staff.crowd.milliseconds(seat.worker, tasks)
                finish = partial(self._finish, staff, seat, now + delay)
                simpy.Timeout(self._env, delay).callbacks.append(finish)
            elif (place := place + 1) < len(idle) and planner.finished():
                break
        return place > 0

    def _finish(self, staff: _Staff, seat: _Seat, now: float, _: object) -> None:
        tasks, seat.tasks = seat.tasks, []
        self._market.finish_page(staff.crowd, seat.worker, seat.source, tasks, now)
        if kept := seat.number < staff.size:
            staff.idle.append(seat)
        if not kept or now >= staff.until:
            self._engine.leave(seat.source)
        elif self._sated and not self._market.all_arrived:
            return
        self.wake(now)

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
            self._alarm, self._woken, self._state.time = math.inf, time, time / 1000
            self._offer(time)

    def can_hire(self, pool: int) -> bool:
        """Whether the budget lets a pool of staff work."""
        self.payroll.set_aside(self._env.now)
        return self._engine.can_hire(pool)

    @property
    def awaited(self) -> bool:
        """Whether staff are at work or may yet get some. Only time on shift counts as a lull."""
        if any(seat.tasks for staff in self._staffs.values() for seat in staff.seats):
            return True
        staffs = [staff for pool, staff in self._staffs.items() if self.can_hire(pool)]
        if any(staff.until <= self._woken for staff in staffs):  # not asked since the last news
            return True
        if self._lull_from is None or self._alarm == math.inf:
            return False
        lull, shifts = (self._lull_from / 1000, self._state.time), self._state.shifts
        return any(1000 * shifts[staff.pool].seconds(*lull) < IDLE_TIME for staff in staffs)
