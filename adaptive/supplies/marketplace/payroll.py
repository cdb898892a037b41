"""Wages for the time that staff spend on shift."""

from bisect import bisect_left
from math import ceil

from adaptive.data.ledger import UNITS
from adaptive.engine.engine import Engine
from adaptive.supplies.marketplace.timeline import HOUR


class Payroll:
    """Times are in milliseconds. Wages are paid at most once an hour, and at the end.

    Where they come out of the budget, what has been earned is set aside before anything else is
    bought. Teams go unpaid, and so do no work, for as long as there is no money.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._state, self._ledger = engine, engine.state, engine.ledger
        self._capped = not engine.state.terms.wages_on_top
        self._paid_until = 0.0
        self._set_aside = 0

    def _on_shift(self, until: float) -> list[tuple[int, float]]:
        """For each pool, its people's seconds on shift since the last payment."""
        pools, since = self._state.terms.pools, self._paid_until / 1000
        return [
            (pool, (pools[pool].size or 0) * shifts.seconds(since, until / 1000))
            for pool, shifts in self._state.shifts.items()
        ]

    def _earned(self, until: float) -> int:
        pools = self._state.terms.pools
        hours = ((pools[pool].wage or 0, seconds / 3600) for pool, seconds in self._on_shift(until))
        return sum(round(wage * UNITS * count) for wage, count in hours)

    def set_aside(self, now: float) -> None:
        """Take what has been earned by now out of the money that is left."""
        if self._capped:
            more = self._earned(now) - self._set_aside
            if more > self._ledger.left:
                self.pay(now)
            else:
                self._ledger.left -= more
                self._set_aside += more

    def pay_if_due(self, now: float) -> None:
        if now >= self._paid_until + HOUR:
            self.pay(now)

    def pay(self, now: float) -> None:
        ledger, until = self._ledger, now
        ledger.left += self._set_aside
        self._set_aside = 0
        if self._capped and self._earned(now) > ledger.left:  # so find when the money ran out
            moments = range(int(self._paid_until), ceil(now))
            until = moments.start + bisect_left(moments, ledger.left, key=self._earned)
        pools = self._state.terms.pools
        for (pool, seconds), (_, whole) in zip(
            self._on_shift(until), self._on_shift(now), strict=True
        ):
            if seconds := seconds if pools[pool].wage else whole:
                self._engine.pay_wages(pool, seconds)
        self._paid_until = max(now, self._paid_until)
