"""When a simulated job is over, or is given up."""

import math
from collections import Counter
from collections.abc import Sequence

import simpy

from adaptive.data.limits import MAX_VISITS_PER_PAGE
from adaptive.engine.engine import Engine
from adaptive.supplies.marketplace.settings import PoolSettings
from adaptive.supplies.marketplace.staff import IDLE_TIME, Rota
from adaptive.supplies.marketplace.timeline import Timeline

_STRANGERS_TRIED = 20
_MOST_ABANDONED = 20_000  # pages in a row
_MOST_ABANDONED_FOR_SURE = 200  # where the settings show that no page can be handed in


class Lull:
    """What has come to nothing since the last arrival, answer or change of terms."""

    def __init__(
        self,
        env: simpy.Environment,
        engine: Engine,
        rota: Rota | None,
        pools: Sequence[PoolSettings],
        timeline: Timeline,
    ) -> None:
        self._env, self._engine, self._rota = env, engine, rota
        self._pools, self._timeline = pools, timeline
        self.since = 0.0
        self._counts_from = 0.0  # that, or a later time for which the policy waits
        self.refusals = Counter[int]()  # of visitors, by pool
        self.unwanted = set[int]()  # model pools that got no work
        self.stirred = env.event()  # what those wait for
        self.abandoned = 0
        eras = [era for pool in pools for _, era in timeline.of(pool)]
        hopeless = all(era.abandon_share == 1 or not era.visit_rate for era in eras)
        self._most_abandoned = _MOST_ABANDONED_FOR_SURE if hopeless else _MOST_ABANDONED

    def restart(self, now: float) -> None:
        self.since = self._counts_from = now
        self.abandoned = 0
        if self.refusals or self.unwanted:
            self.refusals.clear()
            self.unwanted.clear()
            self.stir()

    def stir(self) -> None:
        if self.stirred.callbacks:
            self.stirred.succeed()
            self.stirred = self._env.event()

    def too_many_abandoned(self, all_arrived: bool) -> bool:
        rota = self._rota
        return self.abandoned >= self._most_abandoned and (
            rota is None or (all_arrived and not rota.awaited)
        )

    def too_many_refused(self) -> bool:
        too_many = self.refusals.total() >= MAX_VISITS_PER_PAGE
        return too_many and not (self._rota and self._rota.awaited)

    def reason_to_stop(self) -> str | None:
        """Asked once every task has arrived, and no answer is on its way."""
        engine, refusals, rota = self._engine, self.refusals, self._rota
        if engine.out_of_money:
            return "budget"
        if engine.planner.satisfied:
            return "finished"
        if rota and rota.awaited:
            return None
        if (self.unwanted or rota) and not self._others_may_work():
            return self._why_stuck()
        given_up_at = self._counts_from + IDLE_TIME
        # Asked only as a lull begins, or a policy that always waits would never be given up.
        wake = engine.planner.wake_at() if refusals.total() <= 1 else 0
        if wake > max(engine.state.time, given_up_at / 1000):
            self._counts_from = 1000 * wake
        elif self._env.now >= given_up_at and all(
            refusals[pool] >= self._visits_to_try(pool) for pool in range(len(self._pools))
        ):
            return self._why_stuck()
        return None

    def _others_may_work(self) -> bool:
        """Whether the money left would pay a visitor, or a model that has not been turned away."""
        ledger = self._engine.ledger
        return any(
            pool >= len(self._pools) or self._visits_to_try(pool)
            for pool, prices in enumerate(ledger.prices)
            if pool not in self.unwanted and ledger.left >= min(prices.values())
        )

    def _why_stuck(self) -> str:
        engine, rota = self._engine, self._rota
        if engine.short_of_money or (rota and not all(map(rota.can_hire, engine.state.shifts))):
            return "budget"
        if rota and engine.planner.policy.view.spent_out:
            return "finished"  # the policy has used the time that it allowed itself
        return "no_eligible_workers"

    def _visits_to_try(self, number: int) -> float:
        """Enough for every member to have come, but for a chance of about one in 20,000."""
        pool, time = self._pools[number], self._env.now
        now = self._timeline.at(pool, time)
        later = (era for start, era in self._timeline.of(pool) if start > time)
        if all(era.visit_rate < 1e-9 for era in (now, *later)):
            return 0
        return _STRANGERS_TRIED if now.size is None else now.size * (math.log(now.size) + 10)
