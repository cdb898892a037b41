"""Wages for the time that staff spend on shift."""

from bisect import bisect_left
from math import ceil

from adaptive.data.ledger import wages_in_units
from adaptive.engine.engine import Engine

_HOUR = 3_600_000


class Payroll:
    """Times are in milliseconds. `Engine` has no clock, so a supply keeps the payroll.

    Where they come out of the budget, what has been earned is set aside before anything else is
    bought. Teams go unpaid, and so do no work, for as long as there is no money.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._state, self._ledger = engine, engine.state, engine.ledger
        self._capped = not engine.state.terms.wages_on_top
        self._paid_until: float = round(1000 * engine.state.time)
        self._set_aside = 0
        self._short_until: float | None = None  # the latest time at which that was not enough

    def _on_shift(self, until: float) -> dict[int, float]:
        """For each pool, its people's seconds on shift since the last payment."""
        pools, since = self._state.terms.pools, self._paid_until / 1000
        return {
            pool: round((pools[pool].size or 0) * shifts.seconds(since, until / 1000), 3)
            for pool, shifts in self._state.shifts.items()
        }

    def _earned(self, until: float) -> int:
        pools, worked = self._state.terms.pools, self._on_shift(until).items()
        return sum(wages_in_units(pools[pool].wage or 0, seconds) for pool, seconds in worked)

    def set_aside(self, now: float) -> None:
        """Take what has been earned by now out of the money that is left, as far as that goes."""
        if not self._capped:
            return
        ledger = self._ledger
        if self._short_until is not None and ledger.left > 0:  # new money is for the time to come
            self._settle(self._short_until)
        more = self._earned(now) - self._set_aside
        if more > ledger.left:
            more, self._short_until = min(more, max(ledger.left, 0)), now
        ledger.left -= more
        self._set_aside += more

    def pay_if_due(self, now: float) -> None:
        """At most once an hour, which keeps the log short."""
        if now >= self._paid_until + _HOUR:
            self.pay(now)

    def pay(self, now: float) -> None:
        """Staff who are paid by the piece get nothing here, but their time is counted."""
        self.set_aside(now)
        self._settle(now)

    def _settle(self, now: float) -> None:
        money, until, pools = self._set_aside, now, self._state.terms.pools
        if self._capped and self._earned(now) > money:  # so find when it ran out
            moments = range(int(self._paid_until), ceil(now))
            until = moments.start + bisect_left(moments, money, key=self._earned)
        self._ledger.left += money
        paid, whole = self._on_shift(until), self._on_shift(now)
        for pool in paid:
            if seconds := (paid if pools[pool].wage else whole)[pool]:
                self._engine.pay_wages(pool, seconds)
        self._paid_until, self._set_aside, self._short_until = max(now, self._paid_until), 0, None
