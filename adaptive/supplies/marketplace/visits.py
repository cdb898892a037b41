"""When a pool's workers turn up. It does not depend on what any policy does."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.limits import MAX_HOURS
from adaptive.supplies.draws import stream, uniforms
from adaptive.supplies.marketplace.careers import Seats
from adaptive.supplies.marketplace.settings import PoolSettings
from adaptive.supplies.marketplace.timeline import HOUR, STEADY, Timeline, times_of

_CHUNK = 512
_RETURN_SHAPE = 4.0  # few come back within a day, and most within three


@dataclass(slots=True)
class Visit:
    time: int
    worker: int
    abandons: float  # the page, counted from 0, that the worker would walk away from


def visits(pool: PoolSettings, seed: int, timeline: Timeline = STEADY) -> Iterator[Visit]:
    """Gaps are gamma, with `burstiness` as their coefficient of variation.

    In a pool with a size, each visit is by a random member. Otherwise it is by a newcomer, and
    some visitors come back later, on top of the stated rate. Nobody comes after MAX_HOURS.
    """
    eras = timeline.of(pool)
    starts, paces = [start for start, _ in eras], [(t, era.visit_rate, None) for t, era in eras]
    seats, changes = Seats(pool, seed, timeline), len(eras) > 1
    rng = stream(seed, f"visits of {pool.name}")
    shape = pool.burstiness**-2
    newcomers = count()
    returns: list[tuple[int, int]] = []
    expected = 0.0

    def chances() -> Iterator[tuple[float, float, float, float]]:
        """Of each visit: the wait for a return, two uniforms, and the page that is abandoned."""
        again = stream(seed, f"habits of {pool.name}")
        while True:
            delays = again.gamma(_RETURN_SHAPE, pool.return_hours * HOUR / _RETURN_SHAPE, _CHUNK)
            member, comes_back, gives_up = uniforms(again, _CHUNK, 3).T
            columns = (
                delays,
                member,
                comes_back,
                _first_abandoned_page(gives_up, pool.abandon_share),
            )
            yield from zip(*(column.tolist() for column in columns), strict=True)

    habits = chances()

    def pool_at(time: int) -> PoolSettings:
        return eras[bisect_right(starts, time) - 1][1]

    def visit(time: int, worker: int | None) -> Visit:
        delay, member, comes_back, abandons = next(habits)
        if size := (pool_at(time) if changes else pool).size:
            worker = int(member * size)
            if pool.tenure_hours:
                worker = seats.holder(worker, time)[0]
        elif worker is None:
            worker = next(newcomers)
        if not size and comes_back < pool.return_share:
            heapq.heappush(returns, (time + 1 + round(delay), worker))
        return Visit(time, worker, abandons)

    while True:
        totals = expected + rng.gamma(shape, 1 / shape, _CHUNK).cumsum()
        expected = totals[-1]
        for clock in times_of(totals, paces).tolist():
            if clock > MAX_HOURS * HOUR:
                return
            now = int(clock)
            while returns and returns[0][0] <= now:
                time, worker = heapq.heappop(returns)
                if not changes or pool_at(time).visit_rate:  # nobody returns to a closed pool
                    yield visit(time, worker)
            yield visit(now, None)


def _first_abandoned_page(u: Floats, share: float) -> Floats:
    if share < 1e-12 or share == 1:
        return np.full(len(u), 0 if share == 1 else math.inf)
    return np.floor(np.log(u) / math.log1p(-share))
